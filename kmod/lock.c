// SPDX-License-Identifier: GPL-2.0
/* Taking and dropping a queue's lock, with all that rides on the two. */
#include "blob.h"
#include "lock.h"

static struct sqsq_blob *detach_blobs(struct sqsq_queue *q)
{
	struct sqsq_blob *blobs = q->unwanted_blobs;

	q->unwanted_blobs = NULL;
	return blobs;
}

static __always_inline void put_blobs(struct sqsq_blob *blob)
{
	while (blob) {
		struct sqsq_blob *next = blob->next_unwanted;

		sqsq_blob_put(blob);
		blob = next;
		cond_resched();
	}
}

static __always_inline void unlock_and_wake(struct sqsq_queue *q)
	__releases(&q->lock)
{
	struct sqsq_wakeups wakeups = sqsq_summon_waiters(q);

	if (!wakeups.task && !wakeups.pollers) {
		spin_unlock(&q->lock);
		return;
	}
	rcu_read_lock();
	spin_unlock(&q->lock);
	sqsq_wake(q, wakeups);
	rcu_read_unlock();
}

void sqsq_queue_unlock_and_follow_up(struct sqsq_queue *q)
	__releases(&q->lock)
{
	struct sqsq_blob *blobs = detach_blobs(q);

	unlock_and_wake(q);
	put_blobs(blobs);
}

/* May sleep, as may the unlock. */
void sqsq_queue_lock(struct sqsq_queue *q)
	__acquires(&q->lock)
{
	sqsq_queue_lock_inline(q);
}

void sqsq_queue_unlock(struct sqsq_queue *q)
	__releases(&q->lock)
{
	sqsq_queue_unlock_inline(q);
}

static void give_way(struct sqsq_queue *q)
{
	cond_resched();
	wait_event_idle(q->halt.thawed, !READ_ONCE(q->halt.frozen));
}

/* Gives others a turn in the middle of long work. Anything may change meanwhile. */
void sqsq_queue_relock(struct sqsq_queue *q)
	__must_hold(&q->lock)
{
	do {
		sqsq_queue_unlock_inline(q);
		give_way(q);
		spin_lock(&q->lock);
	} while (!sqsq_bring_up_to_date(q));
}

void sqsq_queue_unlock_pair(struct sqsq_queue *a, struct sqsq_queue *b)
	__releases(&a->lock) __releases(&b->lock)
{
	struct sqsq_blob *blobs = detach_blobs(a);

	sqsq_settle_memory(a);
	unlock_and_wake(a);
	sqsq_queue_unlock_inline(b);
	put_blobs(blobs);
}

void sqsq_queue_lock_pair(struct sqsq_queue *a, struct sqsq_queue *b)
	__acquires(&a->lock) __acquires(&b->lock)
{
	if (a > b)
		swap(a, b);
	for (;;) {
		spin_lock(&a->lock);
		spin_lock_nested(&b->lock, SINGLE_DEPTH_NESTING);
		if (sqsq_bring_up_to_date(a) && sqsq_bring_up_to_date(b))
			return;
		sqsq_queue_unlock_pair(a, b);
		give_way(a);
		give_way(b);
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
