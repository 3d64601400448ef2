/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Queues
 *
 * One spinlock guards all that a queue holds. Code under it neither sleeps nor
 * touches user memory, and drops it after each step of work that has no bound.
 *
 * sqsq_queue_lock() reads the clock and deals with all that has fallen due, so no
 * code under the lock ever sees a lease that should have ended. sqsq_queue_unlock()
 * wakes whoever can now go on, so no code under the lock has to.
 *
 * Lock order:
 *
 *	0. sqsq_file.extension_lock	a descriptor's dump or restore
 *	   and then keeper_lock		the keeper's journals
 *	   or copy_lock			those of a large dump; never both
 *	1. sqsq_registry.lock		the names of one network namespace
 *	   or publish_lock		the devices under /dev/sqs/; never both
 *	2. sqsq_rings.lock		the open rings of one queue
 *	3. sqsq_queue.lock		for a move or an exchange, several, by address
 *	4. the locks of quota.c, and those of wait queues, timers and the scheduler
 *
 * Only those of 0 are held across a user copy, and none is taken in an interrupt.
 */
#ifndef SQSQ_QUEUE_H
#define SQSQ_QUEUE_H

#include <linux/kref.h>
#include <linux/prandom.h>

#include "core/dedup.h"
#include "core/follow.h"
#include "core/ring.h"

/* Work that has no bound drops the lock after this many items. */
#define SQSQ_STEP 64

/*
 * A dump goes through a million messages and sleeps on the way, so it cannot keep the
 * lock. It reads, without the lock, a queue that is frozen or stopped.
 *
 *	FROZEN <---> RUNNING <---> STOPPED
 *	                |             |
 *	                v             v
 *	            DESTROYED     EVACUATED
 */
enum sqsq_life {
	SQSQ_RUNNING,
	SQSQ_FROZEN,	/* for a copy: sqsq_queue_lock() waits until it runs again */
	SQSQ_STOPPED,	/* for a move to or from a file: calls fail, and nothing falls due */
	SQSQ_EVACUATED,	/* dead; callers are told to come back after a restore */
	SQSQ_DESTROYED,
};

struct sqsq_queue {
	/* Constant. */
	struct sqsq_queue_info info;	/* its name and id, and whether it is temporary */
	bool fifo;
	kuid_t owner;
	u64 created_ns;

	/* The registry while it lives, bound descriptors, and queues whose dlq it is. */
	struct kref references;

	/* The registry's lock. */
	struct rb_node by_name, by_id;

	/* publish_lock. */
	unsigned int minor;		/* of its device, or 0 */

	/* Guards all that follows. It has a cache line to itself, since waiters spin on that. */
	spinlock_t lock ____cacheline_aligned;

	enum sqsq_life life ____cacheline_aligned;	/* also read without the lock */
	bool paused;
	ktime_t now;			/* when the lock was taken */
	struct list_head messages;	/* in the order of their arrival */
	unsigned long count[SQSQ_STATES];
	u64 last_sequence;
	u64 last_copied;		/* messages up to this number may be copies of others */
	u64 purges;
	struct list_head cursors;
	struct sqsq_follow follow;
	struct sqsq_budget budget;
	struct sqsq_counters counters;

	/* settings.c. A send also reads the settings without the lock, as a forecast. */
	struct sqsq_settings settings;	/* but for gid and dlq */
	kgid_t gid;
	struct sqsq_queue *dlq;		/* holds a reference */
	u32 max_receives;		/* the limit in force; U32_MAX for none */
	u64 modified_ns;
	struct sqsq_tags *tags;		/* a reference, or NULL */
	unsigned long tag_bytes;
	struct rnd_state dice;		/* chaos.c */

	struct sqsq_waiters waiters;
	struct sqsq_timer timer;
	struct sqsq_expiry expiry;
	struct sqsq_groups groups;
	struct sqsq_leases leases;
	struct sqsq_dedup dedup;
	struct sqsq_pool pool;
	struct sqsq_rings rings;

	/* lock.c */
	ktime_t pool_review;		/* when to see whether a pool that has grown is needed */
	u64 sent_at_review;
	wait_queue_head_t thawed;
};

/* Queues that are locked together, in the order of their addresses. */
struct sqsq_lock_set {
	unsigned int count;
	struct sqsq_queue *queues[SQSQ_TARGETS_MAX + 1];
};

