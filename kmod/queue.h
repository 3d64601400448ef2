/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Queues
 *
 * A queue is a set of groups, and a group is a list of messages. One spinlock
 * guards all of it. Handlers (send.c, receive.c and the like) copy and validate;
 * the state functions that they call run under the lock, and neither sleep nor
 * touch user memory.
 *
 * sqsq_queue_lock() reads the clock and deals with all that has fallen due, so
 * state functions never see a lease that should have ended. sqsq_queue_unlock()
 * wakes whoever can now go on, so state functions wake nobody.
 *
 * Lock order:
 *
 *	0. sqsq_file.transfer_lock	a descriptor's dump or restore
 *	1. sqsq_registry.lock		the names of one network namespace
 *	   or publish_lock		the devices under /dev/sqs/; never both
 *	2. sqsq_queue.lock		for a move, two: the lower address first
 *	3. ledger_lock, and the locks of wait queues, timers and the scheduler
 *
 * Only the first is held across a user copy, and none is taken in an interrupt.
 */
#ifndef SQSQ_QUEUE_H
#define SQSQ_QUEUE_H

#include <linux/hrtimer.h>
#include <linux/kref.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "../uapi/sqsq.h"
#include "label.h"
#include "quota.h"
#include "table.h"
#include "timeline.h"

/* Work of unbounded size drops the lock after this many items. */
#define SQSQ_STEP		64
/* How often one operation goes for memory before it gives up. */
#define SQSQ_REFILLS		8
/* A purge and the group listing go through the paused groups in one hold of the lock. */
#define SQSQ_PAUSED_GROUPS_MAX	1024

/* A fifth state, which users never see: in its place, but bound for the dlq. */
#define SQSQ_LEAVING		(SQSQ_HELD + 1)
#define SQSQ_STATES		(SQSQ_LEAVING + 1)

/* The list that a group is on. */
enum sqsq_place {
	SQSQ_FIRST_IN_LINE,	/* available: a FIFO group, or a tenant without a lease */
	SQSQ_SECOND_IN_LINE,	/* available: a tenant that holds a lease */
	SQSQ_PAUSED,
	SQSQ_NOWHERE,		/* it has nothing to deliver; this list stays empty */
	SQSQ_REMEMBERED,	/* empty, but kept for its gap and its dead letters */
	SQSQ_LISTS,
	SQSQ_UNWANTED = SQSQ_LISTS, /* empty: to be freed */
};

struct sqsq_blob;
struct sqsq_dedup_block;
struct sqsq_group;
struct sqsq_message;
struct sqsq_tags;

struct sqsq_queue {
	/* Constant. */
	struct sqsq_queue_info info;	/* its name and id, and whether it is temporary */
	bool fifo;
	kuid_t owner;
	u64 created_ns;
	struct {
		siphash_key_t label;
		siphash_key_t group;
		u64 sequence;		/* odd */
		u64 handle[2];		/* the first is odd */
	} keys;

	/* The registry while it lives, bound descriptors, and queues whose dlq it is. */
	struct kref references;

	/* The registry's lock. */
	struct rb_node by_name, by_id;

	/* publish_lock. */
	unsigned int minor;		/* of its device, or 0 */

	/* Guards all that follows. It has a cache line to itself, since waiters spin on that. */
	spinlock_t lock ____cacheline_aligned;

	int refusal ____cacheline_aligned;	/* the error of every call, or 0. See halt.h */
	bool dead;			/* it refuses for good */
	bool paused;
	bool purging;			/* until the next sqsq_queue_lock() returns */
	ktime_t now;			/* when the lock was taken */
	u64 last_sequence;
	u64 last_lease;
	u64 last_visit;			/* see sqsq_group.visit */
	struct sqsq_budget budget;
	struct sqsq_blob *unwanted_blobs;	/* to be put after the unlock */

	struct list_head messages;	/* in the order of their arrival */
	unsigned long count[SQSQ_STATES];
	struct sqsq_timeline deadlines;	/* of leases, and of a standard queue's delays */
	struct sqsq_timeline leaving;	/* messages in SQSQ_LEAVING */
	struct list_head walks;		/* see walk.h */
	unsigned int walk_count;

	struct {
		ktime_t due;		/* nothing falls due before this */
		ktime_t armed;		/* when the hrtimer fires, or KTIME_MAX */
		ktime_t rested;		/* it does not fire again before this */
		struct hrtimer hrtimer;
		struct work_struct work;
		struct task_struct *watcher;	/* no lock, but exchanged: see timer.h */
	} timer;

	struct {
		struct sqsq_message *next;	/* FIFO: all before it are past their delay */
		bool retiming;			/* the delay was raised: move @next back */
	} delay;

	struct {
		ktime_t period;			/* the setting, safe to add to a time */
		struct sqsq_message *next;	/* all before it are overdue, but spared */
		struct sqsq_timeline origins;	/* standard dead letters, by when they were sent */
		struct sqsq_timeline reprieves;	/* groups, by when a hold or pause ended */
		struct sqsq_message *sweep;	/* the next of the first of those groups */
		ktime_t resumed;		/* when the queue's last pause ended, or 0 */
	} retention;

