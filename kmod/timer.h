/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Time
 *
 * Four things fall due, and each keeps its own deadlines in order:
 *
 *	leases, and a standard queue's delays	lease.c		a timeline
 *	a FIFO queue's delay			delay.c		arrival order
 *	retention				retention.c	arrival order
 *	the dedup window			dedup.c		a log
 *
 * timer.due is a lower bound on all of them. Whoever takes the lock at or after
 * it catches up, so no answer depends on the timer. The one hrtimer is there for
 * those who wait, and to give memory back. It is armed only for a deadline that
 * is earlier than its own, and is left alone when a deadline goes away: on a busy
 * queue it fires once a visibility period, and on an idle one it is not armed.
 *
 * The hrtimer cannot take the lock, so it wakes a task to do that: a worker, or
 * better the watcher, a sleeping receiver that can go straight on to take the
 * message. The timer and the watcher each end a watch with an atomic exchange, so
 * they agree on whether the timer has fired into it, and no run is lost.
 */
#ifndef SQSQ_TIMER_H
#define SQSQ_TIMER_H

#include "queue.h"

int sqsq_timer_create_workqueue(void);
void sqsq_timer_destroy_workqueue(void);

void sqsq_timer_init(struct sqsq_queue *q);
void sqsq_timer_forbid(struct sqsq_queue *q);
void sqsq_timer_stop(struct sqsq_queue *q);
void sqsq_timer_arm(struct sqsq_queue *q, ktime_t at);
bool sqsq_timer_catch_up(struct sqsq_queue *q);
void sqsq_timer_stand_in(struct sqsq_queue *q);

/* For a task whose state is TASK_INTERRUPTIBLE. Returns whether it is now the watcher. */
static inline bool sqsq_timer_start_watch(struct sqsq_queue *q)
{
	return !cmpxchg(&q->timer.watcher, NULL, current);
}

/* For the watcher, which must take the lock next. */
static inline void sqsq_timer_end_watch(struct sqsq_queue *q)
{
	if (cmpxchg(&q->timer.watcher, current, NULL) != current)
		sqsq_timer_stand_in(q);
}

/* Notes a deadline. The timer may be up to @slack late for it. */
static inline void sqsq_timer_expect(struct sqsq_queue *q, ktime_t at, ktime_t slack)
{
	if (at < q->timer.due)
		q->timer.due = at;
	if (unlikely(at + slack < q->timer.armed))
		sqsq_timer_arm(q, at + slack);
}

/* Whether @at has come. If not, it is noted. */
static inline bool sqsq_timer_is_due(struct sqsq_queue *q, ktime_t at, ktime_t slack)
{
	if (at <= q->now)
		return true;
	sqsq_timer_expect(q, at, slack);
	return false;
}

/*
 * Retention and the dedup window only free memory, and fall due as often as
 * messages were sent. Slack lets one run of the timer serve many of them.
 */
#define SQSQ_CLEANUP_SLACK (10 * NSEC_PER_MSEC)

#endif
