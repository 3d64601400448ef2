// SPDX-License-Identifier: GPL-2.0
/* The queue's timer, and catching up with the clock. */
#include "compat.h"
#include "core/queue.h"
#include "core/trace.h"

/* The least time between two runs, so that many close deadlines cannot keep a CPU busy. */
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

void sqsq_timer_queue_work(struct delayed_work *work, unsigned long ticks)
{
	queue_delayed_work(workqueue, work, ticks);
}

/* Whether @at has come. If not, it is noted. */
bool sqsq_timer_is_due(struct sqsq_queue *q, ktime_t at, ktime_t slack)
{
	if (at <= q->now)
		return true;
	sqsq_timer_expect(q, at, slack);
	return false;
}

/* Does one step's worth of what is due, and returns whether that was all. */
bool sqsq_timer_catch_up(struct sqsq_queue *q)
{
	unsigned int done;

	lockdep_assert_held(&q->lock);
	q->timer.catching_up = false;
	for (done = 0; done < SQSQ_STEP; done++) {
		q->timer.due = KTIME_MAX;
		/* Each deals with one item that is due, or else notes its next deadline. */
		if (sqsq_leases_advance(q) || sqsq_expiry_advance(q) || sqsq_dedup_advance(q))
			continue;
		sqsq_queue_review_pool(q);
		return true;
	}
	q->timer.catching_up = true;
	sqsq_timer_recheck(q);
	return false;
}

/* Makes the next sqsq_queue_lock() note every deadline afresh, and so rearm. */
static void note_run(struct sqsq_queue *q)
{
	ktime_t now = ktime_get();

	lockdep_assert_held(&q->lock);
	if (sqsq_queue_is_dead(q))
		return;
	trace_sqsq_timer(q, max(now - q->timer.armed, 0LL));
	q->timer.not_before = now + REST;
	q->counters.timer_runs++;
	q->timer.armed = KTIME_MAX;
	sqsq_timer_recheck(q);
}

static void run_timer_work(struct work_struct *work)
{
	struct sqsq_queue *q = container_of(work, struct sqsq_queue, timer.work);

	spin_lock(&q->lock);
	note_run(q);
	spin_unlock(&q->lock);

	sqsq_queue_lock(q);
	sqsq_poison_move_or_hold(q);
	sqsq_queue_unlock(q);
}

/* For a task whose state is TASK_INTERRUPTIBLE. Returns whether it is now the watcher. */
bool sqsq_timer_start_watch(struct sqsq_queue *q)
{
	return !cmpxchg(&q->timer.watcher, NULL, current);
}

/* For the watcher, which must take the lock next. */
void sqsq_timer_end_watch(struct sqsq_queue *q)
{
	if (cmpxchg(&q->timer.watcher, current, NULL) == current)
		return;
	/* The timer has fired. The watcher does the worker's job, unless that includes moves. */
	spin_lock(&q->lock);
	if (q->count[SQSQ_LEAVING] && !sqsq_queue_is_dead(q))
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
	/* Only a guess. It avoids waking an idle receiver for a run that just frees memory. */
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
	at = max(at, q->timer.not_before);
	if (at >= q->timer.armed || sqsq_queue_is_dead(q))
		return;
	q->timer.armed = at;
	hrtimer_start(&q->timer.hrtimer, at, HRTIMER_MODE_ABS);
}

/*
 * The queue is dead, so nothing arms the timer again. The timer queues the work, so it is
 * stopped first.
 */
void sqsq_timer_stop(struct sqsq_queue *q)
{
	hrtimer_cancel(&q->timer.hrtimer);
	cancel_work_sync(&q->timer.work);
}
