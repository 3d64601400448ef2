/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Poison
 *
 * A message is found to be poison under its own queue's lock, but a move needs
 * the dlq's lock too, and may need memory. So the message first becomes LEAVING:
 * it keeps its place, which keeps its FIFO group waiting, and cannot be
 * delivered. The same call then takes both locks and moves it in one step, or,
 * if the dlq has gone by then, holds it where it is. At no point is it in two
 * queues or in none.
 *
 * A caller whose cgroup has no memory to spare leaves the move to the queue's
 * worker, so that a reject never fails.
 */
#ifndef SQSQ_POISON_H
#define SQSQ_POISON_H

#include "types.h"

/* For a message that has a receipt. Each is followed by sqsq_poison_move_now(). */
void sqsq_poison_apply(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_poison_reject(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_poison_send_away(struct sqsq_queue *q, struct sqsq_message *message);

/* These drop and retake the lock. */
void sqsq_poison_move_now(struct sqsq_queue *q);
void sqsq_poison_finish_moves(struct sqsq_queue *q);

/* It may die at any moment after this, as only its own lock holds that off. */
static inline struct sqsq_queue *sqsq_live_dlq(const struct sqsq_queue *q)
{
	return q->dlq && !READ_ONCE(q->dlq->dead) ? q->dlq : NULL;
}

#endif
