// SPDX-License-Identifier: GPL-2.0
/* A queue's life, from its creation to its teardown. */
#include <linux/module.h>
#include <linux/random.h>

#include "core/admin.h"

#define CREATE_TRACE_POINTS
#include "core/trace.h"

/* What an empty queue may hold, and its owner pays for. */
#define OVERHEAD (sizeof(struct sqsq_queue) + sizeof(struct sqsq_group) + SQSQ_POOL_MIN)

/*
 * Returns a queue with default settings, for sqsq_queue_tear_down() to end. A restore
 * is not @within_limits, because one user's limits must not fail it for all.
 */
struct sqsq_queue *sqsq_queue_create(const char *name, bool temporary, kuid_t owner, kuid_t payer,
				     bool within_limits)
{
	struct sqsq_queue *q = kzalloc(sizeof(*q), SQSQ_GFP);
	int err;

	if (!q)
		return ERR_PTR(-ENOMEM);
	err = sqsq_groups_init(q) ?: sqsq_budget_open(&q->budget, OVERHEAD, payer, within_limits);
	if (err) {
		kfree(q->groups.shared);
		kfree(q);
		return ERR_PTR(err);
	}
	strscpy(q->info.name, name, sizeof(q->info.name));
	q->fifo = sqsq_name_is_fifo(name);
	q->info.flags = (q->fifo ? SQSQ_QUEUE_FIFO : 0) | (temporary ? SQSQ_QUEUE_TEMPORARY : 0);
	q->info.id = get_random_u64() ?: 1;
	q->owner = owner;
	q->created_ns = ktime_get_real_ns();
	kref_init(&q->references);
	spin_lock_init(&q->lock);
	INIT_LIST_HEAD(&q->messages);
	INIT_LIST_HEAD(&q->cursors);
	q->follow.horizon = KTIME_MIN;
	init_waitqueue_head(&q->thawed);
	q->pool.account = q->budget.account;
	q->pool.limit = SQSQ_POOL_MIN;
	get_random_bytes(&q->dedup.key, sizeof(q->dedup.key));
	sqsq_table_init(&q->dedup.table, &q->pool);
	sqsq_leases_init(q);
	sqsq_waiters_init(q);
	sqsq_rings_init(q);
	sqsq_timer_init(q);
	sqsq_expiry_init(q);
	sqsq_settings_init(q);
	/* Unloading would lose its messages. */
	__module_get(THIS_MODULE);
	return q;
}

/*
 * A plain spin_lock() is enough for this. Everything that adds to a queue checks its life
 * under the lock, so a dead queue can only shrink. Marking it dead is the first step of
 * the teardown.
 *
 * A queue in a registry starts to refuse calls only while the registry's lock is held too.
 * So a task that holds that lock and sees no refusal can rely on it.
 */
void sqsq_queue_set_life(struct sqsq_queue *q, enum sqsq_life life)
{
	lockdep_assert_held(&q->lock);
	WRITE_ONCE(q->life, life);
	if (life >= SQSQ_STOPPED)
		sqsq_wake_everyone(q);
	if (life != SQSQ_RUNNING)
		return;
	/* The worker catches up, wakes receivers, and moves what is bound for the dlq. */
	sqsq_timer_recheck(q);
	sqsq_timer_arm(q, 0);
	sqsq_announce_all(q);
	sqsq_wake_all_senders(q);
	wake_up_all(&q->thawed);
}

/*
 * The second step, which may take long: empty the queue, wait for its timer, and drop
 * the references that it holds and the one that its life held. It gives up its dlq
 * here and not at the last put, or two queues that name each other would never go.
 * What remains is a shell that answers every call with its refusal.
 */
void sqsq_queue_tear_down(struct sqsq_queue *q)
{
	struct sqsq_queue *dlq;

	sqsq_queue_lock(q);
	sqsq_rings_close(q);
	sqsq_follow_prepare_purge(q);
	dlq = q->dlq;
	q->dlq = NULL;
	sqsq_tags_replace(q, NULL);
	sqsq_queue_purge_and_unlock(q);

	sqsq_queue_lock(q);
	sqsq_pool_reset_limit(&q->pool);
	sqsq_budget_close(&q->budget, OVERHEAD);
	sqsq_queue_unlock(q);

	sqsq_timer_stop(q);
	cancel_delayed_work_sync(&q->rings.close_all);
	sqsq_queue_put(dlq);
	sqsq_queue_put(q);
	module_put(THIS_MODULE);
}

static void free_queue(struct kref *references)
{
	struct sqsq_queue *q = container_of(references, struct sqsq_queue, references);

	/* A caller that raced with the teardown may have left a spare. */
	while (q->pool.bytes)
		sqsq_pool_trim(&q->pool, 0);
	sqsq_account_put(q->budget.account);
	kfree(q->groups.shared);
	kfree(q);
}

/* Does not sleep. NULL is harmless. */
void sqsq_queue_put(struct sqsq_queue *q)
{
	if (q)
		kref_put(&q->references, free_queue);
}
