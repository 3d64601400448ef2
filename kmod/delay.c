// SPDX-License-Identifier: GPL-2.0
/* Starting delays, and ending those of a FIFO queue. */
#include "delay.h"
#include "message.h"
#include "trace.h"

/* For a message just linked in as delayed. On a standard queue it has a receipt. */
void sqsq_delay_start(struct sqsq_queue *q, struct sqsq_message *message, u64 delay_ns)
{
	if (!q->fifo)
		sqsq_timeline_add(&q->deadlines, &message->receipt->deadline, q->now + delay_ns);
	else if (!q->delay.next)
		q->delay.next = message;
	sqsq_timer_expect(q, q->now + delay_ns, 0);
}

/* After the delay was raised: takes in one more of the messages that it now covers. */
static bool retime_one(struct sqsq_queue *q)
{
	struct list_head *before = q->delay.next ? q->delay.next->in_queue.prev : q->messages.prev;
	struct sqsq_message *message = list_entry(before, struct sqsq_message, in_queue);

	/* Signed, as a restored message may have arrived before the boot. */
	if (before == &q->messages || message->arrived + (s64)q->settings.delay_ns <= q->now) {
		q->delay.retiming = false;
		return false;
	}
	/* One with a receipt has been received, or was moved here. */
	if (message->state == SQSQ_READY && !message->receipt)
		sqsq_message_park(q, message, SQSQ_DELAYED);
	q->delay.next = message;
	return true;
}

bool sqsq_delay_advance(struct sqsq_queue *q)
{
	struct sqsq_message *message;

	if (unlikely(q->delay.retiming) && retime_one(q))
		return true;
	message = q->delay.next;
	if (!message)
		return false;
	if (message->state == SQSQ_DELAYED) {
		if (!sqsq_timer_is_due(q, message->arrived + q->settings.delay_ns, 0))
			return false;
		sqsq_message_make_ready(q, message, SQSQ_AT_BACK);
		trace_sqsq_delay_end(q, message);
	}
	q->delay.next = sqsq_queue_after(q, message);
	return true;
}
