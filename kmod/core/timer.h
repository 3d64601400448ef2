/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Time
 *
 * These things fall due, and each keeps its own deadlines in order:
 *
 *	leases, and a standard queue's delays	lease.c		struct sqsq_deadlines
 *	a FIFO queue's delay			expiry.c	the order of arrival
 *	retention				expiry.c	the order of arrival
 *	the dedup window			dedup.c		a log
 *	a pool that has grown			lock.c		one deadline
 *
 * timer.due is a lower bound on all of them. Whoever takes the lock at or after that
 * time catches up, so no answer depends on the timer. The one hrtimer is there for
 * those who wait, and to give memory back. It is armed only for a deadline that is
 * earlier than its own, and is left alone when a deadline goes away. On a busy queue
 * it fires once a visibility period, and on an idle one it is not armed.
 *
 * The hrtimer cannot take the lock, so it wakes a task to do that. If a receiver is
 * asleep it is that task, the watcher, since it can go straight on to take the
 * message. Otherwise it is a worker. The timer and the watcher each end a watch with
 * an atomic exchange, so they agree on which came first, and no run is lost.
 */
#ifndef SQSQ_TIMER_H
#define SQSQ_TIMER_H

#include <linux/hrtimer.h>
#include <linux/workqueue.h>

#include "core/message.h"

/* Guarded by the lock of the queue, except for @watcher. */
struct sqsq_timer {
	ktime_t due;			/* nothing falls due before this */
	ktime_t armed;			/* when the hrtimer fires, or KTIME_MAX */
	ktime_t not_before;		/* it rests between runs */
	bool catching_up;		/* more was due than one step could deal with */
	struct task_struct *watcher;	/* changed only by atomic exchanges */
	struct hrtimer hrtimer;
	struct work_struct work;
};

/*
 * A position in the order of arrival, or in one group. An operator's call may have a
 * million messages to go through, and must drop the lock on the way. The queue knows
 * its cursors, and moves them on when their next message leaves. Under its lock.
 */
struct sqsq_cursor {
	struct list_head link;		/* on the queue's list, while there is a @next */
	struct sqsq_message *next;
	bool in_group;
	ktime_t started;		/* what arrives later is left out */
	u64 visit;			/* for marking groups */
	unsigned int paused_seen;	/* the group listing ends with the paused list */
};

/* Each cursor slows every delete a little, so users can leave only this many unfinished. */
#define SQSQ_CURSORS_MAX 64

/* Retention and a FIFO queue's delay. Under the lock of the queue. */
struct sqsq_expiry {
	struct sqsq_message *next;	/* all before it are overdue, but spared */
	ktime_t resumed;		/* when the queue's last pause ended, or KTIME_MIN */
	struct sqsq_deadlines origins;	/* dead letters that are older than their arrival */
	struct sqsq_deadlines restarts;	/* groups, by when their period started again */
	struct sqsq_cursor sweep;	/* in a group whose new period is over */
	struct sqsq_message *next_delayed;	/* all before it are past their delay */
	bool delay_raised;		/* @next_delayed has to move back */
};

/*
 * Retention and the dedup window only free memory, and fall due as often as
 * messages were sent. Slack lets one run of the timer serve many of them.
 */
#define SQSQ_CLEANUP_SLACK (10 * NSEC_PER_MSEC)

/* timer.c */
int sqsq_timer_create_workqueue(void);
void sqsq_timer_destroy_workqueue(void);
void sqsq_timer_queue_work(struct delayed_work *work, unsigned long ticks);
void sqsq_timer_init(struct sqsq_queue *q);
void sqsq_timer_stop(struct sqsq_queue *q);
void sqsq_timer_arm(struct sqsq_queue *q, ktime_t at);
bool sqsq_timer_is_due(struct sqsq_queue *q, ktime_t at, ktime_t slack);
bool sqsq_timer_catch_up(struct sqsq_queue *q);
bool sqsq_timer_start_watch(struct sqsq_queue *q);
void sqsq_timer_end_watch(struct sqsq_queue *q);

/* expiry.c */
void sqsq_expiry_init(struct sqsq_queue *q);
void sqsq_expiry_start_over(struct sqsq_queue *q);
bool sqsq_expiry_advance(struct sqsq_queue *q);
void sqsq_delay_start(struct sqsq_queue *q, struct sqsq_message *message, u64 delay_ns);
void sqsq_retention_watch(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_retention_watch_origin(struct sqsq_queue *q, struct sqsq_origin *origin);
void sqsq_retention_restart(struct sqsq_queue *q, struct sqsq_group *group, ktime_t at);
void sqsq_retention_apply(struct sqsq_queue *q, struct sqsq_message *message);
bool sqsq_retention_would_remove(const struct sqsq_queue *q, const struct sqsq_message *message,
				 u64 period);

/* cursor.c */
int sqsq_selector_check(const struct sqsq_selector *select);
struct sqsq_label sqsq_selected_name(const struct sqsq_selector *select);
void sqsq_cursor_place(struct sqsq_queue *q, struct sqsq_cursor *cursor,
		       struct sqsq_message *first, bool in_group);
void sqsq_cursor_begin(struct sqsq_queue *q, struct sqsq_cursor *cursor,
		       const struct sqsq_selector *select);
void sqsq_cursor_stop(struct sqsq_queue *q, struct sqsq_cursor *cursor);
void sqsq_cursor_advance(struct sqsq_queue *q, struct sqsq_cursor *cursor);
struct sqsq_message *sqsq_cursor_find(struct sqsq_queue *q, struct sqsq_cursor *cursor,
				      const struct sqsq_selector *select, unsigned int *steps);
struct sqsq_message *sqsq_cursor_next(struct sqsq_queue *q, struct sqsq_cursor *cursor,
				      const struct sqsq_selector *select, unsigned int *steps);
void sqsq_cursors_step_over(struct sqsq_queue *q, struct sqsq_message *message, bool in_group);

static inline bool sqsq_selects_id(const struct sqsq_selector *select)
{
	return select->id.queue || select->id.sequence;
}

#endif
