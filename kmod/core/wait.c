// SPDX-License-Identifier: GPL-2.0
/* Receivers that wait for a message, senders that wait for room, and pollers. */
#include <linux/sched/signal.h>

#include "core/queue.h"

/* What POLLOUT promises to a descriptor that has not been refused: 64 bytes and a group. */
#define SMALL_COST 640

struct sqsq_waiter {
	struct list_head link;			/* the queue's lock */
	struct task_struct *task;		/* constant */
	const struct sqsq_client *client;	/* constant */
	unsigned int wanted;			/* constant: messages, or bytes of room */
	bool canceled;				/* the queue's lock */
	bool woken;				/* set under the queue's lock, read without */
};

void sqsq_waiters_init(struct sqsq_queue *q)
{
	INIT_LIST_HEAD(&q->waiters.receivers);
	INIT_LIST_HEAD(&q->waiters.senders);
	init_waitqueue_head(&q->waiters.readable);
	init_waitqueue_head(&q->waiters.writable);
}

/* Takes a waiter off its list. The first task goes to *@first, to be woken after the unlock. */
static void wake_waiter(struct sqsq_waiter *waiter, unsigned long *promised,
			struct task_struct **first)
{
	list_del(&waiter->link);
	*promised += waiter->wanted;
	WRITE_ONCE(waiter->woken, true);
	if (first && !*first)
		*first = waiter->task;
	else
		wake_up_process(waiter->task);
}

/* How many receives of one message each could succeed side by side. */
static unsigned long count_deliverable(const struct sqsq_queue *q)
{
	unsigned long groups = sqsq_queue_ready_groups(q);

	if (!groups || q->paused || sqsq_queue_at_lease_limit(q))
		return 0;
	return min_t(u64, q->fifo ? groups : q->count[SQSQ_READY],
		     q->settings.max_in_flight - q->count[SQSQ_LEASED]);
}

/* There is no telling whether a poller sleeps, but it has no reason to while there is a message. */
bool sqsq_receiver_may_be_asleep(struct sqsq_queue *q)
{
	/* A poller subscribes before it takes the lock to look, so this cannot miss one. */
	bool has_poller = waitqueue_active(&q->waiters.readable);

	return !list_empty(&q->waiters.receivers) || (has_poller && !count_deliverable(q));
}

static void wake_receivers(struct sqsq_queue *q, unsigned long deliverable,
			   struct task_struct **first)
{
	struct sqsq_waiters *waiters = &q->waiters;
	struct sqsq_waiter *waiter, *next;

	list_for_each_entry_safe(waiter, next, &waiters->receivers, link) {
		if (waiters->promised >= deliverable)
			break;
		wake_waiter(waiter, &waiters->promised, first);
		q->counters.wakeups++;
	}
}

/* Wakes every poller for room. Each needs a different amount, and asks again if it is short. */
static void wake_writable(struct sqsq_queue *q)
{
	q->waiters.poller_cost = 0;
	__wake_up(&q->waiters.writable, TASK_INTERRUPTIBLE, 0, poll_to_key(EPOLLOUT | EPOLLWRNORM));
}

static void wake_senders(struct sqsq_queue *q, struct task_struct **first)
{
	struct sqsq_waiters *waiters = &q->waiters;
	struct sqsq_waiter *waiter, *next;

	if (waiters->poller_cost && sqsq_queue_has_room(q, waiters->poller_cost))
		wake_writable(q);
	list_for_each_entry_safe(waiter, next, &waiters->senders, link) {
		if (!sqsq_queue_has_room(q, waiters->room_promised + waiters->least_cost))
			break;
		if (sqsq_queue_has_room(q, waiters->room_promised + waiter->wanted))
			wake_waiter(waiter, &waiters->room_promised, first);
	}
}

