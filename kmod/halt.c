// SPDX-License-Identifier: GPL-2.0
/* Freezing and stopping a queue, and letting it go on. */
#include "file.h"
#include "halt.h"
#include "publish.h"
#include "timer.h"
#include "wait.h"

void sqsq_halt_freeze(struct sqsq_queue *q)
{
	lockdep_assert_held(&q->lock);
	WRITE_ONCE(q->halt.frozen, true);
	q->halt.frozen_at = q->now;
	q->timer.due = 0;
}

/* Without the lock, since the queue is frozen. All move alike, so their order holds. */
static void postpone(struct sqsq_timeline *timeline, ktime_t by)
{
	struct sqsq_deadline *deadline, *next;

	list_for_each_entry(deadline, &timeline->list, in_list) {
		deadline->at += by;
		cond_resched();
	}
	rbtree_postorder_for_each_entry_safe(deadline, next, &timeline->tree.rb_root, in_tree) {
		deadline->at += by;
		cond_resched();
	}
}

void sqsq_halt_thaw(struct sqsq_queue *q)
{
	/* No holder could delete or extend meanwhile, so that time does not count. */
	postpone(&q->deadlines, ktime_get() - q->halt.frozen_at);
	spin_lock(&q->lock);
	WRITE_ONCE(q->halt.frozen, false);
	/* Catching up is left to others, as more queues may be waiting for their thaw. */
	sqsq_timer_arm(q, 0);
	spin_unlock(&q->lock);
	wake_up_all(&q->halt.thawed);
}

void sqsq_halt_stop(struct sqsq_queue *q)
{
	lockdep_assert_held(&q->lock);
	WRITE_ONCE(q->refusal, -SQSQ_E_STOPPED);
	q->halt.stopped = true;
	q->halt.was_paused = q->paused;
	q->paused = true;
	q->walk_count++;
	sqsq_wake_everyone(q);
}

/* Ends a stop. A queue that was killed meanwhile keeps its refusal. */
void sqsq_halt_resume(struct sqsq_queue *q)
{
	struct sqsq_file *file, *next;
	LIST_HEAD(closed_files);

	spin_lock(&q->lock);
	if (!q->dead)
		WRITE_ONCE(q->refusal, 0);
	q->halt.stopped = false;
	q->paused = q->halt.was_paused;
	q->walk_count--;
	list_splice_init(&q->halt.closed_files, &closed_files);
	/* The worker catches up, wakes receivers, and moves what is bound for the dlq. */
	q->timer.due = 0;
	sqsq_timer_arm(q, 0);
	sqsq_announce_all(q);
	sqsq_wake_all_senders(q);
	spin_unlock(&q->lock);

	list_for_each_entry_safe(file, next, &closed_files, closed)
		sqsq_file_close(file);
}

/* Ends the life of a stopped queue that is in no registry. */
void sqsq_halt_destroy(struct sqsq_queue *q)
{
	sqsq_queue_kill(q);
	sqsq_halt_resume(q);
	sqsq_unpublish(q);
	sqsq_queue_tear_down(q);
}
