// SPDX-License-Identifier: GPL-2.0
/* Changes of a message's state, and its ways in and out of a queue. */
#include "attempt.h"
#include "lease.h"
#include "retention.h"
#include "walk.h"

/* Undoes all that goes with the message's present state. */
static __always_inline void leave_state(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_receipt *receipt = message->receipt;
	struct sqsq_group *group = message->group;

	if (likely(message->state == SQSQ_LEASED)) {
		sqsq_count_ended_leases(q, group, 1);
		sqsq_timeline_remove(&q->deadlines, &receipt->deadline);
		hlist_del_init(&receipt->in_holder);
		sqsq_attempt_spoil(q, receipt);
		return;
	}
	sqsq_count_out(q, group, message->state, 1);
	if (message->state == SQSQ_DELAYED && receipt)
		sqsq_timeline_remove(&q->deadlines, &receipt->deadline);
	else if (message->state == SQSQ_LEAVING)
		sqsq_timeline_remove(&q->leaving, &receipt->deadline);
	else if (message->state == SQSQ_HELD && q->fifo && !group->count[SQSQ_HELD])
		sqsq_retention_reprieve(q, group);
}

static void enter_state(struct sqsq_queue *q, struct sqsq_message *message, unsigned int state)
{
	message->state = state;
	sqsq_count_in(q, message->group, state, 1);
	sqsq_group_update(q, message->group);
}

static void sweep_step_over(struct sqsq_queue *q, struct sqsq_message *message)
{
	if (q->retention.sweep == message)
		q->retention.sweep = sqsq_group_after(message);
}

static void move_in_tenant(struct sqsq_queue *q, struct sqsq_message *message,
			   struct list_head *before)
{
	if (message->in_group.next == before)
		return;
	sqsq_walks_step_over(q, message, SQSQ_GROUP_ORDER);
	sweep_step_over(q, message);
	list_move_tail(&message->in_group, before);
}

/* For a message that is not ready. */
void sqsq_message_make_ready(struct sqsq_queue *q, struct sqsq_message *message,
			     enum sqsq_position position)
{
	struct sqsq_group *group = message->group;

	lockdep_assert_held(&q->lock);
	leave_state(q, message);
	if (q->fifo) {
		/* Its place never changed. */
	} else if (position == SQSQ_AT_BACK) {
		move_in_tenant(q, message, &group->messages);
		sqsq_tenant_note_back(group, message);
	} else if (position == SQSQ_AT_FRONT || group->next == group->fresh) {
		move_in_tenant(q, message, sqsq_tenant_boundary(group));
		group->next = message;
	} else {
		move_in_tenant(q, message,
			       group->fresh ? &group->fresh->in_group : &group->messages);
	}
	enter_state(q, message, SQSQ_READY);
}

/* Takes a message in any state out of circulation, into @state. */
void sqsq_message_park(struct sqsq_queue *q, struct sqsq_message *message, unsigned int state)
{
	struct sqsq_group *group = message->group;

	lockdep_assert_held(&q->lock);
	if (!q->fifo && message->state == SQSQ_READY) {
		sqsq_group_step_over(group, message);
		move_in_tenant(q, message, sqsq_tenant_boundary(group));
	}
	leave_state(q, message);
	enter_state(q, message, state);
}

/* Makes a standard message the queue's newest, so that its retention starts again. */
void sqsq_message_rejoin(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_origin *origin = sqsq_message_origin(message);

	sqsq_walks_step_over(q, message, SQSQ_ARRIVAL_ORDER);
	sqsq_leave_arrival_order(q, message);
	sqsq_join_arrival_order(q, message);
	sqsq_start_retention(q, message);
	if (origin) {
		sqsq_timeline_remove(&q->retention.origins, &origin->sent);
		origin->sent.at = q->now;
	}
}

/* For a message that is about to leave without having been deleted. */
void sqsq_message_note_gap(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_message *next = sqsq_group_after(message);
	struct sqsq_group *group = message->group;

	if (!q->fifo)
		return;
	if (group->missing != U32_MAX)
		group->missing++;
	if (next)
		next->marks |= SQSQ_MARK_AFTER_GAP;
	else
		group->gap = true;
}

static __always_inline void unlink(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_origin *origin = sqsq_message_origin(message);
	unsigned long cost = sqsq_message_cost(message);
	struct sqsq_group *group = message->group;

	lockdep_assert_held(&q->lock);
	leave_state(q, message);
	sqsq_walks_step_over(q, message, SQSQ_ARRIVAL_ORDER | SQSQ_GROUP_ORDER);
	sweep_step_over(q, message);
	sqsq_message_delist(q, group, message, true);
	if (message->receipt)
		sqsq_table_remove(&q->receipts, &message->receipt->node);

	q->budget.used -= cost;
	if (origin) {
		sqsq_timeline_remove(&q->retention.origins, &origin->sent);
		if (origin->payer)
			sqsq_budget_add_sponsored(&q->budget, origin->payer, -cost);
	}
	sqsq_group_note_departures(q, group);
}

/* The first half of a move, for which the caller holds both queues' locks. */
void sqsq_message_move_out(struct sqsq_queue *q, struct sqsq_message *message)
{
	unlink(q, message);
}

/* The second half, for a message that has a receipt. It arrives ready. */
void sqsq_message_move_in(struct sqsq_queue *q, struct sqsq_group *group,
			  struct sqsq_message *message, struct list_head *before)
{
	struct sqsq_origin *origin = sqsq_message_origin(message);
	unsigned long cost = sqsq_message_cost(message);

	lockdep_assert_held(&q->lock);
	q->budget.used += cost;
	if (origin && origin->payer)
		sqsq_budget_add_sponsored(&q->budget, origin->payer, cost);
	message->receipt->lease = 0;
	message->receipt->recalled = false;
	message->receipt->tries = 0;
	sqsq_receipt_index(q, message);
	sqsq_message_link(q, group, message, SQSQ_READY, before);
}

/* For a message that is in no queue at present. */
void sqsq_message_drop_origin(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_origin *origin = sqsq_message_origin(message);

	if (!origin)
		return;
	if (origin->payer)
		sqsq_account_put(origin->payer);
	sqsq_pool_put(&q->pool, SQSQ_ORIGIN_CLASS, origin, origin->cgroup);
	message->marks &= ~SQSQ_MARK_MOVED;
}

/* Frees a message in any state, and its group if that leaves it unwanted. */
void sqsq_message_remove(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_receipt *receipt = message->receipt;

	unlink(q, message);
	if (unlikely(message->marks & SQSQ_MARK_MOVED))
		sqsq_message_drop_origin(q, message);
	if (unlikely(message->marks & SQSQ_MARK_LARGE))
		sqsq_queue_discard_blob(q, *sqsq_message_blob(message));
	if (receipt)
		sqsq_pool_put(&q->pool, SQSQ_RECEIPT_CLASS, receipt, receipt->cgroup);
	sqsq_pool_put(&q->pool, sqsq_message_class(message), message, message->cgroup);
}
