/* SPDX-License-Identifier: GPL-2.0 */
/* sqsq_queue_lock() and sqsq_queue_unlock() in line, for send and receive. */
#ifndef SQSQ_LOCK_H
#define SQSQ_LOCK_H

#include "timer.h"
#include "wait.h"

void sqsq_queue_unlock_and_follow_up(struct sqsq_queue *q) __releases(&q->lock);

/* Returns false if more has fallen due than one step could deal with. */
static __always_inline bool sqsq_bring_up_to_date(struct sqsq_queue *q)
{
	q->now = ktime_get();
	return likely(q->now < q->timer.due) || sqsq_timer_catch_up(q);
}

static __always_inline void sqsq_settle_memory(struct sqsq_queue *q)
{
	if (unlikely(sqsq_budget_is_unbalanced(&q->budget)))
		sqsq_budget_rebalance(&q->budget);
	/* Spare objects live in the room that nothing else needs. */
	if (unlikely(q->budget.used + q->pool.bytes > q->settings.max_bytes))
		sqsq_pool_trim(&q->pool, 0);
}

static __always_inline void sqsq_queue_lock_inline(struct sqsq_queue *q)
{
	spin_lock(&q->lock);
	if (unlikely(!sqsq_bring_up_to_date(q)))
		sqsq_queue_relock(q);
}

static __always_inline void sqsq_queue_unlock_inline(struct sqsq_queue *q)
{
	sqsq_settle_memory(q);
	if (unlikely(q->unwanted_blobs || sqsq_has_waiters(q))) {
		sqsq_queue_unlock_and_follow_up(q);
	} else {
		q->wait.news = 0;
		spin_unlock(&q->lock);
	}
}

#endif
