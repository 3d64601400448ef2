/* SPDX-License-Identifier: GPL-2.0 */
/*
 * sqsq-bridge moves messages between a local queue and an SQS queue. It has one thread and
 * one event loop. After every event, the code for its direction (push or pull) does all the
 * work that has become possible.
 */
#ifndef BRIDGE_H
#define BRIDGE_H

#include <event2/event.h>
#include <stdbool.h>

#include "sqsq.h"

/* SQS's limit on the entries of a request, and on the messages of a receive. */
#define BATCH_MAX 10

struct direction {
	unsigned int open_flags;
	void (*start)(const struct sqsq_stat *stat);
	/* Starts whatever requests can be started. */
	void (*advance)(void);
	/* This is called four times in the length of a lease. */
	void (*renew_leases)(void);
};

extern const struct direction push_direction, pull_direction;

struct bridge {
	const struct direction *direction;
	const char *name;
	struct sqsq *queue;
	bool fifo;
	uint64_t visibility_ns, timeout_ns;
	unsigned int concurrency;
	struct event_base *events;

	unsigned int batches;	/* that are under way */
	bool stopping;		/* no new batch may start */
	int exit_status;
	uint64_t forwarded, refused;
};

extern struct bridge bridge;

/* Runs the event loop until a signal or an error of the local queue has ended it. */
void run_bridge(void);
/* Arranges for advance() to be called, once the pending events have been handled. */
void wake_bridge(void);
/* Reports an @error that leaves the local queue useless, and begins to stop. */
void lose_queue(int error);

/* A timer that calls @expired, if that is not NULL, and then wakes the bridge. */
struct event *new_timer(void (*expired)(void));
void set_timer(struct event *timer, uint64_t ns);

#endif /* BRIDGE_H */