	struct {
		struct list_head receivers;	/* struct sqsq_waiter, not yet woken */
		unsigned long promised;		/* messages that woken receivers are coming for */
		unsigned int news;		/* became available under this hold of the lock */
		unsigned int receiver_count;
		struct list_head senders;	/* likewise, for room */
		unsigned long room_promised;
		unsigned int least_cost;	/* no listed sender needs less */
		unsigned int sender_count;
		unsigned int poller_cost;	/* the least that a poller waits for, or 0 */
		wait_queue_head_t readable;	/* pollers */
		wait_queue_head_t writable;
	} wait;

	struct sqsq_settings settings;	/* gid is in @gid */
	kgid_t gid;
	u64 modified_ns;
	struct sqsq_queue *dlq;		/* holds a reference */
	u32 max_receives;		/* the limit in force; U32_MAX for none */
	struct sqsq_counters counters;
	struct sqsq_pool pool;

	struct {
		struct list_head lists[SQSQ_LISTS];
		unsigned long listed[SQSQ_LISTS];
		unsigned long with[SQSQ_STATES];/* that have a message in that state */
		unsigned long active;		/* that have any message */
		unsigned long remembered_bytes;
		unsigned int passed_over;	/* picks since the second line had a turn */
		bool many;			/* see SQSQ_FEW_GROUPS */
		struct hlist_head heavy;	/* tenants that may be noisy */
		struct sqsq_group *shared;	/* constant: of messages without a group */
		struct sqsq_group *alone;	/* @shared, while it is the only tenant */
		struct sqsq_table table;
	} groups;

	struct sqsq_table receipts;	/* by sequence number */
	struct sqsq_table attempts;	/* by attempt id */

	struct {
		struct sqsq_dedup_block *oldest, *newest;
		unsigned int first, end;	/* of the ids in use, in those two blocks */
		unsigned long bytes;
		unsigned long other_scope;	/* the oldest ids, from before a change of scope */
		struct sqsq_table table;
	} dedup;

	struct sqsq_tags *tags;		/* a reference, or NULL */
	unsigned long tag_bytes;
	u64 last_copied;		/* messages up to this number may be copies of others */

	struct {			/* see halt.h */
		bool frozen;		/* also read without the lock */
		bool stopped;
		bool was_paused;
		ktime_t frozen_at;
		wait_queue_head_t thawed;
		struct list_head closed_files;
	} halt;
};

struct sqsq_queue *sqsq_queue_create(const char *name, bool temporary);
struct sqsq_queue *sqsq_queue_create_for(const char *name, kuid_t owner, kuid_t payer);
void sqsq_queue_kill(struct sqsq_queue *q);
void sqsq_queue_tear_down(struct sqsq_queue *q);
void sqsq_queue_put(struct sqsq_queue *q);

void sqsq_queue_lock(struct sqsq_queue *q) __acquires(&q->lock);
void sqsq_queue_unlock(struct sqsq_queue *q) __releases(&q->lock);
void sqsq_queue_relock(struct sqsq_queue *q);
void sqsq_queue_lock_pair(struct sqsq_queue *a, struct sqsq_queue *b)
	__acquires(&a->lock) __acquires(&b->lock);
void sqsq_queue_unlock_pair(struct sqsq_queue *a, struct sqsq_queue *b)
	__releases(&a->lock) __releases(&b->lock);
bool sqsq_queue_refill(struct sqsq_queue *q, unsigned int *refills);

void sqsq_queue_start_purge(struct sqsq_queue *q);
bool sqsq_queue_purge_one(struct sqsq_queue *q);

static inline struct sqsq_queue *sqsq_queue_get(struct sqsq_queue *q)
{
	kref_get(&q->references);
	return q;
}

/* Whether the queue may take on @cost more bytes. It does not yet count them. */
static inline int sqsq_queue_admit(struct sqsq_queue *q, unsigned long cost)
{
	unsigned long total = q->budget.used + cost;

	if (unlikely(total > q->settings.max_bytes))
		return cost + q->tag_bytes > q->settings.max_bytes ? -SQSQ_E_NEVER_FITS :
								     -SQSQ_E_FULL;
	if (unlikely(total > q->budget.covered))
		return sqsq_budget_cover(&q->budget, cost);
	return 0;
}

/* Remembered groups give way to messages, so they count as room. */
static inline bool sqsq_queue_has_room(const struct sqsq_queue *q, unsigned long cost)
{
	return q->budget.used - q->groups.remembered_bytes + cost <= q->settings.max_bytes;
}

static inline unsigned long sqsq_queue_available_groups(const struct sqsq_queue *q)
{
	if (q->groups.alone)
		return q->count[SQSQ_READY] != 0;
	return q->groups.listed[SQSQ_FIRST_IN_LINE] + q->groups.listed[SQSQ_SECOND_IN_LINE];
}

static inline bool sqsq_queue_at_lease_limit(const struct sqsq_queue *q)
{
	return q->count[SQSQ_LEASED] >= q->settings.max_in_flight;
}

/* How many receives of one message each could succeed side by side. */
static inline unsigned long sqsq_queue_deliverable(const struct sqsq_queue *q)
{
	unsigned long groups = sqsq_queue_available_groups(q);

	if (!groups || q->paused || sqsq_queue_at_lease_limit(q))
		return 0;
	return min_t(u64, q->fifo ? groups : q->count[SQSQ_READY],
		     q->settings.max_in_flight - q->count[SQSQ_LEASED]);
}

#endif
