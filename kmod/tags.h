/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Tags
 *
 * A queue's tags are one block, laid out as SQSQ_IOC_TAGS returns them, that
 * never changes. A change builds a new block without the lock and swaps it in,
 * so a reader needs only a reference to see all of a change or none.
 */
#ifndef SQSQ_TAGS_H
#define SQSQ_TAGS_H

#include "queue.h"

struct sqsq_tags {
	refcount_t references;
	u32 count;
	u32 len;
	char pairs[];
};

/* Strings back to back, each with its NUL. */
struct sqsq_strings {
	const char *next, *end;
};

size_t sqsq_tag_size(const char *key);
struct sqsq_tags *sqsq_tags_merge(const struct sqsq_tags *old, struct sqsq_strings remove,
				  struct sqsq_strings set);
void sqsq_tags_replace(struct sqsq_queue *q, struct sqsq_tags *tags);

#endif
