/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Waiting and waking
 *
 * Every unlock compares the messages that could be delivered with those that
 * woken receivers are already coming for, and wakes receivers for the rest. So
 * one message wakes one receiver, whatever made it available. A receiver that
 * leaves with less than it came for (it was killed, or its buffer was short)
 * withdraws its promise under the lock, and its own unlock wakes the next.
 * Senders that wait for room are woken in the same way, by the bytes they need.
 *
 * A waiter's record is on its stack. The waker touches it only under the lock,
 * and the waiter takes the lock before it leaves, so the record outlives every
 * use. Nor can a wake-up slip between the unlock and the sleep:
 *
 *	waiter					waker
 *	set_current_state(INTERRUPTIBLE)	woken = true
 *	  (full barrier)			wake_up_process()
 *	if (!woken)				  (full barrier)
 *		schedule()			  if (the state is INTERRUPTIBLE) ...
 *
 * Each side writes before it reads, so at least one sees the other.
 *
 * Whoever is woken takes the lock first thing, so the waker drops it before it
 * wakes the pollers and the first waiter. By then that task may have left and even
 * exited, but RCU keeps its memory, and every sleep in the kernel bears a stray
 * wake-up.
 */
#ifndef SQSQ_WAIT_H
#define SQSQ_WAIT_H

#include <linux/poll.h>

#include "queue.h"

struct sqsq_file;

/* How long one call may wait, over all of its waits and restarts. */
struct sqsq_patience {
	u64 wait_ns;
	u64 deadline;	/* the argument's resume: zero until the first wait */
};

/* What an unlock has decided under the lock, and does after it. */
struct sqsq_wakeups {
	struct task_struct *task;	/* or NULL; only RCU keeps it */
	unsigned int pollers;		/* of those that wait to read */
};

bool sqsq_may_wait(struct sqsq_file *file, struct sqsq_patience *patience);
int sqsq_wait_for_message(struct sqsq_file *file, unsigned int wanted, ktime_t deadline);
int sqsq_wait_for_room(struct sqsq_file *file, unsigned int cost, ktime_t deadline);
__poll_t sqsq_poll(struct file *filp, poll_table *table);

struct sqsq_wakeups sqsq_summon_waiters(struct sqsq_queue *q);
void sqsq_wake_all_senders(struct sqsq_queue *q);
void sqsq_wake_everyone(struct sqsq_queue *q);

static __always_inline void sqsq_wake(struct sqsq_queue *q, struct sqsq_wakeups wakeups)
{
	if (wakeups.task)
		wake_up_process(wakeups.task);
	if (wakeups.pollers)
		__wake_up(&q->wait.readable, TASK_INTERRUPTIBLE, wakeups.pollers,
			  poll_to_key(EPOLLIN | EPOLLRDNORM));
}

/* Tells pollers that any number of messages may have become available. */
static inline void sqsq_announce_all(struct sqsq_queue *q)
{
	q->wait.news = SQSQ_BATCH_MAX;
}

/* Asks for a wake-up of pollers once there is room for @cost. */
static inline void sqsq_want_room(struct sqsq_queue *q, unsigned int cost)
{
	q->wait.poller_cost = min_not_zero(q->wait.poller_cost, cost);
}

static __always_inline bool sqsq_has_waiters(struct sqsq_queue *q)
{
	if (q->wait.receiver_count | q->wait.sender_count | q->wait.poller_cost)
		return true;
	/* A poller subscribes before it takes the lock, so it cannot be missed here. */
	return waitqueue_active(&q->wait.readable);
}

#endif
