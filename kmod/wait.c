// SPDX-License-Identifier: GPL-2.0
/* Receivers that wait for a message, senders that wait for room, and pollers. */
#include <linux/sched/signal.h>

#include "file.h"
#include "message.h"
#include "wait.h"

/* What POLLOUT promises to a descriptor that has not been refused: 64 bytes and a group. */
#define SMALL_COST 640

struct sqsq_waiter {
	struct list_head link;		/* the queue's lock */
	struct task_struct *task;	/* constant */
	const struct sqsq_file *file;	/* constant */
	bool canceled;			/* the queue's lock */
	unsigned int wanted;		/* constant: messages, or bytes of room */
	bool woken;			/* set under the queue's lock, read without */
};

/* Returns the task to wake after the unlock: @first, or this one if there is none yet. */
static __always_inline struct task_struct *summon(struct sqsq_waiter *waiter,
						  unsigned long *promised,
						  struct task_struct *first)
{
	sqsq_unlink(&waiter->link);
	*promised += waiter->wanted;
	WRITE_ONCE(waiter->woken, true);
	if (!first)
		return waiter->task;
	wake_up_process(waiter->task);
	return first;
}

static __always_inline struct sqsq_wakeups summon_receivers(struct sqsq_queue *q,
							    struct task_struct *first)
{
	struct sqsq_wakeups wakeups = { .task = first };
	unsigned long deliverable;

	/* Half way through a catch-up the messages may be about to go. */
	if (unlikely(!q->timer.due) && !q->refusal)
		return wakeups;
	deliverable = q->refusal ? ULONG_MAX : sqsq_queue_deliverable(q);

	while (q->wait.promised < deliverable && !list_empty(&q->wait.receivers)) {
		struct sqsq_waiter *waiter;

		waiter = list_first_entry(&q->wait.receivers, struct sqsq_waiter, link);
		wakeups.task = summon(waiter, &q->wait.promised, wakeups.task);
		q->counters.wakeups++;
	}
	/* Pollers make no promises, so they hear of each change once. */
	if (waitqueue_active(&q->wait.readable))
		wakeups.pollers = min_t(unsigned long, q->wait.news, deliverable);
	q->wait.news = 0;
	return wakeups;
}

/* All of them: each needs a different amount, and those still short ask again. */
static void wake_writable(struct sqsq_queue *q)
{
	q->wait.poller_cost = 0;
	__wake_up(&q->wait.writable, TASK_INTERRUPTIBLE, 0, poll_to_key(EPOLLOUT | EPOLLWRNORM));
}

static noinline struct task_struct *summon_senders(struct sqsq_queue *q)
{
	struct task_struct *first = NULL;
	struct sqsq_waiter *waiter, *next;

	if (q->wait.poller_cost && sqsq_queue_has_room(q, q->wait.poller_cost))
		wake_writable(q);
	list_for_each_entry_safe(waiter, next, &q->wait.senders, link) {
		if (!sqsq_queue_has_room(q, q->wait.room_promised + q->wait.least_cost))
			break;
		if (sqsq_queue_has_room(q, q->wait.room_promised + waiter->wanted))
			first = summon(waiter, &q->wait.room_promised, first);
	}
	return first;
}

struct sqsq_wakeups sqsq_summon_waiters(struct sqsq_queue *q)
{
	bool room_is_wanted = q->wait.sender_count || q->wait.poller_cost;

	return summon_receivers(q, room_is_wanted ? summon_senders(q) : NULL);
}

/* For when the rules have changed, and each must look again. */
void sqsq_wake_all_senders(struct sqsq_queue *q)
{
	struct sqsq_waiter *waiter, *next;

	wake_writable(q);
	list_for_each_entry_safe(waiter, next, &q->wait.senders, link)
		wake_up_process(summon(waiter, &q->wait.room_promised, NULL));
}

void sqsq_wake_everyone(struct sqsq_queue *q)
{
	sqsq_wake(q, summon_receivers(q, NULL));
	sqsq_wake_all_senders(q);
	wake_up_interruptible_all(&q->wait.readable);
	wake_up_interruptible_all(&q->wait.writable);
}

static void cancel_listed(struct list_head *waiters, unsigned long *promised,
			  const struct sqsq_file *file)
{
	struct sqsq_waiter *waiter, *next;

	list_for_each_entry_safe(waiter, next, waiters, link) {
		if (waiter->file != file)
			continue;
		waiter->canceled = true;
		wake_up_process(summon(waiter, promised, NULL));
	}
}

int sqsq_ioctl_cancel_waits(struct sqsq_file *file, struct sqsq_call __user *user)
{
	struct sqsq_queue *q;
	struct sqsq_call call;
	int err;

	err = sqsq_call_begin(file, &call, user, sizeof(call), SQSQ_ALLOW_WAITS, SQSQ_RIGHTS);
	if (err)
		return err;
	q = file->queue;
	sqsq_queue_lock(q);
	file->waits_canceled = !(call.flags & SQSQ_ALLOW_WAITS);
	if (file->waits_canceled) {
		cancel_listed(&q->wait.receivers, &q->wait.promised, file);
		cancel_listed(&q->wait.senders, &q->wait.room_promised, file);
	}
	sqsq_queue_unlock(q);
	return 0;
}

