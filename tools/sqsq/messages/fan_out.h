/* SPDX-License-Identifier: GPL-2.0 */
/* Sending the same messages to several queues, so that each message reaches all of them or none. */
#ifndef FAN_OUT_H
#define FAN_OUT_H

#include "queue_list.h"

struct fan_out {
	struct queue_list targets;
	unsigned int fifo_targets;	/* a bit for each */
	/* For each target, and each message of the batch. A refusal is in every target's row. */
	struct sqsq_send_result results[QUEUE_LIST_MAX][SQSQ_BATCH_MAX];
	const char *refuser;	/* the queue that refused last, or the whole list if unknown */
};

/* Opens the targets for writing, with the further @flags of sqsq_open(), or exits. */
void open_targets(struct fan_out *fan_out, unsigned int flags);
/*
 * Sends the messages from @first up to @end, and waits up to @wait_ns for room. With several
 * targets it stops at the first message that one of them refuses.
 */
void send_to_targets(struct fan_out *fan_out, const struct sqsq_outgoing *messages,
		     unsigned int first, unsigned int end, uint64_t wait_ns);

#endif
