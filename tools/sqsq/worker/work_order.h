/* SPDX-License-Identifier: GPL-2.0 */
/* What the worker asks of its consumers, and how they reach the queues that it has found. */
#ifndef WORK_ORDER_H
#define WORK_ORDER_H

#include "job.h"
#include "sqsq/messages/queue_list.h"

/* The exit status of a consumer when one of its queues has been stopped or destroyed. */
#define EXIT_UNBOUND 75

struct known_queue {
	const char *name;
	uint64_t id;	/* 0 until it is found; a later queue of that name has another id */
	uid_t owner;
};

struct known_queues {
	unsigned int count;
	struct known_queue queues[QUEUE_LIST_MAX];
};

struct back_off {
	uint64_t first_ns, max_ns;
	bool jitter;
};

struct work_order {
	struct known_queues sources;	/* in order of priority */
	struct known_queues targets;	/* of --forward */
	struct program program;
	uint64_t timeout_ns;		/* 0 for none */
	struct back_off back_off;
	bool until_empty;
};

/* Whether @error says that a queue has been stopped or destroyed. */
bool means_unbound(int error);
/* Like check(), but exits with EXIT_UNBOUND after such an error. So do the other two. */
int check_bound(int result, const char *queue);
/* Opens the very queue that the worker found, and not a later one of its name. */
struct queue bind_queue(const struct known_queue *known, unsigned int flags);
struct sqsq_stat stat_bound_queue(const struct queue *queue);

#endif
