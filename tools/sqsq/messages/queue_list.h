/* SPDX-License-Identifier: GPL-2.0 */
/* Several queues in one word of the command line, as in "billing,audit". */
#ifndef QUEUE_LIST_H
#define QUEUE_LIST_H

#include "common/queue.h"

#define QUEUE_LIST_MAX SQSQ_TARGETS_MAX

struct queue_list {
	const char *text;	/* as it was typed */
	unsigned int count;
	struct queue queues[QUEUE_LIST_MAX];
};

/* Splits @text into names, and opens nothing. A mistake in it ends the program. */
struct queue_list parse_queue_list(const struct invocation *call, const char *text);

#endif
