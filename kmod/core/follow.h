/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Following a queue
 *
 * A save or a large dump records its queues as they were at one instant, called a cut,
 * without stopping any of them. To make a cut, it only increments a global number. The
 * next task that takes a queue's lock sees the new number, and marks the cut in that queue
 * before it does anything else. So if one call returned before another began, no cut
 * includes the second without the first, even if they were on different queues.
 *
 * Messages are listed in the order of their arrival, so one time, the horizon, tells which
 * of them a cut includes. The follower is told only of changes to those messages. A send
 * reports nothing, and neither does the delete of a message that came after the last cut.
 *
 * Most groups can be rebuilt from their messages alone. The others are called notable:
 * such a group is paused, misses a message, has a replayed or overtaken one, or has had
 * its retention restarted. Code that may cause one of these sets the flag. From then on
 * the group is reported whenever it is refiled, until none of them applies any more.
 */
#ifndef SQSQ_FOLLOW_H
#define SQSQ_FOLLOW_H

#include "core/message.h"

struct sqsq_journal;

/* Each is called with the queue's lock. Only the last may drop it. */
struct sqsq_follower {
	void (*cut)(struct sqsq_queue *q);
	void (*change)(struct sqsq_queue *q, struct sqsq_message *message);
	void (*gap)(struct sqsq_queue *q, struct sqsq_group *group, struct sqsq_message *next);
	void (*poison)(struct sqsq_queue *q, struct sqsq_message *message);
	void (*leave)(struct sqsq_queue *q, struct sqsq_message *message);
	void (*group)(struct sqsq_queue *q, struct sqsq_group *group);
	void (*prepare_purge)(struct sqsq_queue *q);
};

/* Under the lock of the queue. */
struct sqsq_follow {
	unsigned long cut;		/* the last cut that the queue has seen */
	ktime_t horizon;		/* KTIME_MIN if no message is followed */
	const struct sqsq_follower *follower;	/* or NULL */
	struct sqsq_journal *journals[2];	/* the follower's own */
	bool saved;			/* it is on disk; also read without the lock */
};

/* It rises once for each save or large dump, under the lock of the first registry. */
extern unsigned long sqsq_cuts;

void sqsq_follow_cut(struct sqsq_queue *q, unsigned long cut);
void sqsq_follow_set_horizon(struct sqsq_queue *q, ktime_t horizon);
void sqsq_follow_group(struct sqsq_queue *q, struct sqsq_group *group);
void sqsq_follow_gap(struct sqsq_queue *q, struct sqsq_group *group, struct sqsq_message *next);
void sqsq_follow_prepare_purge(struct sqsq_queue *q);

static inline unsigned long sqsq_last_cut(void)
{
	return READ_ONCE(sqsq_cuts);
}

#endif