void sqsq_unlock_and_wake(struct sqsq_queue *q)
	__releases(&q->lock)
{
	struct sqsq_waiters *waiters = &q->waiters;
	struct task_struct *first = NULL;
	unsigned int pollers = 0;

	wake_senders(q, &first);
	/* Half way through a catch-up the messages may be about to go. */
	if (likely(!q->timer.catching_up)) {
		unsigned long deliverable = count_deliverable(q);

		wake_receivers(q, deliverable, &first);
		/* Pollers make no promises, so they hear of each change once. */
		if (waitqueue_active(&waiters->readable))
			pollers = min_t(unsigned long, waiters->newly_ready, deliverable);
		waiters->newly_ready = 0;
	}
	if (!first && !pollers) {
		spin_unlock(&q->lock);
		return;
	}
	rcu_read_lock();
	spin_unlock(&q->lock);
	if (first)
		wake_up_process(first);
	if (pollers)
		__wake_up(&waiters->readable, TASK_INTERRUPTIBLE, pollers,
			  poll_to_key(EPOLLIN | EPOLLRDNORM));
	rcu_read_unlock();
}

/* Called when the settings have changed, so that each sender has to check again. */
void sqsq_wake_all_senders(struct sqsq_queue *q)
{
	struct sqsq_waiter *waiter, *next;

	wake_writable(q);
	list_for_each_entry_safe(waiter, next, &q->waiters.senders, link)
		wake_waiter(waiter, &q->waiters.room_promised, NULL);
}

void sqsq_wake_everyone(struct sqsq_queue *q)
{
	wake_receivers(q, ULONG_MAX, NULL);
	sqsq_wake_all_senders(q);
	wake_up_interruptible_all(&q->waiters.readable);
	wake_up_interruptible_all(&q->waiters.writable);
}

/* Whether the call may still wait. The first time, this fixes its deadline. */
bool sqsq_timeout_has_time(struct sqsq_timeout *timeout, ktime_t now)
{
	u64 limit = timeout->wait_ns < KTIME_MAX - now ? now + timeout->wait_ns : KTIME_MAX;

	timeout->deadline = min_not_zero(timeout->deadline, limit);
	return timeout->wait_ns && now < timeout->deadline;
}

