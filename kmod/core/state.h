/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: The states of a message
 *
 *	send ---> DELAYED ---> READY <--------> LEASED ---> delete
 *	                        ^ |               |
 *	                  retry | | max_receives  | reject
 *	                        | v               v
 *	                       HELD     or      LEAVING ---> the dlq
 *	                          `---- skip -----^
 *
 * Retention, a drop, a skip or a late delete can take it from other states too.
 *
 * A message enters a queue, changes its state and leaves only through the functions
 * here. They are inline for one reason: where a caller knows the states, the compiler
 * leaves out all that is about the others. Callers that do not know them use the
 * copies in message.c. Whoever changes a group's messages refiles the group last.
 */
#ifndef SQSQ_STATE_H
#define SQSQ_STATE_H

#include "core/queue.h"

static __always_inline u32 sqsq_group_hash(const struct sqsq_queue *q, struct sqsq_label name)
{
	return hsiphash(name.text, name.len, &q->groups.key);
}

/* Finds idle groups too. */
static __always_inline struct sqsq_group *sqsq_group_look_up(struct sqsq_queue *q,
							     struct sqsq_label name, u32 hash)
{
	struct sqsq_table_node *node;

	for (node = *sqsq_table_bucket(&q->groups.table, hash); node; node = node->next) {
		struct sqsq_group *group = container_of(node, struct sqsq_group, node);

		if (node->key == hash && group->name_len == name.len &&
		    sqsq_field_equals(group->name, name))
			return group;
	}
	return NULL;
}

static __always_inline enum sqsq_place sqsq_group_place(const struct sqsq_queue *q,
							const struct sqsq_group *group)
{
	const struct sqsq_message *head;

	if (unlikely(group->paused))
		return SQSQ_PAUSED_LIST;
	if (list_empty(&group->messages)) {
		if (unlikely(group->missing))
			return SQSQ_REMEMBERED_LIST;
		return group->name_len ? SQSQ_IDLE : SQSQ_BLOCKED;
	}
	if (!q->fifo && !group->next)
		return SQSQ_BLOCKED;
	if (!q->fifo)
		return group->count[SQSQ_LEASED] ? SQSQ_BUSY_LIST : SQSQ_READY_LIST;
	if (group->count[SQSQ_LEASED] && likely(q->settings.rules != SQSQ_RULES_SQS))
		return SQSQ_BLOCKED;
	head = list_first_entry(&group->messages, struct sqsq_message, in_group);
	return head->state == SQSQ_READY ? SQSQ_READY_LIST : SQSQ_BLOCKED;
}

/* Files the group where it now belongs. That may free it, if it is empty, or another. */
static __always_inline void sqsq_group_refile(struct sqsq_queue *q, struct sqsq_group *group)
{
	unsigned long from = group->place, to = sqsq_group_place(q, group);
	struct sqsq_groups *groups = &q->groups;

	if (to == from)
		return;
	group->place = to;
	if (from == SQSQ_IDLE) {
		groups->idle_bytes -= group->cost;
		q->budget.used += group->cost;
	} else if (from != SQSQ_BLOCKED) {
		groups->listed[from]--;
		list_del(&group->in_place);
		if (unlikely(from == SQSQ_REMEMBERED_LIST))
			groups->remembered_bytes -= group->cost;
	}

	if (to == SQSQ_IDLE) {
		groups->idle_bytes += group->cost;
		q->budget.used -= group->cost;
		if (unlikely(group->payer))
			sqsq_group_free(q, group);
		else if (list_empty(&group->in_idle))
			list_add_tail(&group->in_idle, &groups->idle);
	} else if (to != SQSQ_BLOCKED) {
		groups->listed[to]++;
		list_add_tail(&group->in_place, &groups->lists[to]);
		if (to == SQSQ_READY_LIST)
			q->waiters.newly_ready += q->fifo;
		else if (unlikely(to == SQSQ_REMEMBERED_LIST))
			sqsq_group_remember(q, group);
	}
}

static __always_inline bool sqsq_state_has_slot(const struct sqsq_queue *q, unsigned int state)
{
	return state == SQSQ_LEASED || state == SQSQ_LEAVING || (state == SQSQ_DELAYED && !q->fifo);
}

static __always_inline void sqsq_message_index(struct sqsq_queue *q, struct sqsq_message *message)
{
	if (message->flags & SQSQ_INDEXED)
		return;
	message->flags |= SQSQ_INDEXED;
	sqsq_table_insert(&q->leases.index, &message->node);
}

/* For a message that is entering a state that has a slot. */
static __always_inline void sqsq_slot_take(struct sqsq_queue *q, struct sqsq_lease *lease,
					   struct sqsq_message *message, ktime_t end)
{
	unsigned long slot = lease->used++;

	lease->references++;
	lease->slots[slot] = (struct sqsq_slot){ message, end };
	message->lease = lease;
	message->slot = slot;
	sqsq_message_index(q, message);
}

static __always_inline void sqsq_slot_give_back(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_lease *lease = message->lease;

	lease->slots[message->slot].message = NULL;
	message->last_lease = lease->number;
	if (unlikely(lease->attempt))
		sqsq_attempt_forget(q, lease->attempt);
	if (!--lease->references)
		sqsq_lease_free(q, lease);
}

static __always_inline void sqsq_state_enter(struct sqsq_queue *q, struct sqsq_group *group,
					     struct sqsq_message *message, unsigned int state)
{
	u32 count = ++group->count[state];

	message->state = state;
	q->count[state]++;
	if (state == SQSQ_READY) {
		q->waiters.newly_ready += !q->fifo;
	} else if (state == SQSQ_LEASED) {
		if (count == 1)
			q->groups.with_lease++;
		else if (unlikely(count == SQSQ_HEAVY_LEASES) && !q->fifo)
			hlist_add_head(&group->in_heavy, &q->groups.heavy);
	} else if (state == SQSQ_HELD) {
		q->groups.with_hold += count == 1;
	}
}

/* Moves a tenant's pointers off a ready message. */
static __always_inline void sqsq_tenant_step_over(struct sqsq_group *group,
						  struct sqsq_message *message)
{
	struct sqsq_message *after = sqsq_group_after(message);

	if (group->next == message)
		group->next = after;
	if (group->fresh == message)
		group->fresh = after;
}

/* Leaves any slot to the caller. */
static __always_inline void sqsq_state_leave(struct sqsq_queue *q, struct sqsq_group *group,
					     struct sqsq_message *message, unsigned int state)
{
	u32 count = --group->count[state];

	if (state == SQSQ_READY) {
		if (!q->fifo)
			sqsq_tenant_step_over(group, message);
	} else if (state == SQSQ_LEASED) {
		if (unlikely(sqsq_queue_at_lease_limit(q)))
			sqsq_announce_all(q);
		if (!count)
			q->groups.with_lease--;
		else if (unlikely(count == SQSQ_HEAVY_LEASES - 1))
			hlist_del_init(&group->in_heavy);
	} else if (state == SQSQ_HELD && !count) {
		q->groups.with_hold--;
		if (q->fifo)
			sqsq_retention_restart(q, group, q->now);
	}
	q->count[state]--;
}

/* For a ready message that has just become its tenant's last. */
static __always_inline void sqsq_tenant_note_back(struct sqsq_group *group,
						  struct sqsq_message *message)
{
	if (group->fresh)
		return;
	group->fresh = message;
	if (!group->next)
		group->next = message;
}

/* Makes a message of @contents in an object of the right class. It has no history yet. */
static __always_inline void sqsq_message_fill(struct sqsq_message *message,
					      const struct sqsq_contents *contents, size_t words,
					      u32 cgroup)
{
	void *next;

	message->sent_ns = contents->sent_ns;
	message->first_received_ns = 0;
	message->sender = contents->sender;
	message->cgroup = cgroup;
	message->receive_count = 0;
	message->tries = 0;
	message->flags = 0;
	message->attributes_len = contents->attributes_len;
	message->body_len = contents->body_len;
	message->dedup_id_len = contents->dedup_id.len;
	message->words = words;
	next = sqsq_put_field(message->fields, contents->dedup_id.text, contents->dedup_id.len);
	if (unlikely(contents->large)) {
		message->flags = SQSQ_LARGE;
		*(struct sqsq_body **)next = contents->large;
		return;
	}
	if (unlikely(contents->attributes_len))
		next = sqsq_put_field(next, contents->attributes, contents->attributes_len);
	sqsq_put_field(next, contents->body, contents->body_len);
}

static __always_inline void sqsq_join_arrival_order(struct sqsq_queue *q,
						    struct sqsq_message *message)
{
	list_add_tail(&message->in_queue, &q->messages);
	if (unlikely(q->settings.retention_ns != SQSQ_FOREVER) && !q->expiry.next)
		sqsq_retention_watch(q, message);
}

static __always_inline void sqsq_leave_arrival_order(struct sqsq_queue *q,
						     struct sqsq_message *message)
{
	if (unlikely(q->expiry.next == message))
		q->expiry.next = sqsq_queue_after(q, message);
	if (unlikely(q->expiry.next_delayed == message))
		q->expiry.next_delayed = sqsq_queue_after(q, message);
	list_del(&message->in_queue);
}

/*
 * Links in a ready message that has its sequence number and its time of arrival. It
 * goes @before that entry of a FIFO group, and to the back of a tenant.
 */
static __always_inline void sqsq_message_enter(struct sqsq_queue *q, struct sqsq_group *group,
					       struct sqsq_message *message, unsigned long class,
					       struct list_head *before)
{
	lockdep_assert_held(&q->lock);
	message->group = group;
	q->budget.used += sqsq_class_cost(class);
	if (unlikely(message->flags & (SQSQ_LARGE | SQSQ_MOVED)))
		sqsq_message_count_extras(q, message, 1);
	if (unlikely(group->gap) && sqsq_sequence(message) == q->last_sequence) {
		message->flags |= SQSQ_MSG_AFTER_GAP;
		group->gap = false;
	}
	if (list_empty(&group->messages))
		q->groups.active++;
	list_add_tail(&message->in_group, before);
	sqsq_join_arrival_order(q, message);
	sqsq_state_enter(q, group, message, SQSQ_READY);
	if (!q->fifo)
		sqsq_tenant_note_back(group, message);
}

/* Unlinks and frees a message that is in @state, and that the index no longer has. */
static __always_inline void sqsq_message_exit(struct sqsq_queue *q, struct sqsq_group *group,
					      struct sqsq_message *message, unsigned int state)
{
	unsigned long class = sqsq_class_for_message(message->words, false);

	lockdep_assert_held(&q->lock);
	sqsq_state_leave(q, group, message, state);
	if (sqsq_state_has_slot(q, state))
		sqsq_slot_give_back(q, message);
	if (unlikely(!list_empty(&q->cursors))) {
		sqsq_cursors_step_over(q, message, true);
		sqsq_cursors_step_over(q, message, false);
	}
	if (unlikely(group->last_replayed == message))
		group->last_replayed = NULL;
	sqsq_leave_arrival_order(q, message);
	list_del(&message->in_group);
	if (list_empty(&group->messages))
		q->groups.active--;
	if (unlikely(message->flags & (SQSQ_LARGE | SQSQ_MOVED))) {
		class = sqsq_message_class(message);
		sqsq_message_count_extras(q, message, -1);
	}
	q->budget.used -= sqsq_class_cost(class);
	sqsq_pool_put(&q->pool, class, message, message->cgroup);
}

#endif