/* Whether the call has time left. The first time, this fixes its deadline. */
bool sqsq_may_wait(struct sqsq_file *file, struct sqsq_patience *patience)
{
	ktime_t now = file->queue->now;
	u64 limit = patience->wait_ns < KTIME_MAX - now ? now + patience->wait_ns : KTIME_MAX;

	if (READ_ONCE(file->filp->f_flags) & O_NONBLOCK)
		patience->wait_ns = 0;
	patience->deadline = min_not_zero(patience->deadline, limit);
	return patience->wait_ns && now < patience->deadline;
}

/* A receiver offers to @watch its queue's timer meanwhile. */
static __always_inline void sleep_until_woken(struct sqsq_waiter *waiter, ktime_t deadline,
					      struct sqsq_queue *watch)
{
	bool watching;

	set_current_state(TASK_INTERRUPTIBLE);
	watching = watch && sqsq_timer_start_watch(watch);
	if (!READ_ONCE(waiter->woken))
		schedule_hrtimeout_range(deadline == KTIME_MAX ? NULL : &deadline,
					 current->timer_slack_ns, HRTIMER_MODE_ABS);
	__set_current_state(TASK_RUNNING);
	if (watching)
		sqsq_timer_end_watch(watch);
}

/* With the lock again. A signal wins even over a wake-up: a dying task must lease nothing. */
static int stop_waiting(struct sqsq_waiter *waiter, unsigned long *promised)
{
	if (waiter->woken)
		*promised -= waiter->wanted;
	else
		list_del(&waiter->link);
	if (waiter->canceled)
		return -SQSQ_E_CANCELED;
	return signal_pending(current) ? -ERESTARTSYS : 0;
}

/* Drops the lock until there may be a message, the deadline passes or a signal comes. */
int sqsq_wait_for_message(struct sqsq_file *file, unsigned int wanted, ktime_t deadline)
	__must_hold(&file->queue->lock)
{
	struct sqsq_waiter waiter = { .task = current, .file = file, .wanted = wanted };
	bool may_spin = !READ_ONCE(file->no_spin) && num_online_cpus() > 1, paid_off = false;
	struct sqsq_queue *q = file->queue;
	s64 spin = may_spin ? sqsq_spin_allowance(&file->spin, q->now) : 0, spun = 0;
	u64 runtime = current->se.sum_exec_runtime;
	ktime_t start = q->now;

	if (file->waits_canceled)
		return -SQSQ_E_CANCELED;
	/* A spinner is the cheapest to wake, so it goes first. */
	sqsq_link_before(&waiter.link, spin ? q->wait.receivers.next : &q->wait.receivers);
	q->wait.receiver_count++;
	sqsq_queue_unlock(q);

	if (spin) {
		paid_off = sqsq_spin_until(&waiter.woken, min(deadline, start + spin));
		spun = ktime_get() - start;
	}
	if (!paid_off)
		sleep_until_woken(&waiter, deadline, q);

	sqsq_queue_lock(q);
	q->wait.receiver_count--;
	if (spin)
		sqsq_spin_note_spin(&file->spin, spun, paid_off);
	else if (may_spin)
		sqsq_spin_note_sleep(&file->spin, current->se.sum_exec_runtime - runtime);
	return stop_waiting(&waiter, &q->wait.promised);
}

/* Drops the lock until there may be room, the deadline passes or a signal comes. */
int sqsq_wait_for_room(struct sqsq_file *file, unsigned int cost, ktime_t deadline)
	__must_hold(&file->queue->lock)
{
	struct sqsq_waiter waiter = { .task = current, .file = file, .wanted = cost };
	struct sqsq_queue *q = file->queue;

	if (file->waits_canceled)
		return -SQSQ_E_CANCELED;
	q->wait.least_cost = list_empty(&q->wait.senders) ? cost : min(q->wait.least_cost, cost);
	list_add_tail(&waiter.link, &q->wait.senders);
	q->wait.sender_count++;
	sqsq_queue_unlock(q);
	sleep_until_woken(&waiter, deadline, NULL);
	sqsq_queue_lock(q);
	q->wait.sender_count--;
	return stop_waiting(&waiter, &q->wait.room_promised);
}

static __poll_t poll_locked(struct sqsq_file *file, struct sqsq_queue *q)
{
	unsigned long cost = min_t(u64, file->refused_cost ?: SMALL_COST, q->settings.max_bytes);
	__poll_t events = 0;

	if (q->refusal)
		return q->refusal == -SQSQ_E_STOPPED ? EPOLLERR : EPOLLHUP;
	if ((file->rights & SQSQ_READ) && sqsq_queue_deliverable(q))
		events |= EPOLLIN | EPOLLRDNORM;
	if (file->rights & SQSQ_WRITE) {
		if (sqsq_queue_has_room(q, cost))
			events |= EPOLLOUT | EPOLLWRNORM;
		else
			sqsq_want_room(q, cost);
	}
	return events;
}

__poll_t sqsq_poll(struct file *filp, poll_table *table)
{
	struct sqsq_file *file = filp->private_data;
	struct sqsq_queue *q = sqsq_file_queue(file);
	__poll_t events;

	if (!q)
		return EPOLLERR;
	/* Only readers, or an exclusive wake-up could be spent on one that cannot act. */
	if (file->rights & SQSQ_READ)
		poll_wait(filp, &q->wait.readable, table);
	/* Anyone else listens here, if only for the hang-up. */
	if (file->rights != SQSQ_READ)
		poll_wait(filp, &q->wait.writable, table);

	sqsq_queue_lock(q);
	events = poll_locked(file, q);
	sqsq_queue_unlock(q);
	return events;
}
