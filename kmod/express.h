/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: The express lane
 *
 * Most messages are small, are received once, and are deleted in time. For a run
 * of such messages in one group, these loops do what sqsq_enqueue(), take() and
 * delete() would, from the same parts, but settle the group's and the queue's
 * accounts once for the run.
 *
 * They decide nothing and never fail. At the first thing out of the ordinary,
 * even an empty pool or an enabled tracepoint, they stop and say how far they
 * got, and the general function deals with the next message.
 *
 * They are inline so that there can be two copies: express.c has the loops, and
 * in single.c, where @max is 1, the compiler leaves them out.
 */
#ifndef SQSQ_EXPRESS_H
#define SQSQ_EXPRESS_H

#include "enqueue.h"
#include "reply.h"

/* Send records in kernel memory, with 8 readable bytes after them. */
struct sqsq_window {
	const u8 *next, *end;
};

unsigned int sqsq_send_run(struct sqsq_queue *q, struct sqsq_window *window, unsigned int max,
			   u64 sent_ns);
struct sqsq_message *sqsq_take_run(struct sqsq_queue *q, struct sqsq_reply *reply,
				   const struct sqsq_terms *terms, struct sqsq_message *message,
				   unsigned int max);
unsigned int sqsq_delete_run(struct sqsq_queue *q, struct sqsq_lease_op *op, unsigned int max);

/* No group, dedup id, flag or delay: all that follows the two lengths is zero. */
static __always_inline bool sqsq_is_bare(const struct sqsq_send_record *record)
{
	return !(sqsq_load_word((const u8 *)record + offsetof(typeof(*record), group_len)) |
		 record->delay_ns);
}

/* Queues up to @max records of the window, and returns how many. */
static __always_inline unsigned int sqsq_express_send(struct sqsq_queue *q,
						      struct sqsq_window *window, unsigned int max,
						      u64 sent_ns)
{
	unsigned long len_max = min_t(u64, q->settings.max_message, SQSQ_PACKED_MAX);
	unsigned long used_max = min_t(u64, q->settings.max_bytes, q->budget.covered);
	struct sqsq_draft draft = { .sent_ns = sent_ns, .sender = current_euid() };
	unsigned long old_used = q->budget.used;
	struct list_head *old_last = q->messages.prev;
	struct sqsq_group *group = q->groups.shared;
	u32 cgroup = sqsq_current_cgroup();
	const u8 *next = window->next, *end = window->end;
	struct sqsq_message *first;
	unsigned int left = max;

	lockdep_assert_held(&q->lock);
	if (q->fifo || q->refusal || q->settings.delay_ns || trace_sqsq_send_enabled())
		return 0;

	for (; left && next + sizeof(struct sqsq_send_record) <= end; left--) {
		const struct sqsq_send_record *record = (const void *)next;
		u64 len = (u64)record->attributes_len + record->body_len;
		struct sqsq_message *message;
		unsigned long words, class, used;
		const u8 *after;

		if (unlikely(!sqsq_is_bare(record) || len > len_max))
			break;
		after = next + ALIGN(sizeof(*record) + (size_t)len, 8);
		draft.attributes = (const u8 *)(record + 1);
		draft.attributes_len = record->attributes_len;
		draft.body_len = record->body_len;
		words = sqsq_draft_words(&draft);
		class = sqsq_words_class(words);
		used = q->budget.used + sqsq_class_cost(class);
		if (unlikely(after > end || used > used_max ||
			     !sqsq_pool_has(&q->pool, class, cgroup)))
			break;

		message = sqsq_pool_unlink(&q->pool, class);
		q->budget.used = used;
		q->counters.sent_bytes += len;
		sqsq_message_init(message, words, cgroup, ++q->last_sequence);
		sqsq_message_enlist(q, group, message, SQSQ_READY, &group->messages);
		sqsq_draft_fill(&draft, message);
		next = after;
	}
	if (left == max)
		return 0;
	window->next = next;
	q->pool.bytes -= q->budget.used - old_used - (max - left) * SQSQ_RECEIPT_COST;
	q->counters.sent += max - left;
	first = list_entry(old_last->next, struct sqsq_message, in_queue);
	sqsq_group_note_arrivals(q, group, first, SQSQ_READY, max - left);
	return max - left;
}

static __always_inline bool sqsq_is_untouched(const struct sqsq_message *message)
{
	return likely(!message->receipt) && likely(message->state == SQSQ_READY && !message->marks);
}

static __always_inline bool sqsq_may_take_run(struct sqsq_queue *q, const struct sqsq_terms *terms,
					      const struct sqsq_message *first)
{
	const struct sqsq_group *group = first->group;

	if (unlikely(q->fifo ? first->sequence < group->overtaken_below : first != group->fresh))
		return false;
	return likely(sqsq_timeline_can_append(&q->deadlines, terms->end)) &&
	       likely(current_user_ns() == &init_user_ns) && !trace_sqsq_receive_enabled();
}

static __always_inline void sqsq_lease_untouched(struct sqsq_queue *q, struct sqsq_message *message,
						 const struct sqsq_terms *terms, u32 cgroup)
{
	struct sqsq_receipt *receipt = sqsq_pool_unlink(&q->pool, SQSQ_RECEIPT_CLASS);

	message->state = SQSQ_LEASED;
	sqsq_receipt_init(receipt, message, cgroup, ++q->last_lease, terms->now_ns, 1);
	sqsq_table_link(&q->receipts, &receipt->node, sqsq_sequence_hash(q, message->sequence));
	sqsq_timeline_append(&q->deadlines, &receipt->deadline, terms->end);
	sqsq_lease_set_holder(q, receipt, terms);
}