/* A receiver offers to @watch its queue's timer meanwhile. */
static void sleep_until_woken(struct sqsq_waiter *waiter, ktime_t deadline,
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

/* Needs the lock. A signal wins even over a wake-up, because a dying task must lease nothing. */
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
int sqsq_wait_for_message(struct sqsq_client *client, unsigned int wanted, ktime_t deadline)
	__must_hold(&client->queue->lock)
{
	struct sqsq_waiter waiter = { .task = current, .client = client, .wanted = wanted };
	bool may_spin = !READ_ONCE(client->no_spin) && num_online_cpus() > 1, paid_off = false;
	struct sqsq_queue *q = client->queue;
	s64 spin = may_spin ? sqsq_spin_allowance(&client->spin, q->now) : 0, spun = 0;
	u64 runtime = current->se.sum_exec_runtime;
	ktime_t start = q->now;

	if (client->waits_canceled)
		return -SQSQ_E_CANCELED;
	/* A spinner is the cheapest to wake, so it goes first. */
	list_add_tail(&waiter.link, spin ? q->waiters.receivers.next : &q->waiters.receivers);
	q->waiters.receiver_count++;
	sqsq_queue_unlock(q);

	if (spin) {
		paid_off = sqsq_spin_until(&waiter.woken, min(deadline, start + spin));
		spun = ktime_get() - start;
	}
	if (!paid_off)
		sleep_until_woken(&waiter, deadline, q);

	sqsq_queue_lock(q);
	q->waiters.receiver_count--;
	if (spin)
		sqsq_spin_note_spin(&client->spin, spun, paid_off);
	else if (may_spin)
		sqsq_spin_note_sleep(&client->spin, current->se.sum_exec_runtime - runtime);
	return stop_waiting(&waiter, &q->waiters.promised);
}

/* Drops the lock until there may be room, the deadline passes or a signal comes. */
int sqsq_wait_for_room(struct sqsq_client *client, unsigned int cost, ktime_t deadline)
	__must_hold(&client->queue->lock)
{
	struct sqsq_waiter waiter = { .task = current, .client = client, .wanted = cost };
	struct sqsq_queue *q = client->queue;
	struct sqsq_waiters *waiters = &q->waiters;

	if (client->waits_canceled)
		return -SQSQ_E_CANCELED;
	waiters->least_cost = list_empty(&waiters->senders) ? cost : min(waiters->least_cost, cost);
	list_add_tail(&waiter.link, &waiters->senders);
	waiters->sender_count++;
	sqsq_queue_unlock(q);
	sleep_until_woken(&waiter, deadline, NULL);
	sqsq_queue_lock(q);
	waiters->sender_count--;
	return stop_waiting(&waiter, &waiters->room_promised);
}

static void cancel_listed(struct list_head *list, unsigned long *promised,
			  const struct sqsq_client *client)
{
	struct sqsq_waiter *waiter, *next;

	list_for_each_entry_safe(waiter, next, list, link) {
		if (waiter->client != client)
			continue;
		waiter->canceled = true;
		wake_waiter(waiter, promised, NULL);
	}
}

void sqsq_client_cancel_waits(struct sqsq_client *client, bool cancel)
{
	struct sqsq_queue *q = client->queue;

	sqsq_queue_lock(q);
	client->waits_canceled = cancel;
	if (cancel) {
		cancel_listed(&q->waiters.receivers, &q->waiters.promised, client);
		cancel_listed(&q->waiters.senders, &q->waiters.room_promised, client);
	}
	sqsq_queue_unlock(q);
}

/* Asks for a wake-up of pollers once there is room for @cost. */
static void want_room(struct sqsq_queue *q, unsigned int cost)
{
	q->waiters.poller_cost = min_not_zero(q->waiters.poller_cost, cost);
}

/* From now on, POLLOUT means room for the message that has just been refused. */
void sqsq_client_refused(struct sqsq_client *client, unsigned int cost)
{
	client->queue->counters.refused_full++;
	client->refused_cost = cost;
	want_room(client->queue, cost);
}

/* The caller has subscribed to the wait queues already, so no change can be missed. */
__poll_t sqsq_client_poll(struct sqsq_client *client, unsigned int rights)
{
	struct sqsq_queue *q = client->queue;
	__poll_t events = 0;
	unsigned long cost;

	sqsq_queue_lock(q);
	/* A post wakes nobody, so producers have to send while this caller sleeps. */
	if ((rights & SQSQ_READ) && !count_deliverable(q))
		sqsq_rings_close(q);
	cost = min_t(u64, client->refused_cost ?: SMALL_COST, q->settings.max_bytes);
	if (sqsq_queue_refusal(q)) {
		events = q->life == SQSQ_DESTROYED ? EPOLLHUP : EPOLLERR;
		rights = 0;
	}
	if ((rights & SQSQ_READ) && count_deliverable(q))
		events |= EPOLLIN | EPOLLRDNORM;
	if ((rights & SQSQ_WRITE) && sqsq_queue_has_room(q, cost))
		events |= EPOLLOUT | EPOLLWRNORM;
	else if (rights & SQSQ_WRITE)
		want_room(q, cost);
	sqsq_queue_unlock(q);
	return events;
}

/* Afterwards the queue has no pointer to the client. */
void sqsq_client_close(struct sqsq_client *client, unsigned int rights)
{
	struct sqsq_queue *q = client->queue;

	sqsq_queue_lock(q);
	sqsq_cursor_stop(q, &client->cursor);
	sqsq_leases_orphan(q, &client->holder);
	/* An exclusive epoll wake-up may have been spent on this descriptor. */
	if (rights & SQSQ_READ)
		q->waiters.newly_ready++;
	/* This ends the leases, if the queue is running. */
	sqsq_queue_relock(q);
	sqsq_queue_unlock(q);
}
