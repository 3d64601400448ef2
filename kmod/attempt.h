/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Attempts
 *
 * A client that lost the answer to a FIFO receive can repeat it under the same
 * attempt id, rather than leave its groups locked until the leases end. That
 * holds only while all of those leases are untouched, so an attempt goes with
 * the first of them to change, and needs no timer.
 */
#ifndef SQSQ_ATTEMPT_H
#define SQSQ_ATTEMPT_H

#include "types.h"

struct sqsq_attempt *sqsq_attempt_find(struct sqsq_queue *q, struct sqsq_fingerprint id,
				       unsigned int max);
struct sqsq_attempt *sqsq_attempt_create(struct sqsq_queue *q, struct sqsq_fingerprint id);
void sqsq_attempt_add(struct sqsq_attempt *attempt, struct sqsq_receipt *receipt);
void sqsq_attempt_forget(struct sqsq_queue *q, struct sqsq_attempt *attempt);

/* For a lease that ends or changes. */
static inline void sqsq_attempt_spoil(struct sqsq_queue *q, struct sqsq_receipt *receipt)
{
	if (unlikely(receipt->attempt))
		sqsq_attempt_forget(q, receipt->attempt);
}

#endif
