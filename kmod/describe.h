/* SPDX-License-Identifier: GPL-2.0 */
/* Turning a queue that is frozen or stopped into the records of a dump, one at a time. */
#ifndef SQSQ_DESCRIBE_H
#define SQSQ_DESCRIBE_H

#include "../uapi/sqsq_dump.h"
#include "spool.h"
#include "types.h"

/* How far the description of a queue has got. Under the lock of its transfer. */
struct sqsq_description {
	struct sqsq_queue *q;
	ktime_t now;			/* when it was halted */
	u32 tags_done;			/* in bytes */
	unsigned long heads_left;	/* groups with messages that are still to come */
	struct sqsq_message *search;	/* for their heads, in arrival order */
	enum sqsq_place list;		/* then the empty groups: of this list, */
	struct list_head *listed;	/* after this entry */
	struct sqsq_message *message;	/* the next of the present group */
	struct sqsq_dedup_block *block;
};

int sqsq_describe_queue(struct sqsq_description *description, struct sqsq_spool *spool,
			struct sqsq_queue *q, ktime_t now);
int sqsq_describe_next(struct sqsq_description *description, struct sqsq_spool *spool);

static inline struct sqsq_dump_head sqsq_dump_head(enum sqsq_dump_type type, size_t size)
{
	return (struct sqsq_dump_head){ cpu_to_le32(size), cpu_to_le32(type) };
}

/* The bytes between a message's record, which has these @flags, and its fields. */
static inline size_t sqsq_dump_past_size(u16 flags)
{
	return (flags & SQSQ_DUMP_HAS_HISTORY ? sizeof(struct sqsq_dump_history) : 0) +
	       (flags & SQSQ_DUMP_HAS_ORIGIN ? sizeof(struct sqsq_dump_origin) : 0);
}

#endif
