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

struct sqsq_fingerprint sqsq_dedup_key_in_group(struct sqsq_fingerprint id,
						struct sqsq_label group);
u64 sqsq_dedup_find_in_either_scope(struct sqsq_queue *q, struct sqsq_fingerprint id,
				    struct sqsq_label group);
int sqsq_dedup_add_block(struct sqsq_queue *q);
bool sqsq_dedup_forget_oldest(struct sqsq_queue *q);
bool sqsq_dedup_advance(struct sqsq_queue *q);

static inline bool sqsq_dedup_needs_block(const struct sqsq_queue *q)
{
	return !q->dedup.newest || q->dedup.end == SQSQ_DEDUP_BLOCK_IDS;
}

/* Where an id is or belongs. It holds until an id is added or forgotten. */
struct sqsq_dedup_slot {
	struct sqsq_fingerprint key;
	struct sqsq_table_node **bucket;
};

static __always_inline struct sqsq_dedup_slot sqsq_dedup_slot(struct sqsq_queue *q,
							      struct sqsq_fingerprint key)
{
	return (struct sqsq_dedup_slot){ key, sqsq_table_bucket(&q->dedup.table, key.low) };
}

static __always_inline u64 sqsq_dedup_look_up(struct sqsq_dedup_slot slot)
{
	struct sqsq_table_node *node;

	for (node = *slot.bucket; node; node = node->next) {
		struct sqsq_dedup_id *id = container_of(node, struct sqsq_dedup_id, node);

		if (unlikely(node->hash == slot.key.low) && id->fingerprint_high == slot.key.high)
			return id->sequence;
	}
	return 0;
}

/*
 * Returns the sequence number of the message that @id was first sent with. Or
 * else zero, and in *@slot where to remember it.
 */
static __always_inline u64 sqsq_dedup_find(struct sqsq_queue *q, struct sqsq_fingerprint id,
					   struct sqsq_label group, struct sqsq_dedup_slot *slot)
{
	struct sqsq_fingerprint key = id;

	lockdep_assert_held(&q->lock);
	if (unlikely(q->settings.dedup_scope == SQSQ_SCOPE_GROUP))
		key = sqsq_dedup_key_in_group(id, group);
	*slot = sqsq_dedup_slot(q, key);
	if (unlikely(q->dedup.other_scope))
		return sqsq_dedup_find_in_either_scope(q, id, group);
	return sqsq_dedup_look_up(*slot);
}

/* If sqsq_dedup_needs_block(), the caller has made sure of room for one. */
static __always_inline int sqsq_dedup_add_at(struct sqsq_queue *q, struct sqsq_dedup_slot slot,
					     u64 sequence)
{
	struct sqsq_dedup_id *id;

	if (unlikely(sqsq_dedup_needs_block(q)) && sqsq_dedup_add_block(q))
		return -ENOMEM;
	id = &q->dedup.newest->ids[q->dedup.end++];
	id->fingerprint_high = slot.key.high;
	id->sequence = sequence;
	id->sent = q->now;
	sqsq_bucket_link(slot.bucket, &id->node, slot.key.low);
	sqsq_table_note_linked(&q->dedup.table, &q->pool, 1);
	return 0;
}

static inline int sqsq_dedup_add(struct sqsq_queue *q, struct sqsq_fingerprint key, u64 sequence)
{
	return sqsq_dedup_add_at(q, sqsq_dedup_slot(q, key), sequence);
}

#endif
