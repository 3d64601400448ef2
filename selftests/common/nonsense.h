/* SPDX-License-Identifier: GPL-2.0 */
/* Random requests: first plausible, so that they get far, and then spoiled. */
#ifndef SELFTESTS_NONSENSE_H
#define SELFTESTS_NONSENSE_H

#include "shapes.h"

#define AREA_SIZE (16 * KIB)

/* Shared memory. The areas end where a wide hole begins. */
struct workbench {
	const char *names[2];		/* the queues that requests may speak of */
	int fds[3];			/* and their descriptors, for an exchange's targets */
	struct sqsq_record seen[8];	/* recent records, for their handles and ids */
	struct request *requests[SHAPES];
	char *input, *output;
	struct sqsq_send_result results[SQSQ_TARGETS_MAX][SQSQ_EXCHANGE_MAX];	/* of the targets */
	/* Of the request in hand */
	const struct shape *shape;
	size_t input_len;		/* how much of the area's end it uses */
};

struct workbench *new_workbench(void);
struct request *make_plausible(struct workbench *bench, const struct shape *shape);
/* Gives one of its pointers a value that cannot harm the caller. */
void spoil_a_pointer(struct workbench *bench);
/* Changes a few bytes of its argument or input. Another process may do this at any time. */
void spoil_a_value(struct workbench *bench);
/* Posts a record at *@cursor, whatever the ring says, and at times spoils it or the ring. */
void scribble(struct sqsq_ring *ring, uint32_t *cursor, bool fifo);

#endif
