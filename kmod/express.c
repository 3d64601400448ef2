// SPDX-License-Identifier: GPL-2.0
/* The express lane for batches. Each loop is a function of its own, with all the registers. */
#include "express.h"

unsigned int sqsq_send_run(struct sqsq_queue *q, struct sqsq_window *window, unsigned int max,
			   u64 sent_ns)
{
	return sqsq_express_send(q, window, max, sent_ns, false);
}

/* Leases a run from @message on, as far as there is @room for the records. */
static __always_inline unsigned int lease_run(struct sqsq_queue *q, const struct sqsq_terms *terms,
					      struct sqsq_message *message, unsigned int max,
					      long room)
{
	const struct list_head *end = &message->group->messages;
	u32 cgroup = sqsq_current_cgroup();
	unsigned int count = 0;

	do {
		room -= sqsq_record_inline_size(NULL, message->words);
		if (unlikely(!sqsq_is_untouched(message) || room < 0 ||
			     !sqsq_pool_has(&q->pool, SQSQ_RECEIPT_CLASS, cgroup)))
			break;
		sqsq_lease_untouched(q, message, terms, cgroup);
		message = list_next_entry(message, in_group);
	} while (likely(++count < max && &message->in_group != end));
	return count;
}

/*
 * For a queue without groups, given sqsq_may_express_take(): adds up to @max
 * messages to @reply, starting with the next. Returns the last of them, or NULL.
 */
struct sqsq_message *sqsq_take_run(struct sqsq_queue *q, struct sqsq_reply *reply,
				   const struct sqsq_terms *terms, struct sqsq_message *message,
				   unsigned int max)
{
	u8 *start = reply->last->end, *next = start;
	unsigned int count, left;

	lockdep_assert_held(&q->lock);
	if (unlikely(message != message->group->fresh))
		return NULL;
	/* Two passes, because one would not fit in the registers. */
	count = lease_run(q, terms, message, max, sqsq_reply_space(reply));
	if (unlikely(!count))
		return NULL;
	for (left = count;; message = list_next_entry(message, in_group)) {
		unsigned long words = message->words;
		size_t size = sqsq_record_inline_size(NULL, words);

		sqsq_describe_first_delivery(q, message, (void *)next, size, words, false);
		next += size;
		if (!--left)
			break;
	}
	sqsq_reply_note_added(reply, count, next - start);
	sqsq_note_untouched_leases(q, message, count, false);
	return message;
}

static noinline unsigned int delete_from_groups(struct sqsq_queue *q, struct sqsq_lease_op *first,
						unsigned int max)
{
	struct sqsq_lease_op *op = first, *end = first + max;

	while (sqsq_express_delete(q, op, 1, true) && ++op < end)
		;
	return op - first;
}

/* Deletes for up to @max entries from @op on, and returns how many. */
unsigned int sqsq_delete_run(struct sqsq_queue *q, struct sqsq_lease_op *op, unsigned int max)
{
	if (unlikely(!sqsq_may_express_delete(q)))
		return 0;
	if (!q->groups.alone)
		return delete_from_groups(q, op, max);
	return sqsq_express_delete(q, op, max, false);
}
