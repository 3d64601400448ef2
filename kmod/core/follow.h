/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Following a queue
 *
 * A save, like a large dump, has its queues as they were at one instant, a cut, and
 * stops none. A cut only raises a number. Whoever next takes a queue's lock sees that,
 * and marks the cut in that queue before anything else. So if one call returned before
 * another began, no cut has the second without the first, whatever their queues.
 *
 * Messages are in the order of their arrival, so a time tells which of them a cut has:
 * the horizon. Only changes to those are reported. A send reports nothing, and neither
 * does the delete of a message that came after the last cut.
 *
 * Most groups are described by their messages. One that is not is notable: it is paused,
 * misses a message, has an overtaken one, or has had its retention restarted. Whoever
 * may have made it so sets the flag, and each refiling reports it and clears the flag
 * once it is no longer true.
 */
#ifndef SQSQ_FOLLOW_H
#define SQSQ_FOLLOW_H

#include "core/message.h"

struct sqsq_journal;

/* Each is called with the queue's lock. Only the last may drop it. */
struct sqsq_follower {
	void (*cut)(struct sqsq_queue *q);
	void (*change)(struct sqsq_queue *q, struct sqsq_message *message);
	void (*gap)(struct sqsq_queue *q, struct sqsq_message *message);
	void (*leave)(struct sqsq_queue *q, struct sqsq_message *message);
	void (*group)(struct sqsq_queue *q, struct sqsq_group *group);
	void (*prepare_purge)(struct sqsq_queue *q);
};

/* Under the lock of the queue. */
struct sqsq_follow {
	unsigned long cut;		/* the last that the queue has seen */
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
void sqsq_follow_loss(struct sqsq_queue *q, struct sqsq_group *group, struct sqsq_message *next);
void sqsq_follow_prepare_purge(struct sqsq_queue *q);

static inline unsigned long sqsq_last_cut(void)
{
	return READ_ONCE(sqsq_cuts);
}

#endif
