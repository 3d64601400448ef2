// SPDX-License-Identifier: GPL-2.0
/* The changes of state that are not on a message's usual way from send to delete. */
#include "core/state.h"
#include "core/trace.h"

/*
 * Makes a message that is in no queue yet, with a copy of @origin unless that is NULL.
 * Returns NULL without memory. Otherwise sqsq_message_add() must follow.
 */
struct sqsq_message *sqsq_message_create(struct sqsq_queue *q, const struct sqsq_contents *contents,
					 const struct sqsq_origin *origin)
{
	size_t words = sqsq_contents_words(contents);
	unsigned int flags = (contents->large ? SQSQ_LARGE : 0) | (origin ? SQSQ_MOVED : 0);
	unsigned long class = sqsq_class_for_message(words, flags);
	struct sqsq_message *message = sqsq_pool_get(&q->pool, class);

	if (!message)
		return NULL;
	sqsq_message_fill(message, contents, words, sqsq_current_cgroup());
	message->last_lease = 0;
	message->arrived = q->now;
	message->flags = flags;
	if (origin)
		*sqsq_message_origin(message) = *origin;
	return message;
}

/* Likewise, for a move to @q. A copy keeps each queue's memory apart from the other's. */
struct sqsq_message *sqsq_message_clone(struct sqsq_queue *q, const struct sqsq_message *message,
					const struct sqsq_origin *origin)
{
	const u8 *attributes = message->fields + SQSQ_FIELD_SIZE(message->dedup_id_len);
	struct sqsq_contents contents = {
		.dedup_id = { message->fields, message->dedup_id_len },
		.attributes = attributes,
		.body = attributes + SQSQ_FIELD_SIZE(message->attributes_len),
		.attributes_len = message->attributes_len,
		.body_len = message->body_len,
		.large = sqsq_message_body(message),
		.sent_ns = message->sent_ns,
		.sender = message->sender,
	};
	struct sqsq_message *clone = sqsq_message_create(q, &contents, origin);

	if (clone && contents.large)
		sqsq_body_get(contents.large);
	return clone;
}

/* Links in a message from sqsq_message_create() or _clone(). The caller updates the group. */
void sqsq_message_add(struct sqsq_queue *q, struct sqsq_group *group, struct sqsq_message *message,
		      struct list_head *before)
{
	q->budget.used += sqsq_class_cost(sqsq_message_class(message));
	if (message->flags & (SQSQ_LARGE | SQSQ_MOVED))
		sqsq_message_count_extras(q, message, 1);
	sqsq_message_enter(q, group, message, before, q->fifo);
}

/* Adds a dead letter or a redriven message, which has a history from the start. */
void sqsq_message_move_in(struct sqsq_queue *q, struct sqsq_group *group,
			  struct sqsq_message *message, struct list_head *before)
{
	sqsq_message_add(q, group, message, before);
	sqsq_message_index(q, message);
	sqsq_group_update(q, group);
	trace_sqsq_move_in(q, message);
}

unsigned long sqsq_message_cost(const struct sqsq_message *message)
{
	const struct sqsq_body *body = sqsq_message_body(message);

	return sqsq_class_cost(sqsq_message_class(message)) + (body ? body->cost : 0);
}

static void count_origin(struct sqsq_queue *q, struct sqsq_message *message, long sign)
{
	struct sqsq_origin *origin = sqsq_message_origin(message);

	if (origin->payer)
		sqsq_budget_add_sponsored(&q->budget, origin->payer,
					  sign * sqsq_message_cost(message));
	if (sign < 0) {
		sqsq_deadline_remove(&q->expiry.origins, &origin->sent);
		if (origin->payer)
			sqsq_account_put(origin->payer);
		return;
	}
	if (origin->payer)
		sqsq_account_get(origin->payer);
	origin->message = message;
	origin->sent.place = SQSQ_UNLINKED;
	if (!q->fifo && origin->sent.at < message->arrived)
		sqsq_retention_watch_origin(q, origin);
}

