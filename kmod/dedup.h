/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Deduplication
 *
 * A dedup id outlives its message, so it is kept apart: its fingerprint, the
 * original's sequence number and the time, in 40 bytes. Ids expire in the order
 * in which they came, so they are appended to a log of 1 KiB blocks and dropped
 * from its other end, and a hash table is threaded through the log.
 */
#ifndef SQSQ_DEDUP_H
#define SQSQ_DEDUP_H

#include "queue.h"

struct sqsq_dedup_id {
	struct sqsq_table_node node;	/* its hash is the low half of the fingerprint */
	u64 fingerprint_high;
	u64 sequence;
	ktime_t sent;
};

#define SQSQ_DEDUP_BLOCK_IDS 25

struct sqsq_dedup_block {
	struct sqsq_dedup_block *newer;
	u32 cgroup;
	struct sqsq_dedup_id ids[SQSQ_DEDUP_BLOCK_IDS];
};

#define SQSQ_DEDUP_BLOCK_CLASS	SQSQ_CLASS(sizeof(struct sqsq_dedup_block))
#define SQSQ_DEDUP_BLOCK_COST	(SQSQ_DEDUP_BLOCK_CLASS * SQSQ_POOL_STEP + \
				 SQSQ_DEDUP_BLOCK_IDS * SQSQ_TABLE_SHARE)

u64 sqsq_dedup_find(struct sqsq_queue *q, struct sqsq_label id, struct sqsq_label group,
		    struct sqsq_fingerprint *key);
int sqsq_dedup_add(struct sqsq_queue *q, struct sqsq_fingerprint key, u64 sequence);
bool sqsq_dedup_forget_oldest(struct sqsq_queue *q);
bool sqsq_dedup_advance(struct sqsq_queue *q);

static inline bool sqsq_dedup_needs_block(const struct sqsq_queue *q)
{
	return !q->dedup.newest || q->dedup.end == SQSQ_DEDUP_BLOCK_IDS;
}

#endif
