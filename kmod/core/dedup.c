// SPDX-License-Identifier: GPL-2.0
/* The scopes of dedup ids, and both ends of their log. */
#include "core/queue.h"

static_assert(sizeof(struct sqsq_dedup_block) <= SQSQ_DEDUP_BLOCK_SIZE);

/*
 * For a queue whose scope is the group, or that still has ids from before a change of
 * scope. Returns the original's sequence number or zero, and the *@key of a new id.
 */
u64 sqsq_dedup_find_scoped(struct sqsq_queue *q, struct sqsq_fingerprint id,
			   struct sqsq_label group, struct sqsq_fingerprint *key)
{
	/* The id's fingerprint is as secret as a key, so it serves as one. */
	siphash_key_t id_as_key = { { id.low, id.high } };
	struct sqsq_fingerprint in_group = sqsq_fingerprint(group, &id_as_key);
	u64 original = sqsq_dedup_look_up(sqsq_dedup_place(&q->dedup, in_group));

	*key = q->settings.dedup_scope == SQSQ_SCOPE_GROUP ? in_group : id;
	if (original || !q->dedup.other_scope)
		return original;
	return sqsq_dedup_look_up(sqsq_dedup_place(&q->dedup, id));
}

/* Appends a block, which the caller has reserved, for an id that was sent at time @sent. */
void sqsq_dedup_add_block(struct sqsq_queue *q, ktime_t sent)
{
	struct sqsq_dedup_block *block = sqsq_pool_take(&q->pool, SQSQ_CLASS_DEDUP_BLOCK);
	struct sqsq_dedup *dedup = &q->dedup;

	block->newer = NULL;
	block->cgroup = sqsq_current_cgroup();
	if (dedup->newest) {
		dedup->newest->newer = block;
	} else {
		dedup->oldest = block;
		sqsq_timer_expect(q, sent + q->settings.dedup_window_ns, SQSQ_CLEANUP_SLACK);
	}
	dedup->newest = block;
	dedup->unused = SQSQ_DEDUP_BLOCK_IDS;
	dedup->bytes += SQSQ_DEDUP_BLOCK_COST;
	q->budget.used += SQSQ_DEDUP_BLOCK_COST;
}

static void free_oldest_block(struct sqsq_queue *q)
{
	struct sqsq_dedup *dedup = &q->dedup;
	struct sqsq_dedup_block *block = dedup->oldest;

	dedup->oldest = block->newer;
	dedup->first = 0;
	if (!block->newer) {
		dedup->newest = NULL;
		dedup->unused = 0;
	}
	dedup->bytes -= SQSQ_DEDUP_BLOCK_COST;
	q->budget.used -= SQSQ_DEDUP_BLOCK_COST;
	sqsq_pool_put(&q->pool, SQSQ_CLASS_DEDUP_BLOCK, block, block->cgroup);
}

bool sqsq_dedup_advance(struct sqsq_queue *q)
{
	struct sqsq_dedup *dedup = &q->dedup;
	struct sqsq_dedup_id *id;

	if (!dedup->oldest)
		return false;
	id = &dedup->oldest->ids[dedup->first];
	if (!sqsq_timer_is_due(q, id->sent + q->settings.dedup_window_ns, SQSQ_CLEANUP_SLACK))
		return false;
	sqsq_table_remove(&dedup->table, &id->node);
	if (dedup->other_scope)
		dedup->other_scope--;
	if (++dedup->first == SQSQ_DEDUP_BLOCK_IDS || !sqsq_table_count(&dedup->table))
		free_oldest_block(q);
	return true;
}
