/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Delays
 *
 * On a standard queue each message may have its own delay, which waits on the
 * timeline like a lease. A FIFO queue has one delay for all, and a change to it
 * re-times them, so there the delayed messages are simply the newest, and one
 * pointer into the arrival order marks where they start.
 */
#ifndef SQSQ_DELAY_H
#define SQSQ_DELAY_H

#include "types.h"

void sqsq_delay_start(struct sqsq_queue *q, struct sqsq_message *message, u64 delay_ns);
bool sqsq_delay_advance(struct sqsq_queue *q);

#endif
