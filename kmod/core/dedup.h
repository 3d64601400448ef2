/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Deduplication
 *
 * A dedup id outlives its message, so it is kept apart: its fingerprint, the
 * original's sequence number and the time, in 40 bytes. Ids expire in the order in
 * which they came, so they are appended to a log of 1 KiB blocks and dropped from
 * its other end. The chains of a hash table run through the log.
 *
 * Every field here is under the lock of the queue.
 */
#ifndef SQSQ_DEDUP_H
#define SQSQ_DEDUP_H

#include "core/message.h"

struct sqsq_dedup_id {
	struct sqsq_table_node node;	/* its key is the low half of the fingerprint */
	u64 fingerprint_high;
	u64 sequence;
	ktime_t sent;
};

#define SQSQ_DEDUP_BLOCK_IDS	25
#define SQSQ_DEDUP_BLOCK_COST	(SQSQ_DEDUP_BLOCK_SIZE + SQSQ_DEDUP_BLOCK_IDS * SQSQ_TABLE_SHARE)

struct sqsq_dedup_block {
	struct sqsq_dedup_block *newer;
	u32 cgroup;
	struct sqsq_dedup_id ids[SQSQ_DEDUP_BLOCK_IDS];
};

/* A queue's dedup ids. */
struct sqsq_dedup {
	struct sqsq_dedup_block *oldest, *newest;
	unsigned int first;		/* the oldest id in @oldest */
	unsigned int unused;		/* the ids that @newest has room for */
	unsigned long bytes;
	unsigned long other_scope;	/* the oldest ids, from before a change of scope */
	/* A purge clears all the fields above. */
	siphash_key_t key;		/* constant; for attempt ids too */
	struct sqsq_table table;
};

/* Where an id is in the table, or would go. Valid until an id is added or forgotten. */
struct sqsq_dedup_place {
	struct sqsq_fingerprint key;
	struct sqsq_table_node **bucket;
};

u64 sqsq_dedup_find_scoped(struct sqsq_queue *q, struct sqsq_fingerprint id,
			   struct sqsq_label group, struct sqsq_fingerprint *key);
void sqsq_dedup_add_block(struct sqsq_queue *q, ktime_t sent);
bool sqsq_dedup_advance(struct sqsq_queue *q);

static __always_inline struct sqsq_dedup_place sqsq_dedup_place(struct sqsq_dedup *dedup,
								struct sqsq_fingerprint key)
{
	return (struct sqsq_dedup_place){ key, sqsq_table_bucket(&dedup->table, key.low) };
}

/* Returns the sequence number of the message that the id was first sent with, or zero. */
static __always_inline u64 sqsq_dedup_look_up(struct sqsq_dedup_place place)
{
	struct sqsq_table_node *node;

	for (node = *place.bucket; node; node = node->next) {
		struct sqsq_dedup_id *id = container_of(node, struct sqsq_dedup_id, node);

		if (unlikely(node->key == place.key.low) && id->fingerprint_high == place.key.high)
			return id->sequence;
	}
	return 0;
}

/* The newest block must have room: see sqsq_dedup_add_block(). */
static __always_inline void sqsq_dedup_add(struct sqsq_dedup *dedup, struct sqsq_dedup_place place,
					   u64 sequence, ktime_t sent)
{
	struct sqsq_dedup_id *id = &dedup->newest->ids[SQSQ_DEDUP_BLOCK_IDS - dedup->unused--];

	id->node.key = place.key.low;
	id->fingerprint_high = place.key.high;
	id->sequence = sequence;
	id->sent = sent;
	sqsq_table_link(&dedup->table, place.bucket, &id->node);
}

#endif