/* Accounts for the body and origin of a message that enters (@sign is 1) or leaves (-1). */
void sqsq_message_count_extras(struct sqsq_queue *q, struct sqsq_message *message, long sign)
{
	struct sqsq_body *body = sqsq_message_body(message);

	if (message->flags & SQSQ_MOVED)
		count_origin(q, message, sign);
	if (!body)
		return;
	q->budget.used += sign * body->cost;
	if (sign > 0)
		sqsq_pool_note_growth(&q->pool, body->class, 1);
	else
		sqsq_pool_put_body(&q->pool, body);
}

/* A tenant's messages that are not ready are inserted before this entry. */
static struct list_head *before_ready(struct sqsq_group *tenant)
{
	return tenant->next ? &tenant->next->in_group : &tenant->messages;
}

static void move_in_tenant(struct sqsq_queue *q, struct sqsq_message *message,
			   struct list_head *before)
{
	if (message->in_group.next == before)
		return;
	sqsq_cursors_step_over(q, message, true);
	list_move_tail(&message->in_group, before);
}

/* A message that is leaving keeps the slot that it has, so a reject needs no memory. */
static void change_state(struct sqsq_queue *q, struct sqsq_message *message, unsigned int state)
{
	lockdep_assert_held(&q->lock);
	sqsq_follow_change(q, message);
	sqsq_state_leave(q, message->group, message, message->state, q->fifo);
	if (sqsq_state_has_slot(message->state, q->fifo) && state != SQSQ_LEAVING)
		sqsq_slot_give_back(q, message);
	sqsq_state_enter(q, message->group, message, state, q->fifo);
}

/* Makes a message ready, whatever its state. In a FIFO group its place never changes. */
void sqsq_message_make_ready(struct sqsq_queue *q, struct sqsq_message *message,
			     enum sqsq_position position)
{
	struct sqsq_group *group = message->group;

	change_state(q, message, SQSQ_READY);
	if (!q->fifo && position == SQSQ_AT_BACK) {
		move_in_tenant(q, message, &group->messages);
		sqsq_tenant_note_back(group, message);
	} else if (!q->fifo && (position == SQSQ_AT_FRONT || group->next == group->fresh)) {
		move_in_tenant(q, message, before_ready(group));
		group->next = message;
	} else if (!q->fifo) {
		move_in_tenant(q, message,
			       group->fresh ? &group->fresh->in_group : &group->messages);
	}
	sqsq_group_update(q, group);
}

/* Makes a message delayed, held or leaving. If @state has a slot, the caller provides it. */
void sqsq_message_park(struct sqsq_queue *q, struct sqsq_message *message, unsigned int state)
{
	bool was_ready = message->state == SQSQ_READY;

	change_state(q, message, state);
	if (!q->fifo && was_ready)
		move_in_tenant(q, message, before_ready(message->group));
	sqsq_group_update(q, message->group);
}

/* Makes a standard message the queue's newest, so that its retention starts again. */
void sqsq_message_rejoin(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_origin *origin = sqsq_message_origin(message);

	sqsq_follow_leave(q, message);
	sqsq_cursors_step_over(q, message, false);
	sqsq_leave_arrival_order(q, message, q->fifo);
	message->arrived = q->now;
	sqsq_join_arrival_order(q, message);
	if (origin) {
		sqsq_deadline_remove(&q->expiry.origins, &origin->sent);
		origin->sent.at = q->now;
	}
}

/* Frees a message in any state. */
void sqsq_message_remove(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_group *group = message->group;

	if (message->flags & SQSQ_INDEXED)
		sqsq_table_remove(&q->leases.index, &message->node);
	sqsq_message_exit(q, group, message, message->state, q->fifo);
	sqsq_group_update(q, group);
}

/* Frees a message that no consumer has deleted, which leaves a gap in a FIFO group. */
void sqsq_message_lose(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_message *next = sqsq_group_after(message);
	struct sqsq_group *group = message->group;

	if (q->fifo) {
		sqsq_follow_gap(q, group, next);
		group->missing += group->missing != U32_MAX;
		if (next)
			next->flags |= SQSQ_MSG_AFTER_GAP;
		else
			group->gap = true;
	}
	sqsq_message_remove(q, message);
}
