/* SPDX-License-Identifier: GPL-2.0 */
/* Where each ioctl's pointers are, for tests that do the same to every call. */
#ifndef SELFTESTS_SHAPES_H
#define SELFTESTS_SHAPES_H

#include "helpers.h"

/* Each size_t but the last is an offset in struct request, or zero if there is no such field. */
struct shape {
	const char *name;
	unsigned long number;
	size_t inputs[2];	/* pointers to what the call reads */
	size_t output;		/* the pointer to its reply */
	size_t max;		/* the most entries that the reply may have */
	size_t entry_size;	/* zero for records, whose size varies */
};

#define SHAPES 25
extern const struct shape shapes[SHAPES];

/* An exchange's argument begins with that of a receive. */
static inline bool receives(const struct shape *shape)
{
	return shape->number == SQSQ_IOC_RECEIVE || shape->number == SQSQ_IOC_EXCHANGE;
}

#define FIELD(type, request, offset) (*(type *)((char *)(request) + (offset)))

#endif
