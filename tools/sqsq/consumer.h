/* SPDX-License-Identifier: GPL-2.0 */
/* One of the processes of 'sqsq work'. It has a descriptor of its own, and one job at a time. */
#ifndef CONSUMER_H
#define CONSUMER_H

#include <signal.h>
#include <stdint.h>

#include "job.h"

/* What a consumer is told. It must start with these and SIGCHLD blocked. */
#define SIGNAL_DRAIN	SIGRTMIN	/* finish the job in hand, and end */
#define SIGNAL_SHUTDOWN	SIGTERM		/* likewise, but from outside: the job may get it too */
#define SIGNAL_ABORT	SIGUSR1		/* stop the job, and end */
#define SIGNAL_ORPHANED	SIGUSR2		/* kill it, and end */

void add_orders(sigset_t *signals);

/* Its exit status when the queue has been stopped or destroyed. */
#define EXIT_UNBOUND	75

struct work_order {
	const char *queue;
	uint64_t queue_id;	/* a later queue of that name has another */
	struct program program;
	uint64_t timeout_ns;	/* 0 for none */
	bool until_empty;
};

/* Opens the descriptor for consume(), which a child may call, or exits. */
void bind_consumer(const struct work_order *order);
/*
 * Under until_empty, a consumer that @watches looks at the queue while it is idle,
 * since other programs' deletes wake nobody.
 */
_Noreturn void consume(bool watches);

#endif
