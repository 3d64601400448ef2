// SPDX-License-Identifier: GPL-2.0
/* The record of receives that can be repeated. */
#include "attempt.h"

#define ATTEMPT_WINDOW	(5 * SQSQ_MINUTE)
#define ATTEMPT_CLASS	SQSQ_CLASS(sizeof(struct sqsq_attempt))
#define ATTEMPT_COST	(ATTEMPT_CLASS * SQSQ_POOL_STEP + SQSQ_TABLE_SHARE)

/* Returns the attempt if a receive of @max can repeat it. One that cannot is forgotten. */
struct sqsq_attempt *sqsq_attempt_find(struct sqsq_queue *q, struct sqsq_fingerprint id,
				       unsigned int max)
{
	struct sqsq_table_node *node;

	for (node = *sqsq_table_bucket(&q->attempts, id.low); node; node = node->next) {
		struct sqsq_attempt *attempt = container_of(node, struct sqsq_attempt, node);

		if (node->hash != id.low || attempt->fingerprint_high != id.high)
			continue;
		if (q->now - attempt->started < ATTEMPT_WINDOW && attempt->count <= max)
			return attempt;
		sqsq_attempt_forget(q, attempt);
		break;
	}
	return NULL;
}

/* Does not ask for room, since a full queue must still deliver. */
struct sqsq_attempt *sqsq_attempt_create(struct sqsq_queue *q, struct sqsq_fingerprint id)
{
	u32 cgroup = sqsq_current_cgroup();
	struct sqsq_attempt *attempt = sqsq_pool_take(&q->pool, ATTEMPT_CLASS, cgroup);

	if (!attempt)
		return NULL;
	*attempt = (struct sqsq_attempt){
		.fingerprint_high = id.high,
		.started = q->now,
		.cgroup = cgroup,
	};
	sqsq_table_insert(&q->attempts, &q->pool, &attempt->node, id.low);
	q->budget.used += ATTEMPT_COST;
	return attempt;
}

void sqsq_attempt_add(struct sqsq_attempt *attempt, struct sqsq_receipt *receipt)
{
	receipt->attempt = attempt;
	receipt->next_in_attempt = NULL;
	if (attempt->count++)
		attempt->last->next_in_attempt = receipt;
	else
		attempt->first = receipt;
	attempt->last = receipt;
}

void sqsq_attempt_forget(struct sqsq_queue *q, struct sqsq_attempt *attempt)
{
	struct sqsq_receipt *receipt;

	lockdep_assert_held(&q->lock);
	for (receipt = attempt->first; receipt; receipt = receipt->next_in_attempt)
		receipt->attempt = NULL;
	sqsq_table_remove(&q->attempts, &attempt->node);
	q->budget.used -= ATTEMPT_COST;
	sqsq_pool_put(&q->pool, ATTEMPT_CLASS, attempt, attempt->cgroup);
}
