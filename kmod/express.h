/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: The express lane
 *
 * Most messages are received once and are deleted in time. For those, these
 * functions do what sqsq_enqueue(), take() and delete() would, from the same
 * parts. On a queue without groups they also settle its accounts once for a whole
 * run of messages.
 *
 * They decide nothing and never fail. At the first thing out of the ordinary,
 * even an empty pool or an enabled tracepoint, they stop and say how far they
 * got, and the general function deals with the next message.
 *
 * They are inline so that there can be two copies: express.c has the loops, and
 * in send_one.c and receive_one.c the compiler leaves them out.
 */
#ifndef SQSQ_EXPRESS_H
#define SQSQ_EXPRESS_H

#include "contents.h"
#include "enqueue.h"
#include "lease.h"
#include "reply.h"
#include "trace.h"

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

/*
 * Queues up to @max records of the window, and returns how many. With @only_bodies
 * it stops at attributes or an empty body, and has less to compute for the rest.
 */
static __always_inline unsigned int sqsq_express_send(struct sqsq_queue *q,
						      struct sqsq_window *window, unsigned int max,
						      u64 sent_ns, bool only_bodies)
{
	unsigned long len_max = min_t(u64, q->settings.max_message, SQSQ_PACKED_MAX);
	unsigned long used_max = min_t(u64, q->settings.max_bytes, q->budget.covered);
	struct sqsq_contents contents = { .sent_ns = sent_ns, .sender = current_euid() };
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
		u64 len = sqsq_send_record_len(record);
		struct sqsq_message *message;
		unsigned long words, class, used;
		const u8 *after;

		if (unlikely(!sqsq_is_bare(record) || len > len_max))
			break;
		if (only_bodies && unlikely(record->attributes_len || !record->body_len))
			break;
		after = next + ALIGN(sizeof(*record) + (size_t)len, 8);
		contents.attributes = (const u8 *)(record + 1);
		contents.attributes_len = only_bodies ? 0 : record->attributes_len;
		contents.body_len = record->body_len;
		words = sqsq_contents_words(&contents);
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
		sqsq_contents_store(&contents, message);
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

/* The answer holds for as long as the lock is held. */
static __always_inline bool sqsq_may_express_take(struct sqsq_queue *q,
						  const struct sqsq_terms *terms)
{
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

/* Writes a record of @size, which takes that many @words of the message's fields. */
static __always_inline void sqsq_describe_first_delivery(const struct sqsq_queue *q,
							 const struct sqsq_message *message,
							 struct sqsq_record *record, size_t size,
							 unsigned long words, bool has_groups)
{
	const struct sqsq_receipt *receipt = message->receipt;
	u64 sequence = message->sequence;

	record->handle = sqsq_handle_make(q, sequence, receipt->lease);
	sqsq_record_set_history(record, sequence, &(struct sqsq_history){
		.id = { q->info.id, sequence },
		.first_received_ns = receipt->first_received_ns,
		.flags = q->max_receives == 1 ? SQSQ_MSG_LAST_DELIVERY : 0,
		.receive_count = 1,
		.sender_uid = __kuid_val(message->sender),
	});
	sqsq_record_set_contents(record, size, has_groups ? message->group : NULL, message, words,
				 SQSQ_LEASED);
}

/* After sqsq_lease_untouched() of @count messages in a row, up to @last. */
static __always_inline void sqsq_note_untouched_leases(struct sqsq_queue *q,
						       struct sqsq_message *last,
						       unsigned int count, bool fifo)
{
	struct sqsq_group *group = last->group;

	q->pool.bytes -= count * SQSQ_RECEIPT_SIZE;
	if (!fifo) {
		group->next = sqsq_group_after(last);
		group->fresh = group->next;
	}
	sqsq_count_leases(q, group, count);
	sqsq_table_note_linked(&q->receipts, &q->pool, count);
}

/* For a message that is ready, is its group's next, and has no receipt. */
static __always_inline bool sqsq_may_lease_untouched(const struct sqsq_queue *q,
						     const struct sqsq_message *message, u32 cgroup,
						     bool fifo)
{
	const struct sqsq_group *group = message->group;

	if (unlikely(fifo ? message->sequence < group->overtaken_below : message != group->fresh))
		return false;
	return sqsq_pool_has(&q->pool, SQSQ_RECEIPT_CLASS, cgroup);
}

/*
 * Leases the message that is its group's next, given sqsq_may_express_take(), and
 * writes its record if that has @room. Returns the record's size, or zero. The
 * caller updates the group.
 */
static __always_inline size_t sqsq_express_take(struct sqsq_queue *q,
						const struct sqsq_terms *terms,
						struct sqsq_message *message,
						struct sqsq_record *record, size_t room,
						bool has_groups)
{
	unsigned long words = message->words;
	size_t size = sqsq_record_inline_size(has_groups ? message->group : NULL, words);
	u32 cgroup = sqsq_current_cgroup();
	bool fifo = has_groups && q->fifo;

	lockdep_assert_held(&q->lock);
	if (unlikely(!sqsq_is_untouched(message) || size > room ||
		     !sqsq_may_lease_untouched(q, message, cgroup, fifo)))
		return 0;
	sqsq_lease_untouched(q, message, terms, cgroup);
	sqsq_describe_first_delivery(q, message, record, size, words, has_groups);
	sqsq_note_untouched_leases(q, message, 1, fifo);
	return size;
}

/* Returns false, having done nothing, if the message has any other mark. */
static __always_inline bool sqsq_discard_if_only_large(struct sqsq_queue *q,
						       struct sqsq_message *message)
{
	struct sqsq_blob *blob;

	if (message->marks != SQSQ_MARK_LARGE)
		return false;
	blob = *sqsq_message_blob(message);
	q->budget.used -= blob->cost;
	sqsq_queue_discard_blob(q, blob);
	return true;
}

static __always_inline bool sqsq_may_express_delete(const struct sqsq_queue *q)
{
	return likely(!q->walk_count) && !trace_sqsq_delete_enabled();
}

/*
 * Deletes for up to @max entries from @op on, given sqsq_may_express_delete(), and
 * returns how many. If the queue @has_groups, @max must be 1.
 */
static __always_inline unsigned int sqsq_express_delete(struct sqsq_queue *q,
							struct sqsq_lease_op *op, unsigned int max,
							bool has_groups)
{
	struct sqsq_group *group = q->groups.shared;
	unsigned int count = 0, steps = 0;
	bool fifo = has_groups && q->fifo;

	lockdep_assert_held(&q->lock);
	do {
		struct sqsq_table_node **link;
		struct sqsq_message *message;
		struct sqsq_receipt *receipt;
		unsigned long class;

		if (unlikely(op->visibility_ns || op->status || op->flags || op->reserved ||
			     !sqsq_handle_is_valid(q, &op->handle)))
			break;
		receipt = sqsq_receipt_find(q, &op->handle, &link);
		if (unlikely(!receipt))
			break;
		message = receipt->message;
		if (unlikely(!sqsq_handle_is_current(receipt, &op->handle) ||
			     (fifo && receipt->attempt) || receipt->deadline.place != SQSQ_IN_LIST))
			break;
		if (unlikely(message->marks) && !sqsq_discard_if_only_large(q, message))
			break;
		if (has_groups)
			group = message->group;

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
	if (unlikely(!count))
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
