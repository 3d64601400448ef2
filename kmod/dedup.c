// SPDX-License-Identifier: GPL-2.0
/* The dedup ids that a FIFO queue remembers. */
#include "dedup.h"
#include "timer.h"

struct sqsq_fingerprint sqsq_dedup_key_in_group(struct sqsq_fingerprint id, struct sqsq_label group)
{
	/* The id's fingerprint is as secret as a key, so it serves as one. */
	return sqsq_fingerprint(group, &(siphash_key_t){ { id.low, id.high } });
}

/* For a queue that still has ids from before a change of scope. */
u64 sqsq_dedup_find_in_either_scope(struct sqsq_queue *q, struct sqsq_fingerprint id,
				    struct sqsq_label group)
{
	return sqsq_dedup_look_up(sqsq_dedup_slot(q, sqsq_dedup_key_in_group(id, group))) ?:
	       sqsq_dedup_look_up(sqsq_dedup_slot(q, id));
}

int sqsq_dedup_add_block(struct sqsq_queue *q)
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
