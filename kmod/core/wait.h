/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Waiting and waking
 *
 * Every unlock compares the messages that could be delivered with those that woken
 * receivers have promised to take, and wakes receivers for the rest. So one message
 * wakes one receiver, whatever made it available. A receiver that leaves with less
 * than it came for (it was killed, or its buffer was short) withdraws its promise
 * under the lock, and its own unlock wakes the next. Senders that wait for room are
 * woken in the same way, by the bytes that they need.
 *
 * A waiter's record is on its stack. The waker touches it only under the lock, and
 * the waiter takes the lock before it leaves, so the record outlives every use. Nor
 * can a wake-up slip between the unlock and the sleep:
 *
 *	waiter					waker
 *	set_current_state(INTERRUPTIBLE)	woken = true
 *	  (full barrier)			wake_up_process()
 *	if (!woken)				  (full barrier)
 *		schedule()			  if (the state is INTERRUPTIBLE) ...
 *
 * Each side writes before it reads, so at least one sees the other.
 *
 * A woken task takes the lock at once, so the waker drops the lock before it wakes the
 * pollers and the first waiter. By then that task may have stopped waiting, and even
 * exited. That is safe: RCU keeps its task_struct, and all kernel code that sleeps has to
 * tolerate a spurious wake-up.
 */
#ifndef SQSQ_WAIT_H
#define SQSQ_WAIT_H

#include <linux/poll.h>

#include "core/lease.h"
#include "core/timer.h"

/* A queue's waiters, under its lock. */
struct sqsq_waiters {
	struct list_head receivers;	/* those that have not been woken yet */
	struct list_head senders;
	unsigned long promised;		/* messages that woken receivers are coming for */
	unsigned long room_promised;
	unsigned int receiver_count, sender_count;
	unsigned int poller_cost;	/* the least room that a poller waits for, or 0 */
	unsigned int least_cost;	/* no listed sender needs less */
	unsigned int newly_ready;	/* messages that became ready under this hold of the lock */
	wait_queue_head_t readable;	/* pollers */
	wait_queue_head_t writable;
};

/* See spin.c. Times are in nanoseconds. */
struct sqsq_spin {
	s64 budget;
	s64 sleep_cost;			/* the CPU time of one turn that sleeps: an average */
	u32 epoch;
	unsigned int sleeps_due;	/* before it may spin again in this epoch */
	unsigned int receives;		/* since the last sleep */
	bool slept;			/* the last wait did, without spinning */
};

/* What a queue knows of one descriptor. */
struct sqsq_client {
	struct sqsq_queue *queue;	/* written once; holds a reference */
	struct sqsq_account *account;	/* constant: it pays for bodies in transit */

	/* These need no lock, because they only change from false to true. */
	bool release_on_close;
	bool no_spin;

	/* The queue's lock. */
	bool waits_canceled;
	unsigned long refused_cost;	/* of the last message that found no room */
	struct sqsq_holder holder;
	struct sqsq_cursor cursor;	/* of its peek, group listing or redrive */
	struct sqsq_spin spin;
};

/* How long one call may wait, over all of its waits and restarts. */
struct sqsq_timeout {
	u64 wait_ns;
	u64 deadline;			/* zero until the first wait */
};

/* wait.c */
void sqsq_waiters_init(struct sqsq_queue *q);
bool sqsq_timeout_has_time(struct sqsq_timeout *timeout, ktime_t now);
int sqsq_wait_for_message(struct sqsq_client *client, unsigned int wanted, ktime_t deadline);
int sqsq_wait_for_room(struct sqsq_client *client, unsigned int cost, ktime_t deadline);
bool sqsq_receiver_may_be_asleep(struct sqsq_queue *q);
void sqsq_wake_all_senders(struct sqsq_queue *q);
void sqsq_wake_everyone(struct sqsq_queue *q);
void sqsq_client_refused(struct sqsq_client *client, unsigned int cost);
void sqsq_client_cancel_waits(struct sqsq_client *client, bool cancel);
__poll_t sqsq_client_poll(struct sqsq_client *client, unsigned int rights);
void sqsq_client_close(struct sqsq_client *client, unsigned int rights);

/* cursor.c */
int sqsq_client_begin_page(struct sqsq_client *client, u32 flags,
			   const struct sqsq_selector *select);

/* spin.c */
s64 sqsq_spin_allowance(struct sqsq_spin *spin, ktime_t now);
bool sqsq_spin_until(const bool *done, ktime_t deadline);
void sqsq_spin_note_spin(struct sqsq_spin *spin, s64 spun, bool paid_off);
void sqsq_spin_note_sleep(struct sqsq_spin *spin, s64 runtime);

#endif
