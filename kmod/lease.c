// SPDX-License-Identifier: GPL-2.0
/* The ways in which a lease ends or changes, short of a delete. */
#include "lease.h"
#include "retention.h"
#include "trace.h"

/* As in SQS, a standard message that has failed this often goes to the back. */
#define FAILURES_BEFORE_BACK 3

static enum sqsq_position position_after_lease(const struct sqsq_queue *q,
					       const struct sqsq_receipt *receipt, u32 reason)
{
	/* Poison stays in front, where the next receive disposes of it. */
	if (receipt->tries >= FAILURES_BEFORE_BACK && receipt->tries < q->max_receives)
		return SQSQ_AT_BACK;
	/* A holder's leases are released newest first. */
	return reason == SQSQ_MSG_HOLDER_CLOSED ? SQSQ_AT_FRONT : SQSQ_BEFORE_FRESH;
}

/* Makes a leased message ready, or frees it if its retention ran out meanwhile. */
void sqsq_lease_end(struct sqsq_queue *q, struct sqsq_message *message, u32 reason)
{
	if (reason == SQSQ_MSG_LEASE_EXPIRED)
		q->counters.leases_expired++;
	else
		q->counters.released++;
	sqsq_receipt_set_reason(message->receipt, reason);
	sqsq_message_make_ready(q, message, position_after_lease(q, message->receipt, reason));
	trace_sqsq_lease_end(q, message);
	sqsq_retention_apply(q, message);
}

bool sqsq_lease_advance(struct sqsq_queue *q)
{
	struct sqsq_deadline *first = sqsq_timeline_first(&q->deadlines);
	struct sqsq_message *message;

	if (!first || !sqsq_timer_is_due(q, first->at, 0))
		return false;
	message = container_of(first, struct sqsq_receipt, deadline)->message;
	if (message->state == SQSQ_LEASED) {
		sqsq_lease_end(q, message, SQSQ_MSG_LEASE_EXPIRED);
	} else {
		sqsq_message_make_ready(q, message, SQSQ_AT_BACK);
		trace_sqsq_delay_end(q, message);
	}
	return true;
}

void sqsq_lease_move_end(struct sqsq_queue *q, struct sqsq_receipt *receipt, ktime_t end)
{
	lockdep_assert_held(&q->lock);
	sqsq_timeline_remove(&q->deadlines, &receipt->deadline);
	sqsq_timeline_add(&q->deadlines, &receipt->deadline, end);
	sqsq_timer_expect(q, end, 0);
	trace_sqsq_extend(q, receipt->message);
}

/* Starts a running lease over, for whoever repeats the receive that took it. */
void sqsq_lease_renew(struct sqsq_queue *q, struct sqsq_receipt *receipt,
		      const struct sqsq_terms *terms)
{
	hlist_del_init(&receipt->in_holder);
	sqsq_lease_set_holder(q, receipt, terms);
	sqsq_lease_move_end(q, receipt, terms->end);
}

/* Leaves no trace of a receipt that records nothing. */
static void drop_blank_receipt(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_receipt *receipt = message->receipt;

	if (receipt->receive_count || receipt->flags || (message->marks & SQSQ_MARK_MOVED))
		return;
	sqsq_table_remove(&q->receipts, &receipt->node);
	sqsq_pool_put(&q->pool, SQSQ_RECEIPT_CLASS, receipt, receipt->cgroup);
	message->receipt = NULL;
}

/*
 * Takes back a delivery whose @record did not reach the receiver. The lock was
 * dropped for the copy, so the message is found again by its handle, and is left
 * alone if it has moved on. Undoing the last first restores the order.
 */
void sqsq_lease_undo(struct sqsq_queue *q, const struct sqsq_record *record)
{
	struct sqsq_receipt *receipt = sqsq_handle_find(q, &record->handle);
	struct sqsq_message *message;
	struct sqsq_group *group;

	/* Whoever repeated the attempt has it now, and a stopped queue must not change. */
	if (q->refusal || (receipt && receipt->attempt && receipt->attempt->repeated))
		return;
	q->counters.received--;
	if (record->receive_count > 1)
		q->counters.redelivered--;
	if (!receipt || receipt->lease != record->handle.opaque[1])
		return;
	message = receipt->message;
	group = message->group;
	if (message->state != SQSQ_LEASED) {
		/* A short lease may be over already. Its end is taken back too. */
		if (message->state != SQSQ_READY || !receipt->tries)
			return;
		if (receipt->flags & SQSQ_MSG_LEASE_EXPIRED)
			q->counters.leases_expired--;
		/* Only a message that is not ready can be put at the front. */
		sqsq_message_park(q, message, SQSQ_DELAYED);
	}
	sqsq_message_make_ready(q, message, SQSQ_AT_FRONT);
	if (!q->fifo && !receipt->came_back)
		group->fresh = message;

	receipt->tries--;
	if (!--receipt->receive_count)
		receipt->first_received_ns = 0;
	sqsq_receipt_set_reason(receipt, record->flags & SQSQ_END_REASONS);
	if (group->place == SQSQ_FIRST_IN_LINE || group->place == SQSQ_SECOND_IN_LINE)
		list_move(&group->in_place, &q->groups.lists[group->place]);
	trace_sqsq_undo(q, message);
	drop_blank_receipt(q, message);
	sqsq_retention_apply(q, message);
}

/* A FIFO group's leases are all among its first SQSQ_BATCH_MAX messages. */
void sqsq_lease_recall_later(struct sqsq_queue *q, struct sqsq_message *earlier)
{
	struct sqsq_group *group = earlier->group;
	struct sqsq_message *message, *next = sqsq_group_after(earlier);
	unsigned long staying = earlier->state == SQSQ_LEASED;

	for (message = sqsq_group_head(group); message != earlier;
	     message = sqsq_group_after(message))
		staying += message->state == SQSQ_LEASED;
	for (message = next; group->count[SQSQ_LEASED] > staying; message = next) {
		next = sqsq_group_after(message);
		if (message->state != SQSQ_LEASED)
			continue;
		message->receipt->tries--;
		message->receipt->recalled = true;
		sqsq_lease_end(q, message, SQSQ_MSG_RELEASED);
	}
}

/*
 * A delivery that an evacuation cuts short is not the message's fault. But the
 * work may have been done, and max_receives 1 promises that it is not done twice.
 */
void sqsq_lease_forgive(struct sqsq_queue *q, struct sqsq_receipt *receipt)
{
	if (receipt->tries && q->max_receives > 1)
		receipt->tries--;
}

/* Ends a step's worth of a closed descriptor's leases, and returns whether that was all. */
bool sqsq_lease_release_some(struct sqsq_queue *q, struct hlist_head *holder, bool forgive)
{
	unsigned int done;

	for (done = 0; done < SQSQ_STEP && !hlist_empty(holder); done++) {
		struct sqsq_receipt *newest;

		newest = hlist_entry(holder->first, struct sqsq_receipt, in_holder);
		if (forgive)
			sqsq_lease_forgive(q, newest);
		sqsq_lease_end(q, newest->message, SQSQ_MSG_HOLDER_CLOSED);
	}
	return hlist_empty(holder);
}
