/* SPDX-License-Identifier: GPL-2.0 */
/* One of the processes of 'sqsq work'. It has a descriptor of its own, and one job at a time. */
#ifndef CONSUMER_H
#define CONSUMER_H

#include <signal.h>
#include <stdint.h>

#include "job.h"

/* What a consumer is told. It must start with these and SIGCHLD blocked. */
#define SIGNAL_DRAIN	SIGTERM		/* finish the job in hand, and end */
#define SIGNAL_ABORT	SIGUSR1		/* stop it, and end */
#define SIGNAL_ORPHANED	SIGUSR2		/* kill it, and end */

/* Its exit status when the queue has been stopped or destroyed. */
#define EXIT_UNBOUND	75

struct work_order {
	const char *queue;
	uint64_t queue_id;	/* a later queue of that name has another */
	struct program program;
	uint64_t timeout_ns;	/* 0 for none */
	bool until_empty;
};

/*
 * Under until_empty, a consumer that @watches looks at the queue while it is idle,
 * since other programs' deletes wake nobody.
 */
_Noreturn void consume(const struct work_order *order, bool watches);

#endif