/* Returns the record's size. */
static __always_inline size_t sqsq_describe_first_delivery(const struct sqsq_queue *q,
							   const struct sqsq_message *message,
							   struct sqsq_record *record)
{
	const struct sqsq_receipt *receipt = message->receipt;
	const struct sqsq_group *group = message->group;
	unsigned long words = message->words;
	size_t size = sqsq_record_inline_size(group, words);
	u64 sequence = message->sequence;

	record->handle = sqsq_handle_make(q, sequence, receipt->lease);
	sqsq_record_set_history(record, sequence, &(struct sqsq_history){
		.id = { q->info.id, sequence },
		.first_received_ns = receipt->first_received_ns,
		.receive_count = 1,
		.sender_uid = __kuid_val(message->sender),
	});
	sqsq_record_set_contents(record, size, group, message, words, SQSQ_LEASED);
	return size;
}

/*
 * Leases up to @max messages, starting with *@position, which is its group's
 * next. Their records go to *@to, which advances, as far as @limit. Returns how
 * many, and the last of them in *@position. The caller updates the group.
 */
static __always_inline unsigned int sqsq_express_take(struct sqsq_queue *q, u8 **to,
						      const u8 *limit,
						      const struct sqsq_terms *terms,
						      struct sqsq_message **position,
						      unsigned int max)
{
	struct sqsq_message *message = *position;
	struct sqsq_group *group = message->group;
	u32 cgroup = sqsq_current_cgroup();
	unsigned int count = 0, i;
	long room = limit - *to, bare_size = sqsq_record_inline_size(group, 0);
	u8 *next = *to;

	lockdep_assert_held(&q->lock);
	if (unlikely(!sqsq_may_take_run(q, terms, message)))
		return 0;

	/* Two passes, because one would not fit in the registers. */
	do {
		room -= bare_size + 8 * message->words;
		if (unlikely(!sqsq_is_untouched(message) || room < 0 ||
			     !sqsq_pool_has(&q->pool, SQSQ_RECEIPT_CLASS, cgroup)))
			break;
		sqsq_lease_untouched(q, message, terms, cgroup);
		message = list_next_entry(message, in_group);
	} while (likely(++count < max && !list_entry_is_head(message, &group->messages, in_group)));
	if (unlikely(!count))
		return 0;

	message = *position;
	for (i = count;; message = list_next_entry(message, in_group)) {
		next += sqsq_describe_first_delivery(q, message, (struct sqsq_record *)next);
		if (!--i)
			break;
	}

	*to = next;
	*position = message;
	q->pool.bytes -= count * SQSQ_RECEIPT_SIZE;
	if (!q->fifo) {
		group->next = sqsq_group_after(message);
		group->fresh = group->next;
	}
	sqsq_count_leases(q, group, count);
	sqsq_table_note_linked(&q->receipts, &q->pool, count);
	return count;
}

/* Deletes for up to @max entries from @op on, and returns how many. */
static __always_inline unsigned int sqsq_express_delete(struct sqsq_queue *q,
							struct sqsq_lease_op *op, unsigned int max)
{
	struct sqsq_group *group = NULL;
	unsigned int count = 0, steps = 0;
	bool fifo = q->fifo;

	lockdep_assert_held(&q->lock);
	if (q->walk_count || trace_sqsq_delete_enabled())
		return 0;

	do {
		struct sqsq_table_node **link;
		struct sqsq_message *message;
		struct sqsq_receipt *receipt;
		unsigned long class;

		if (unlikely(op->visibility_ns || op->status || op->reserved ||
			     !sqsq_handle_is_valid(q, &op->handle)))
			break;
		receipt = sqsq_receipt_find(q, &op->handle, &link);
		if (unlikely(!receipt))
			break;
		message = receipt->message;
		if (unlikely(!sqsq_handle_is_current(receipt, &op->handle) || message->marks ||
			     receipt->attempt || receipt->deadline.place != SQSQ_IN_LIST))
			break;
		if (message->group != group) {
			if (group)
				break;
			group = message->group;
		}

		*link = receipt->node.next;
		sqsq_unlink(&receipt->deadline.in_list);
		hlist_del_init(&receipt->in_holder);
		if (fifo)
			sqsq_group_note_delete(group, message);
		sqsq_message_delist(q, group, message, fifo);
		class = sqsq_message_class(message);
		steps += class;
		op->status = SQSQ_DONE;
		sqsq_pool_link(&q->pool, SQSQ_RECEIPT_CLASS, receipt, receipt->cgroup);
		sqsq_pool_link(&q->pool, class, message, message->cgroup);
		op++;
	} while (++count < max);
	if (!count)
		return 0;

	q->counters.deleted += count;
	q->budget.used -= steps * SQSQ_POOL_STEP + count * SQSQ_RECEIPT_COST;
	sqsq_pool_note_linked(&q->pool, steps * SQSQ_POOL_STEP + count * SQSQ_RECEIPT_SIZE);
	sqsq_table_note_unlinked(&q->receipts, count);
	sqsq_count_ended_leases(q, group, count);
	sqsq_group_note_departures(q, group);
	return count;
}

#endif
