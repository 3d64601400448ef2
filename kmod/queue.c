// SPDX-License-Identifier: GPL-2.0
/* A queue's life: creation, purge and teardown. */
#include <linux/cred.h>
#include <linux/module.h>
#include <linux/random.h>

#include "dedup.h"
#include "message.h"
#include "registry.h"
#include "settings.h"
#include "tags.h"
#include "wait.h"

/* What an empty queue may hold, and its owner pays for. */
#define OVERHEAD (sizeof(struct sqsq_queue) + sizeof(struct sqsq_group) + SQSQ_POOL_BYTES)

static void init_containers(struct sqsq_queue *q)
{
	enum sqsq_place place;

	INIT_LIST_HEAD(&q->messages);
	INIT_LIST_HEAD(&q->walks);
	INIT_LIST_HEAD(&q->halt.closed_files);
	INIT_LIST_HEAD(&q->wait.receivers);
	INIT_LIST_HEAD(&q->wait.senders);
	for (place = 0; place < SQSQ_LISTS; place++)
		INIT_LIST_HEAD(&q->groups.lists[place]);
	init_waitqueue_head(&q->wait.readable);
	init_waitqueue_head(&q->wait.writable);
	init_waitqueue_head(&q->halt.thawed);
	sqsq_timeline_init(&q->deadlines);
	sqsq_timeline_init(&q->leaving);
	sqsq_timeline_init(&q->retention.origins);
	sqsq_timeline_init(&q->retention.reprieves);
	sqsq_table_init(&q->groups.table);
	sqsq_table_init(&q->receipts);
	sqsq_table_init(&q->attempts);
	sqsq_table_init(&q->dedup.table);
}

/* Returns a queue with default settings, for sqsq_queue_tear_down() to end. */
static struct sqsq_queue *create(const char *name, bool temporary, kuid_t owner, kuid_t payer,
				 bool within_limits)
{
	struct sqsq_queue *q = kzalloc(sizeof(*q), SQSQ_GFP);
	int err = -ENOMEM;

	if (!q)
		return ERR_PTR(err);
	q->groups.shared = sqsq_group_create_shared();
	if (!q->groups.shared)
		goto free_queue;
	q->owner = owner;
	err = sqsq_budget_open(&q->budget, OVERHEAD, payer, within_limits);
	if (err)
		goto free_group;

	strscpy(q->info.name, name, sizeof(q->info.name));
	q->fifo = sqsq_name_is_fifo(name);
	q->groups.alone = q->fifo ? NULL : q->groups.shared;
	q->info.flags = (q->fifo ? SQSQ_QUEUE_FIFO : 0) | (temporary ? SQSQ_QUEUE_TEMPORARY : 0);
	q->info.id = get_random_u64() ?: 1;
	get_random_bytes(&q->keys, sizeof(q->keys));
	q->keys.sequence |= 1;
	q->keys.handle[0] |= 1;
	q->created_ns = ktime_get_real_ns();
	kref_init(&q->references);
	spin_lock_init(&q->lock);
	init_containers(q);
	sqsq_timer_init(q);
	sqsq_settings_init(q);
	/* Unloading would lose its messages. */
	__module_get(THIS_MODULE);
	return q;

free_group:
	kfree(q->groups.shared);
free_queue:
	kfree(q);
	return ERR_PTR(err);
}

struct sqsq_queue *sqsq_queue_create(const char *name, bool temporary)
{
	return create(name, temporary, current_fsuid(), sqsq_paying_user(), true);
}

/* For a restore, which one user's limits must not fail for all. */
struct sqsq_queue *sqsq_queue_create_for(const char *name, kuid_t owner, kuid_t payer)
{
	return create(name, false, owner, payer, false);
}

/*
 * A purge is work that is overdue. Whoever takes the lock next must finish it
 * first, so it is atomic to every caller although the lock is dropped on the way.
 */
void sqsq_queue_start_purge(struct sqsq_queue *q)
{
	lockdep_assert_held(&q->lock);
	q->purging = true;
	q->timer.due = 0;
}

/* Returns false once nothing is left. */
bool sqsq_queue_purge_one(struct sqsq_queue *q)
{
	struct sqsq_message *message = sqsq_queue_oldest(q);

	if (message) {
		q->counters.purged++;
		sqsq_message_remove(q, message);
		return true;
	}
	if (sqsq_dedup_forget_oldest(q) || sqsq_group_forget_oldest(q))
		return true;
	sqsq_group_purge_paused(q);
	q->purging = false;
	return false;
}

/*
 * Teardown, step one. Everything that adds to a queue checks @refusal under
 * the lock, so from here on it can only shrink. No timer can be armed either.
 */
void sqsq_queue_kill(struct sqsq_queue *q)
{
	spin_lock(&q->lock);
	WRITE_ONCE(q->dead, true);
	WRITE_ONCE(q->refusal, q->refusal ?: -SQSQ_E_DESTROYED);
	sqsq_timer_forbid(q);
	sqsq_queue_start_purge(q);
	sqsq_wake_everyone(q);
	spin_unlock(&q->lock);
}

/*
 * Step two, which may take long: empty the queue, wait for its timer, and drop
 * the references that it holds and the one that its life held. Giving up the dlq
 * here, and not at the last put, is why queues that name each other do not leak.
 * What remains is a shell that answers with its refusal.
 */
void sqsq_queue_tear_down(struct sqsq_queue *q)
{
	struct sqsq_queue *dlq;

	sqsq_queue_lock(q);
	dlq = q->dlq;
	q->dlq = NULL;
	sqsq_tags_replace(q, NULL);
	sqsq_pool_trim(&q->pool, 0);
	sqsq_budget_close(&q->budget, OVERHEAD);
	sqsq_queue_unlock(q);

	sqsq_timer_stop(q);
	sqsq_queue_put(dlq);
	sqsq_queue_put(q);
	module_put(THIS_MODULE);
}

static void free_queue(struct kref *references)
{
	struct sqsq_queue *q = container_of(references, struct sqsq_queue, references);

	/* A caller that raced with the teardown may have left a spare. */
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
