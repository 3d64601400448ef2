/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Posting
 *
 * A producer can append send records to memory that it shares with the module, its
 * ring, and so send without a system call. Every call on the queue first takes in what
 * the open rings hold, through the same steps as a send. The producer can change that
 * memory at any moment, so records are copied out before they are looked at.
 *
 * Only an open ring takes posts. A send opens it, and sets aside room in the queue for all
 * that the ring can hold. The ring is closed whenever it is possible that no call will
 * come to empty it: before a receiver sleeps, before the queue stops or its settings
 * change, and in any case after post_ms. So an idle ring costs nothing. Its producer's
 * next message is an ordinary send, which wakes any sleeper. The race between a post and a
 * close is settled by one word:
 *
 *	producer				whoever closes the ring
 *	write the record
 *	if (cmpxchg(&tail, old, new) != old)	last = xchg(&tail, SQSQ_RING_CLOSED)
 *		send it with an ioctl		take in the records up to last
 *
 * Whichever comes first, the record is taken in or sent, and never both.
 */
#ifndef SQSQ_RING_H
#define SQSQ_RING_H

#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "core/wait.h"

/* Where a round's drafts, and the copy of its records, are kept. */
#define SQSQ_RING_SCRATCH_SIZE 16384

/* What the module knows of one ring. It trusts nothing that it reads from @ring. */
struct sqsq_poster {
	/* Constant. */
	struct sqsq_ring *ring;
	struct sqsq_client *client;
	void *scratch;

	/* sqsq_rings.lock. */
	struct list_head link;		/* among the open ones; changed with the queue's lock too */
	u32 head, end;			/* of what is still to be taken in, and of the room */
	u32 records_left;
	unsigned long granted;		/* bytes of the queue's budget */
	unsigned long last_request;	/* to open it, in jiffies */
	kuid_t sender;			/* whoever last opened it */
	struct mem_cgroup *memcg;	/* the sender's, which pays: a reference, or NULL */
	bool broken;			/* it has held a bad record, and never opens again */
};

/* A queue's rings. */
struct sqsq_rings {
	struct mutex lock;		/* held to take records in, and to open or close a ring */
	struct list_head open;
	struct delayed_work close_all;
	/* The queue's lock. */
	unsigned int count;		/* of the open ones; also read without the lock */
	unsigned int closers;		/* while there is one, no ring opens */
	unsigned long awaited_cut;	/* likewise, until this cut has been made */
	unsigned long granted;
	bool refilling;			/* a post is waiting for memory */
};

/* All may sleep. Only sqsq_rings_close() needs the queue's lock. */
void sqsq_rings_init(struct sqsq_queue *q);
void sqsq_rings_take_in(struct sqsq_queue *q);
bool sqsq_rings_close(struct sqsq_queue *q);
void sqsq_rings_close_for_cut(struct sqsq_queue *q);
void sqsq_ring_open(struct sqsq_poster *poster, kuid_t sender);
void sqsq_ring_close(struct sqsq_poster *poster);

#endif