/* queue.c */
struct sqsq_queue *sqsq_queue_create(const char *name, bool temporary, kuid_t owner, kuid_t payer,
				     bool within_limits);
void sqsq_queue_set_life(struct sqsq_queue *q, enum sqsq_life life);
void sqsq_queue_tear_down(struct sqsq_queue *q);
void sqsq_queue_put(struct sqsq_queue *q);

/* chaos.c */
bool sqsq_chaos_is_valid(u64 chaos, bool fifo);
void sqsq_chaos_start(struct sqsq_queue *q);
bool sqsq_chaos_duplicate(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_chaos_reorder(struct sqsq_queue *q, struct sqsq_group *tenant);
bool sqsq_chaos_redeliver(struct sqsq_queue *q, struct sqsq_message *message);
bool sqsq_chaos_empty(struct sqsq_queue *q);

/* purge.c and wait.c */
void sqsq_queue_purge_and_unlock(struct sqsq_queue *q) __releases(&q->lock);
void sqsq_unlock_and_wake(struct sqsq_queue *q) __releases(&q->lock);

/* lock.c. All of these may sleep. */
void sqsq_queue_lock(struct sqsq_queue *q) __acquires(&q->lock);
void sqsq_queue_unlock(struct sqsq_queue *q) __releases(&q->lock);
void sqsq_queue_relock(struct sqsq_queue *q);
void sqsq_lock_set_add(struct sqsq_lock_set *set, struct sqsq_queue *q);
void sqsq_lock_all(const struct sqsq_lock_set *set);
void sqsq_unlock_all(const struct sqsq_lock_set *set);
void sqsq_queue_refill_by_force(struct sqsq_queue *q);
bool sqsq_queue_refill(struct sqsq_queue *q, unsigned int *refills);
bool sqsq_queue_lock_and_refill(struct sqsq_queue *q, unsigned int *refills);
struct sqsq_body *sqsq_queue_take_spare_body(struct sqsq_queue *q);
void sqsq_queue_review_pool(struct sqsq_queue *q);

static inline struct sqsq_queue *sqsq_queue_get(struct sqsq_queue *q)
{
	kref_get(&q->references);
	return q;
}

/* The error that every call on the queue gets, or 0. */
static inline int sqsq_queue_refusal(const struct sqsq_queue *q)
{
	enum sqsq_life life = READ_ONCE(q->life);

	if (likely(life < SQSQ_STOPPED))
		return 0;
	return life == SQSQ_DESTROYED ? -SQSQ_E_DESTROYED : -SQSQ_E_STOPPED;
}

static inline bool sqsq_queue_is_dead(const struct sqsq_queue *q)
{
	return READ_ONCE(q->life) >= SQSQ_EVACUATED;
}

static inline bool sqsq_queue_is_sync(const struct sqsq_queue *q)
{
	/* A call that races with a change of durability may follow either. */
	return data_race(q->settings.durability) == SQSQ_DURABILITY_SYNC;
}

/* Queues what has been posted so far. Every call starts with this, without the lock. */
static inline void sqsq_queue_take_posts(struct sqsq_queue *q)
{
	if (unlikely(READ_ONCE(q->rings.count)))
		sqsq_rings_take_in(q);
}

/* The dlq can be destroyed at any moment after this, unless the caller holds its lock. */
static inline struct sqsq_queue *sqsq_live_dlq(const struct sqsq_queue *q)
{
	return q->dlq && !sqsq_queue_is_dead(q->dlq) ? q->dlq : NULL;
}

static inline enum sqsq_poison_policy sqsq_poison_policy(const struct sqsq_queue *q)
{
	return q->settings.on_poison ?: q->dlq ? SQSQ_POISON_DEAD_LETTER : SQSQ_POISON_HOLD;
}

static inline bool sqsq_delay_is_valid(u64 delay_ns, u64 retention_ns)
{
	return delay_ns < retention_ns && delay_ns <= SQSQ_RETENTION_MAX;
}

/* For a valid name, whose only dot is that of ".fifo". */
static inline bool sqsq_name_is_fifo(const char *name)
{
	return strchr(name, '.');
}

/* What counts against max_bytes. */
static inline unsigned long sqsq_queue_bytes(const struct sqsq_queue *q)
{
	return q->budget.used + q->pool.footprint.surcharge;
}

/* The error for a queue that lacks room for @cost: either it is full, or it is too small. */
static inline int sqsq_queue_refusal_of(const struct sqsq_queue *q, unsigned long cost)
{
	return cost + q->tag_bytes > q->settings.max_bytes ? -SQSQ_E_NEVER_FITS : -SQSQ_E_FULL;
}

/* Whether the queue may take on @cost more bytes. It does not yet count them. */
static __always_inline int sqsq_queue_admit(struct sqsq_queue *q, unsigned long cost)
{
	if (unlikely(sqsq_queue_bytes(q) + cost > q->settings.max_bytes))
		return sqsq_queue_refusal_of(q, cost);
	if (unlikely(q->budget.used + cost > q->budget.covered))
		return sqsq_budget_cover(&q->budget, cost);
	return 0;
}

/* Remembered groups are forgotten when a message needs their room, so they count as free. */
static inline bool sqsq_queue_has_room(const struct sqsq_queue *q, unsigned long cost)
{
	return sqsq_queue_bytes(q) - q->groups.remembered_bytes + cost <= q->settings.max_bytes;
}

static inline unsigned long sqsq_queue_ready_groups(const struct sqsq_queue *q)
{
	return q->groups.listed[SQSQ_READY_LIST] + q->groups.listed[SQSQ_BUSY_LIST];
}

static inline bool sqsq_queue_at_lease_limit(const struct sqsq_queue *q)
{
	return q->count[SQSQ_LEASED] >= q->settings.max_in_flight;
}

static inline struct sqsq_message *sqsq_queue_oldest(struct sqsq_queue *q)
{
	return list_first_entry_or_null(&q->messages, struct sqsq_message, in_queue);
}

static inline struct sqsq_message *sqsq_queue_after(struct sqsq_queue *q,
						    struct sqsq_message *message)
{
	if (list_is_last(&message->in_queue, &q->messages))
		return NULL;
	return list_next_entry(message, in_queue);
}

static inline struct sqsq_group *sqsq_group_first(struct sqsq_queue *q, enum sqsq_place place)
{
	return list_first_entry_or_null(&q->groups.lists[place], struct sqsq_group, in_place);
}

static inline struct sqsq_id sqsq_message_id(const struct sqsq_queue *q,
					     const struct sqsq_message *message)
{
	const struct sqsq_origin *origin = sqsq_message_origin(message);

	return origin ? origin->id : (struct sqsq_id){ q->info.id, sqsq_sequence(message) };
}

static inline struct sqsq_handle sqsq_handle_make(const struct sqsq_queue *q, u64 sequence,
						  u64 lease)
{
	u64 check = (sequence * q->leases.handle_key[0] + lease) ^ q->leases.handle_key[1];

	return (struct sqsq_handle){ { sequence, lease, check } };
}

/* Whether the keeper has the message, or is being given it. */
static inline bool sqsq_message_is_followed(const struct sqsq_queue *q,
					    const struct sqsq_message *message)
{
	return unlikely(message->arrived <= q->follow.horizon);
}

/* Tells the follower that the state or history of a message is about to change. */
static inline void sqsq_follow_change(struct sqsq_queue *q, struct sqsq_message *message)
{
	if (sqsq_message_is_followed(q, message))
		q->follow.follower->change(q, message);
}

/* Tells the follower that a message is about to be held, bound for the dlq, or retried. */
static inline void sqsq_follow_poison(struct sqsq_queue *q, struct sqsq_message *message)
{
	if (sqsq_message_is_followed(q, message))
		q->follow.follower->poison(q, message);
}

/* Tells the follower that a message is about to leave the order of arrival. */
static inline void sqsq_follow_leave(struct sqsq_queue *q, struct sqsq_message *message)
{
	if (sqsq_message_is_followed(q, message))
		q->follow.follower->leave(q, message);
}

/* Notes a deadline. The timer may be up to @slack late for it. */
static inline void sqsq_timer_expect(struct sqsq_queue *q, ktime_t at, ktime_t slack)
{
	if (at < q->timer.due)
		q->timer.due = at;
	if (unlikely(at + slack < q->timer.armed))
		sqsq_timer_arm(q, at + slack);
}

/* After a change of rules, anything may be due. The next lock looks at all of it again. */
static inline void sqsq_timer_recheck(struct sqsq_queue *q)
{
	q->timer.due = KTIME_MIN;
}

/* Tells pollers that any number of messages may have become available. */
static inline void sqsq_announce_all(struct sqsq_queue *q)
{
	q->waiters.newly_ready = SQSQ_BATCH_MAX;
}

#endif
