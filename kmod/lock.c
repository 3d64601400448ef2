// SPDX-License-Identifier: GPL-2.0
/* Taking and dropping a queue's lock, with all that rides on the two. */
#include "blob.h"
#include "timer.h"
#include "wait.h"

/* Returns false if more has fallen due than one step could deal with. */
static __always_inline bool bring_up_to_date(struct sqsq_queue *q)
{
	q->now = ktime_get();
	return likely(q->now < q->timer.due) || sqsq_timer_catch_up(q);
}

/* Acts on what the holder of the lock has changed; returns the blobs to put. */
static __always_inline struct sqsq_blob *conclude(struct sqsq_queue *q)
{
	struct sqsq_blob *unwanted = q->unwanted_blobs;

	sqsq_wake(q);
	if (unlikely(sqsq_budget_is_unbalanced(&q->budget)))
		sqsq_budget_rebalance(&q->budget);
	/* Spare objects live in the room that nothing else needs. */
	if (unlikely(q->budget.used + q->pool.bytes > q->settings.max_bytes))
		sqsq_pool_drain(&q->pool);
	q->unwanted_blobs = NULL;
	return unwanted;
}

static noinline void put_blobs(struct sqsq_blob *blob)
{
	while (blob) {
		struct sqsq_blob *next = blob->next_unwanted;

		sqsq_blob_put(blob);
		blob = next;
		cond_resched();
	}
}

void sqsq_queue_unlock(struct sqsq_queue *q)
	__releases(&q->lock)
{
	struct sqsq_blob *unwanted = conclude(q);

	spin_unlock(&q->lock);
	if (unlikely(unwanted))
		put_blobs(unwanted);
}

/* May sleep, as may the unlock. */
void sqsq_queue_lock(struct sqsq_queue *q)
	__acquires(&q->lock)
{
	spin_lock(&q->lock);
	while (!bring_up_to_date(q)) {
		sqsq_queue_unlock(q);
		cond_resched();
		spin_lock(&q->lock);
	}
}

/* Gives others a turn in the middle of long work. Anything may change meanwhile. */
void sqsq_queue_relock(struct sqsq_queue *q)
	__must_hold(&q->lock)
{
	sqsq_queue_unlock(q);
	cond_resched();
	sqsq_queue_lock(q);
}

void sqsq_queue_unlock_pair(struct sqsq_queue *a, struct sqsq_queue *b)
	__releases(&a->lock) __releases(&b->lock)
{
	struct sqsq_blob *unwanted = conclude(a);

	spin_unlock(&a->lock);
	sqsq_queue_unlock(b);
	put_blobs(unwanted);
}

void sqsq_queue_lock_pair(struct sqsq_queue *a, struct sqsq_queue *b)
	__acquires(&a->lock) __acquires(&b->lock)
{
	if (a > b)
		swap(a, b);
	for (;;) {
		spin_lock(&a->lock);
		spin_lock_nested(&b->lock, SINGLE_DEPTH_NESTING);
		if (bring_up_to_date(a) && bring_up_to_date(b))
			return;
		sqsq_queue_unlock_pair(a, b);
		cond_resched();
	}
}

/*
 * After a state function's -ENOMEM: drops the lock, and waits for the object
 * that the pool lacked. Returns, with the lock, whether to try again.
 */
bool sqsq_queue_refill(struct sqsq_queue *q, unsigned int *refills)
	__must_hold(&q->lock)
{
	unsigned int class = q->pool.missed_class;
	void *object;

	if (++*refills > SQSQ_REFILLS)
		return false;
	sqsq_queue_unlock(q);
	object = sqsq_pool_alloc_waiting(class);
	sqsq_queue_lock(q);
	if (object)
		sqsq_pool_push(&q->pool, class, object, sqsq_current_cgroup());
	return object;
}
