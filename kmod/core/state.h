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
 * here. They are inline for one reason: where a caller knows the state and the kind
 * of queue, the compiler leaves out all that is about the others. Callers that do not
 * know them use the copies in message.c. Whoever changes a group's messages refiles
 * the group last.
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

/* Moves a group between lists. Most callers need sqsq_group_refile(), which picks the list. */
static __always_inline void sqsq_group_move(struct sqsq_queue *q, struct sqsq_group *group,
					    enum sqsq_place to, bool fifo)
{
	struct sqsq_groups *groups = &q->groups;
	unsigned long from = group->place;

	if (to == from)
		return;
	group->place = to;
	if (from == SQSQ_IDLE) {
		groups->idle_count--;
		groups->idle_bytes -= group->cost;
		q->budget.used += group->cost;
	} else if (from != SQSQ_BLOCKED) {
		groups->listed[from]--;
		if (unlikely(from == SQSQ_REMEMBERED_LIST))
			groups->remembered_bytes -= group->cost;
		list_del(&group->in_place);
	}

	if (to == SQSQ_IDLE) {
		groups->idle_count++;
		groups->idle_bytes += group->cost;
		q->budget.used -= group->cost;
		if (unlikely(group->payer))
			sqsq_group_free(q, group);
		else if (list_empty(&group->in_idle))
			list_add_tail(&group->in_idle, &groups->idle);
	} else if (to != SQSQ_BLOCKED) {
		groups->listed[to]++;
		q->waiters.newly_ready += fifo && to == SQSQ_READY_LIST;
		list_add_tail(&group->in_place, &groups->lists[to]);
	}
}

/* Whether a receive could take from the group, which must not be empty. */
static __always_inline bool sqsq_group_can_deliver(const struct sqsq_queue *q,
						   struct sqsq_group *group, bool fifo)
{
	if (!fifo)
		return group->next;
	if (group->count[SQSQ_LEASED] && likely(q->settings.rules != SQSQ_RULES_SQS))
		return false;
	return list_first_entry(&group->messages, struct sqsq_message, in_group)->state ==
	       SQSQ_READY;
}

/*
 * Puts the group on the list where it now belongs. If the group is empty, this may free
 * it, or free an older remembered group.
 */
static __always_inline void sqsq_group_refile(struct sqsq_queue *q, struct sqsq_group *group,
					      bool fifo)
{
	bool empty = list_empty(&group->messages);

	/* A group that is paused or misses a message is notable, so one test covers all. */
	if (unlikely(group->notable)) {
		sqsq_follow_group(q, group);
		if (group->paused || (empty && group->missing)) {
			sqsq_group_set_aside(q, group);
			return;
		}
	}
	if (empty && group->name_len)
		sqsq_group_move(q, group, SQSQ_IDLE, fifo);
	else if (empty || !sqsq_group_can_deliver(q, group, fifo))
		sqsq_group_move(q, group, SQSQ_BLOCKED, fifo);
	else if (!fifo && group->count[SQSQ_LEASED])
		sqsq_group_move(q, group, SQSQ_BUSY_LIST, fifo);
	else
		sqsq_group_move(q, group, SQSQ_READY_LIST, fifo);
}

static __always_inline bool sqsq_state_has_slot(unsigned int state, bool fifo)
{
	return state == SQSQ_LEASED || state == SQSQ_LEAVING || (state == SQSQ_DELAYED && !fifo);
}

static __always_inline void sqsq_message_index(struct sqsq_queue *q, struct sqsq_message *message)
{
	if (message->flags & SQSQ_INDEXED)
		return;
	message->flags |= SQSQ_INDEXED;
	sqsq_table_insert(&q->leases.index, &message->node);
}

/* For a message that is entering a state that has a slot, and is in the index. */
static __always_inline void sqsq_slot_take(struct sqsq_lease *lease, struct sqsq_message *message,
					   ktime_t end)
{
	unsigned long slot = lease->used++;

	lease->slots[slot] = (struct sqsq_slot){ message, end };
	message->lease = lease;
	message->slot = slot;
}

static __always_inline void sqsq_slot_give_back(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_lease *lease = message->lease;

	lease->slots[message->slot].message = NULL;
	message->last_lease = lease->number;
	if (unlikely(lease->attempt))
		sqsq_attempt_forget(q, lease->attempt);
	if (++lease->ended == lease->used)
		sqsq_lease_free(q, lease);
}

