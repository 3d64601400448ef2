/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Retention
 *
 * Messages expire in the order of their arrival, so one pointer, retention.next,
 * moves along that order. It passes over those that are spared, and each of
 * them is looked at again when its reason ends:
 *
 *	leased				when the lease ends
 *	held, standard			a retry makes it the newest message
 *	in a FIFO group with a hold	one period after the hold ends: the reprieve
 *	in a paused group or queue	likewise
 *
 * So a message that is spared costs no wake-ups, however long it stays. Under SQS's
 * rules dead letters are older than their arrival, and have a timeline of their own.
 */
#ifndef SQSQ_RETENTION_H
#define SQSQ_RETENTION_H

#include "message.h"

void sqsq_retention_apply(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_retention_reprieve(struct sqsq_queue *q, struct sqsq_group *group);
void sqsq_retention_backdate(struct sqsq_queue *q, struct sqsq_origin *origin);
bool sqsq_retention_would_remove(const struct sqsq_queue *q, const struct sqsq_message *message,
				 ktime_t period);
bool sqsq_retention_advance(struct sqsq_queue *q);

#endif
