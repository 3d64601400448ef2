// SPDX-License-Identifier: GPL-2.0
/* The dedup ids that a FIFO queue remembers. */
#include "dedup.h"
#include "timer.h"

static __always_inline u64 look_up(struct sqsq_queue *q, struct sqsq_fingerprint key)
{
	struct sqsq_table_node *node;

	for (node = *sqsq_table_bucket(&q->dedup.table, key.low); node; node = node->next) {
		struct sqsq_dedup_id *id = container_of(node, struct sqsq_dedup_id, node);

		if (node->hash == key.low && id->fingerprint_high == key.high)
			return id->sequence;
	}
	return 0;
}

/*
 * Returns the sequence number of the message that @id was first sent with. Or
 * else zero, and in *@key what sqsq_dedup_add() should remember.
 */
u64 sqsq_dedup_find(struct sqsq_queue *q, struct sqsq_label id, struct sqsq_label group,
		    struct sqsq_fingerprint *key)
{
	struct sqsq_fingerprint plain = sqsq_fingerprint(id, &q->keys.label), in_group;
	bool by_group = q->settings.dedup_scope == SQSQ_SCOPE_GROUP;
	u64 sequence;

	lockdep_assert_held(&q->lock);
	*key = plain;
	if (likely(!by_group && !q->dedup.other_scope))
		return look_up(q, plain);

	/* The id's fingerprint is as secret as a key, so it serves as one. */
	in_group = sqsq_fingerprint(group, &(siphash_key_t){ { plain.low, plain.high } });
	if (by_group)
		*key = in_group;
	sequence = look_up(q, in_group);
	if (!sequence && q->dedup.other_scope)
		sequence = look_up(q, plain);
	return sequence;
}

static int add_block(struct sqsq_queue *q)
{
	u32 cgroup = sqsq_current_cgroup();
	struct sqsq_dedup_block *block = sqsq_pool_take(&q->pool, SQSQ_DEDUP_BLOCK_CLASS, cgroup);

	if (!block)
		return -ENOMEM;
	block->newer = NULL;
	block->cgroup = cgroup;
	if (q->dedup.newest) {
		q->dedup.newest->newer = block;
	} else {
		q->dedup.oldest = block;
		sqsq_timer_expect(q, q->now + q->settings.dedup_window_ns, SQSQ_CLEANUP_SLACK);
	}
	q->dedup.newest = block;
	q->dedup.end = 0;
	q->dedup.bytes += SQSQ_DEDUP_BLOCK_COST;
	q->budget.used += SQSQ_DEDUP_BLOCK_COST;
	return 0;
}

/* If sqsq_dedup_needs_block(), the caller has made sure of room for one. */
int sqsq_dedup_add(struct sqsq_queue *q, struct sqsq_fingerprint key, u64 sequence)
{
	struct sqsq_dedup_id *id;

	if (sqsq_dedup_needs_block(q) && add_block(q))
		return -ENOMEM;
	id = &q->dedup.newest->ids[q->dedup.end++];
	id->fingerprint_high = key.high;
	id->sequence = sequence;
	id->sent = q->now;
	sqsq_table_insert(&q->dedup.table, &q->pool, &id->node, key.low);
	return 0;
}

/* Returns false if there is none. */
bool sqsq_dedup_forget_oldest(struct sqsq_queue *q)
{
	struct sqsq_dedup_block *block = q->dedup.oldest;

	if (!block)
		return false;
	sqsq_table_remove(&q->dedup.table, &block->ids[q->dedup.first++].node);
	if (q->dedup.other_scope)
		q->dedup.other_scope--;
	if (q->dedup.first < SQSQ_DEDUP_BLOCK_IDS && q->dedup.table.count)
		return true;

	q->dedup.oldest = block->newer;
	if (!block->newer)
		q->dedup.newest = NULL;
	q->dedup.first = 0;
	q->dedup.bytes -= SQSQ_DEDUP_BLOCK_COST;
	q->budget.used -= SQSQ_DEDUP_BLOCK_COST;
	sqsq_pool_put(&q->pool, SQSQ_DEDUP_BLOCK_CLASS, block, block->cgroup);
	return true;
}

bool sqsq_dedup_advance(struct sqsq_queue *q)
{
	ktime_t end;

	if (!q->dedup.oldest)
		return false;
	end = q->dedup.oldest->ids[q->dedup.first].sent + q->settings.dedup_window_ns;
	return sqsq_timer_is_due(q, end, SQSQ_CLEANUP_SLACK) && sqsq_dedup_forget_oldest(q);
}