/* For any state but SQSQ_LEASED, which sqsq_message_lease() enters. */
static __always_inline void sqsq_state_enter(struct sqsq_queue *q, struct sqsq_group *group,
					     struct sqsq_message *message, unsigned int state,
					     bool fifo)
{
	message->state = state;
	group->count[state]++;
	q->count[state]++;
	if (state == SQSQ_READY)
		q->waiters.newly_ready += !fifo;
	else if (state == SQSQ_HELD)
		q->groups.with_hold += group->count[state] == 1;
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

/* If the state has a slot, the caller has to give that back. */
static __always_inline void sqsq_state_leave(struct sqsq_queue *q, struct sqsq_group *group,
					     struct sqsq_message *message, unsigned int state,
					     bool fifo)
{
	u32 count = --group->count[state];

	if (state == SQSQ_READY) {
		if (!fifo)
			sqsq_tenant_step_over(group, message);
	} else if (state == SQSQ_LEASED) {
		if (unlikely(sqsq_queue_at_lease_limit(q)))
			sqsq_announce_all(q);
		if (!count)
			q->groups.with_lease--;
		else if (!fifo && unlikely(count == SQSQ_HEAVY_LEASES - 1))
			hlist_del_init(&group->in_heavy);
	} else if (state == SQSQ_HELD && !count) {
		q->groups.with_hold--;
		if (fifo)
			sqsq_retention_restart(q, group, q->now);
	}
	q->count[state]--;
}

/*
 * Leases the message that is next in its group.
 * @untouched says that its history is zero, which the compiler makes use of.
 * sqsq_group_note_leased() follows, once for a whole run of one group's messages.
 */
static __always_inline void
sqsq_message_lease(struct sqsq_queue *q, struct sqsq_group *group, struct sqsq_message *message,
		   struct sqsq_lease *lease, ktime_t end, u64 now_ns, bool untouched, bool fifo)
{
	u32 count = untouched ? 0 : message->receive_count, tries = untouched ? 0 : message->tries;
	u32 flags = untouched ? 0 :
		    message->flags & ~(fifo ? SQSQ_RECALLED | SQSQ_TO_RECALL : SQSQ_CAME_BACK);

	sqsq_follow_change(q, message);
	if (count)
		q->counters.redelivered++;
	else
		message->first_received_ns = now_ns;
	message->receive_count = count + 1;
	message->tries = tries + (tries != U16_MAX);
	message->flags = flags | SQSQ_INDEXED;
	message->state = SQSQ_LEASED;
	sqsq_slot_take(lease, message, end);
	if (!fifo) {
		group->next = list_is_last(&message->in_group, &group->messages) ?
			      NULL : list_next_entry(message, in_group);
		if (likely(group->fresh == message))
			group->fresh = group->next;
		else
			message->flags |= SQSQ_CAME_BACK;
	}
	if (!(flags & SQSQ_INDEXED))
		sqsq_table_insert(&q->leases.index, &message->node);
}

static __always_inline void sqsq_group_note_leased(struct sqsq_queue *q, struct sqsq_group *group,
						   u32 count, bool fifo)
{
	q->count[SQSQ_READY] -= count;
	q->count[SQSQ_LEASED] += count;
	q->groups.with_lease += !group->count[SQSQ_LEASED];
	group->count[SQSQ_READY] -= count;
	group->count[SQSQ_LEASED] += count;
	if (!fifo && group->count[SQSQ_LEASED] >= SQSQ_HEAVY_LEASES &&
	    hlist_unhashed(&group->in_heavy))
		hlist_add_head(&group->in_heavy, &q->groups.heavy);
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
	message->history = 0;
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
						     struct sqsq_message *message, bool fifo)
{
	if (unlikely(q->expiry.next == message))
		q->expiry.next = sqsq_queue_after(q, message);
	if (fifo && unlikely(q->expiry.next_delayed == message))
		q->expiry.next_delayed = sqsq_queue_after(q, message);
	list_del(&message->in_queue);
}

/*
 * Links in a ready message that has its sequence number and its time of arrival, and
 * has been paid for. It goes @before that entry of a FIFO group, or to a tenant's back.
 */
static __always_inline void sqsq_message_enter(struct sqsq_queue *q, struct sqsq_group *group,
					       struct sqsq_message *message,
					       struct list_head *before, bool fifo)
{
	lockdep_assert_held(&q->lock);
	message->group = group;
	if (fifo && unlikely(group->gap) && sqsq_sequence(message) == q->last_sequence) {
		message->flags |= SQSQ_MSG_AFTER_GAP;
		/* A save under way needs the group as it was, and the next one as it is. */
		sqsq_follow_group(q, group);
		group->gap = false;
		sqsq_follow_group(q, group);
	}
	sqsq_state_enter(q, group, message, SQSQ_READY, fifo);
	if (!fifo)
		sqsq_tenant_note_back(group, message);
	list_add_tail(&message->in_group, before);
	sqsq_join_arrival_order(q, message);
}

/* Unlinks and frees a message that is in @state, and that the index no longer has. */
static __always_inline void sqsq_message_exit(struct sqsq_queue *q, struct sqsq_group *group,
					      struct sqsq_message *message, unsigned int state,
					      bool fifo)
{
	unsigned long class;

	lockdep_assert_held(&q->lock);
	sqsq_follow_leave(q, message);
	sqsq_state_leave(q, group, message, state, fifo);
	if (sqsq_state_has_slot(state, fifo))
		sqsq_slot_give_back(q, message);
	if (unlikely(!list_empty(&q->cursors))) {
		sqsq_cursors_step_over(q, message, true);
		sqsq_cursors_step_over(q, message, false);
	}
	if (fifo && unlikely(group->last_replayed == message))
		group->last_replayed = NULL;
	sqsq_leave_arrival_order(q, message, fifo);
	list_del(&message->in_group);
	if (unlikely(message->flags & (SQSQ_LARGE | SQSQ_MOVED))) {
		sqsq_message_count_extras(q, message, -1);
		class = sqsq_message_class(message);
	} else {
		class = sqsq_class_for_message(message->words, 0);
	}
	q->budget.used -= sqsq_class_cost(class);
	sqsq_pool_put(&q->pool, class, message, message->cgroup);
}

#endif
