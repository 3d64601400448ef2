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
 * Retention, a purge, a skip or a late delete can take it from other states too.
 */
#ifndef SQSQ_MESSAGE_H
#define SQSQ_MESSAGE_H

#include "blob.h"
#include "group.h"
#include "timer.h"

/* A retention period that never ends, and that can still be added to a time. */
#define SQSQ_RETAIN_FOREVER (KTIME_MAX / 4)

/* Where a message that becomes ready goes among those of its tenant. */
enum sqsq_position {
	SQSQ_AT_FRONT,
	SQSQ_BEFORE_FRESH,
	SQSQ_AT_BACK,
};

void sqsq_message_make_ready(struct sqsq_queue *q, struct sqsq_message *message,
			     enum sqsq_position position);
void sqsq_message_park(struct sqsq_queue *q, struct sqsq_message *message, unsigned int state);
void sqsq_message_rejoin(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_message_note_gap(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_message_move_in(struct sqsq_queue *q, struct sqsq_group *group,
			  struct sqsq_message *message, struct list_head *after);
void sqsq_message_move_out(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_message_remove(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_message_drop_origin(struct sqsq_queue *q, struct sqsq_message *message);

static inline struct sqsq_blob **sqsq_message_blob(const struct sqsq_message *message)
{
	return (struct sqsq_blob **)(message->fields + SQSQ_FIELD_SIZE(message->dedup_id_len));
}

/* Freeing a large blob takes a while, so the unlock does it. */
static inline void sqsq_queue_discard_blob(struct sqsq_queue *q, struct sqsq_blob *blob)
{
	blob->next_unwanted = q->unwanted_blobs;
	q->unwanted_blobs = blob;
}

static inline struct sqsq_origin *sqsq_message_origin(const struct sqsq_message *message)
{
	return unlikely(message->marks & SQSQ_MARK_MOVED) ? message->receipt->origin : NULL;
}

static inline struct sqsq_id sqsq_message_id(const struct sqsq_queue *q,
					     const struct sqsq_message *message)
{
	const struct sqsq_origin *origin = sqsq_message_origin(message);

	return origin ? origin->id : (struct sqsq_id){ q->info.id, message->sequence };
}

/* Its attributes and body together, which is what max_message limits. */
static inline u32 sqsq_message_len(const struct sqsq_message *message)
{
	const struct sqsq_blob *blob;

	if (!(message->marks & SQSQ_MARK_LARGE))
		return message->attributes_len + message->body_len;
	blob = *sqsq_message_blob(message);
	return blob->attributes_len + blob->body_len;
}

/* A message pays for its receipt from the start, so that a full queue can be drained. */
static inline unsigned long sqsq_class_cost(unsigned int class)
{
	return class * SQSQ_POOL_STEP + SQSQ_RECEIPT_COST;
}

static inline unsigned long sqsq_message_cost(const struct sqsq_message *message)
{
	unsigned long cost = sqsq_class_cost(message->class);

	if (unlikely(message->marks & (SQSQ_MARK_LARGE | SQSQ_MARK_MOVED))) {
		if (message->marks & SQSQ_MARK_LARGE)
			cost += (*sqsq_message_blob(message))->cost;
		if (message->marks & SQSQ_MARK_MOVED)
			cost += sqsq_class_size(SQSQ_ORIGIN_CLASS);
	}
	return cost;
}

static inline bool sqsq_message_is_overtaken(const struct sqsq_queue *q,
					     const struct sqsq_message *message)
{
	return q->fifo && (message->sequence < message->group->overtaken_below ||
			   (message->marks & SQSQ_MARK_OVERTAKEN));
}

static __always_inline void sqsq_count_in(struct sqsq_queue *q, struct sqsq_group *group,
					  unsigned int state)
{
	q->count[state]++;
	if (!group->count[state]++)
		q->groups.with[state]++;
	if (state == SQSQ_READY && !q->fifo)
		q->wait.news++;
}

static __always_inline void sqsq_count_out(struct sqsq_queue *q, struct sqsq_group *group,
					   unsigned int state)
{
	q->count[state]--;
	if (!--group->count[state])
		q->groups.with[state]--;
}

/* Moves the group's pointers off a message that is leaving its position. */
static __always_inline void sqsq_group_step_over(struct sqsq_group *group,
						 struct sqsq_message *message)
{
	if (group->next == message)
		group->next = sqsq_group_after(message);
	if (group->fresh == message)
		group->fresh = sqsq_group_after(message);
}

/* For a message that has just become its tenant's last, and is ready. */
static __always_inline void sqsq_tenant_note_back(struct sqsq_group *group,
						  struct sqsq_message *message)
{
	if (group->fresh)
		return;
	group->fresh = message;
	if (!group->next)
		group->next = message;
}

/* The entry that a tenant's messages that are not ready go before. */
static inline struct list_head *sqsq_tenant_boundary(struct sqsq_group *group)
{
	return group->next ? &group->next->in_group : &group->messages;
}

static __always_inline void sqsq_queue_append(struct sqsq_queue *q, struct sqsq_message *message)
{
	message->arrived = q->now;
	list_add_tail(&message->in_queue, &q->messages);
	if (!q->retention.next) {
		q->retention.next = message;
		if (q->retention.period != SQSQ_RETAIN_FOREVER)
			sqsq_timer_expect(q, q->now + q->retention.period, SQSQ_CLEANUP_SLACK);
	}
}

/*
 * Links in a message that is ready or delayed, and has its sequence number. In
 * a FIFO group it goes @after that entry. The caller counts its cost.
 */
static __always_inline void sqsq_message_link(struct sqsq_queue *q, struct sqsq_group *group,
					      struct sqsq_message *message, unsigned int state,
					      struct list_head *after)
{
	message->group = group;
	message->state = state;
	if (list_empty(&group->messages))
		q->groups.active++;
	if (q->fifo) {
		list_add(&message->in_group, after);
		if (unlikely(group->gap) && message->sequence == q->last_sequence) {
			message->marks |= SQSQ_MARK_AFTER_GAP;
			group->gap = false;
		}
	} else if (likely(state == SQSQ_READY)) {
		list_add_tail(&message->in_group, &group->messages);
		sqsq_tenant_note_back(group, message);
	} else {
		list_add_tail(&message->in_group, sqsq_tenant_boundary(group));
	}
	sqsq_queue_append(q, message);
	sqsq_count_in(q, group, state);
	sqsq_group_update(q, group);
}

#endif
