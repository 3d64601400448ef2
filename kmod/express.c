// SPDX-License-Identifier: GPL-2.0
/* The express lane for batches. Each loop is a function of its own, with all the registers. */
#include "express.h"

unsigned int sqsq_send_run(struct sqsq_queue *q, struct sqsq_window *window, unsigned int max,
			   u64 sent_ns)
{
	return sqsq_express_send(q, window, max, sent_ns);
}

/* Returns the last message that it has added to @reply, or NULL. */
struct sqsq_message *sqsq_take_run(struct sqsq_queue *q, struct sqsq_reply *reply,
				   const struct sqsq_terms *terms, struct sqsq_message *message,
				   unsigned int max)
{
	struct sqsq_piece *piece = reply->last;
	u8 *next = piece->end;
	unsigned int count;

	if (piece->blob)
		return NULL;
	count = sqsq_express_take(q, &next, next + min_t(size_t, reply->room, reply->limit - next),
				  terms, &message, max);
	reply->count += count;
	reply->room -= next - piece->end;
	piece->end = next;
	return count ? message : NULL;
}

unsigned int sqsq_delete_run(struct sqsq_queue *q, struct sqsq_lease_op *op, unsigned int max)
{
	return sqsq_express_delete(q, op, max);
}
