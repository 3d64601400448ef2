// SPDX-License-Identifier: GPL-2.0
/* The queue's timer, and catching up with the clock. */
#include "compat.h"
#include "dedup.h"
#include "delay.h"
#include "lease.h"
#include "poison.h"
#include "retention.h"
#include "trace.h"

/* Between runs, so that a row of close deadlines cannot buy a storm of them. */
#define REST (200 * NSEC_PER_USEC)

static struct workqueue_struct *workqueue;

int __init sqsq_timer_create_workqueue(void)
{
	workqueue = alloc_workqueue("sqsq", WQ_UNBOUND, 0);
	return workqueue ? 0 : -ENOMEM;
}

void sqsq_timer_destroy_workqueue(void)
{
	destroy_workqueue(workqueue);
}

/* Each deals with one item that is due, or else notes its next deadline and returns false. */
static bool advance_one(struct sqsq_queue *q)
{
	if (unlikely(q->purging) && sqsq_queue_purge_one(q))
		return true;
	return sqsq_lease_advance(q) || sqsq_delay_advance(q) || sqsq_retention_advance(q) ||
	       sqsq_dedup_advance(q);
}

/* Does one step's worth of what is due, and returns whether that was all. */
bool sqsq_timer_catch_up(struct sqsq_queue *q)
{
	unsigned int done;

	lockdep_assert_held(&q->lock);
	if (unlikely(q->halt.frozen || q->halt.stopped))
		return !q->halt.frozen;
	for (done = 0; done < SQSQ_STEP; done++) {
		q->timer.due = KTIME_MAX;
		if (!advance_one(q))
			return true;
	}
	q->timer.due = 0;
	return false;
}

/* Makes the next sqsq_queue_lock() note every deadline afresh, and so rearm. */
static void note_run(struct sqsq_queue *q)
{
	ktime_t now = ktime_get();

	lockdep_assert_held(&q->lock);
	if (q->dead)
		return;
	trace_sqsq_timer(q, max(now - q->timer.armed, 0LL));
	q->timer.rested = now + REST;
	q->counters.timer_runs++;
	q->timer.armed = KTIME_MAX;
	q->timer.due = 0;
}

static void run_timer_work(struct work_struct *work)
{
	struct sqsq_queue *q = container_of(work, struct sqsq_queue, timer.work);

	spin_lock(&q->lock);
	note_run(q);
	spin_unlock(&q->lock);

	sqsq_queue_lock(q);
	sqsq_poison_finish_moves(q);
	sqsq_queue_unlock(q);
}

/* The watcher does the worker's job, unless that includes moves to the dlq. */
void sqsq_timer_stand_in(struct sqsq_queue *q)
{
	spin_lock(&q->lock);
	if (q->count[SQSQ_LEAVING] && !q->dead)
		queue_work(workqueue, &q->timer.work);
	else
		note_run(q);
	spin_unlock(&q->lock);
}

static enum hrtimer_restart timer_fired(struct hrtimer *hrtimer)
{
	struct sqsq_queue *q = container_of(hrtimer, struct sqsq_queue, timer.hrtimer);
	struct task_struct *watcher = NULL;

	/* The watcher may be exiting already, but a task outlives an RCU reader. */
	rcu_read_lock();
	/* Only a guess: it spares an idle receiver the runs that just free memory. */
	if (data_race(q->count[SQSQ_LEASED] || q->count[SQSQ_DELAYED]))
		watcher = xchg(&q->timer.watcher, NULL);
	if (watcher)
		wake_up_process(watcher);
	else
		queue_work(workqueue, &q->timer.work);
	rcu_read_unlock();
	return HRTIMER_NORESTART;
}

void sqsq_timer_init(struct sqsq_queue *q)
{
	q->timer.due = KTIME_MAX;
	q->timer.armed = KTIME_MAX;
	sqsq_hrtimer_setup(&q->timer.hrtimer, timer_fired);
	INIT_WORK(&q->timer.work, run_timer_work);
}

void sqsq_timer_arm(struct sqsq_queue *q, ktime_t at)
{
	lockdep_assert_held(&q->lock);
	at = max(at, q->timer.rested);
	if (at >= q->timer.armed)
		return;
	q->timer.armed = at;
	hrtimer_start(&q->timer.hrtimer, at, HRTIMER_MODE_ABS);
}

/* No deadline is earlier than this, so nothing arms the timer again. */
void sqsq_timer_forbid(struct sqsq_queue *q)
{
	lockdep_assert_held(&q->lock);
	q->timer.armed = KTIME_MIN;
}

/* After sqsq_timer_forbid(). The timer queues the work, so it goes first. */
void sqsq_timer_stop(struct sqsq_queue *q)
{
	hrtimer_cancel(&q->timer.hrtimer);
	cancel_work_sync(&q->timer.work);
}
