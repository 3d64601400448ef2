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
			  struct sqsq_message *message, struct list_head *before);
void sqsq_message_move_out(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_message_remove(struct sqsq_queue *q, struct sqsq_message *message);
void sqsq_message_drop_origin(struct sqsq_queue *q, struct sqsq_message *message);

static inline struct sqsq_blob **sqsq_message_blob(const struct sqsq_message *message)
{
	return (struct sqsq_blob **)(message->fields + SQSQ_FIELD_SIZE(message->dedup_id_len));
}

/* The words of message->fields that belong in its record: not the pointer to a blob. */
static inline unsigned long sqsq_message_inline_words(const struct sqsq_message *message)
{
	return message->words - !!(message->marks & SQSQ_MARK_LARGE);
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

static __always_inline unsigned long sqsq_words_class(unsigned long words)
{
	return SQSQ_CLASS(sizeof(struct sqsq_message) + 8 * words);
}

static __always_inline unsigned long sqsq_message_class(const struct sqsq_message *message)
{
	return sqsq_words_class(message->words);
}

/* A message pays for its receipt from the start, so that a full queue can be drained. */
static inline unsigned long sqsq_class_cost(unsigned long class)
{
	return class * SQSQ_POOL_STEP + SQSQ_RECEIPT_COST;
}

static inline unsigned long sqsq_message_cost(const struct sqsq_message *message)
{
	unsigned long cost = sqsq_class_cost(sqsq_message_class(message));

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
					  unsigned int state, unsigned long count)
{
	if (!group->count[state])
		q->groups.with[state]++;
	group->count[state] += count;
	q->count[state] += count;
	if (state == SQSQ_READY && !q->fifo)
		q->wait.news += count;
}

static __always_inline void sqsq_count_out(struct sqsq_queue *q, struct sqsq_group *group,
					   unsigned int state, unsigned long count)
{
	q->count[state] -= count;
	group->count[state] -= count;
	if (!group->count[state])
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

/* For the first of the ready messages that have just become their tenant's last. */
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

static __always_inline void sqsq_message_init(struct sqsq_message *message, unsigned long words,
					      u32 cgroup, u64 sequence)
{
	message->receipt = NULL;
	message->sequence = sequence;
	message->cgroup = cgroup;
	message->words = words;
}

static __always_inline void sqsq_join_arrival_order(struct sqsq_queue *q,
						    struct sqsq_message *message)
{
	message->arrived = q->now;
	sqsq_link_before(&message->in_queue, &q->messages);
}

static __always_inline void sqsq_delay_step_over(struct sqsq_queue *q, struct sqsq_message *message)
{
	if (unlikely(q->delay.next == message))
		q->delay.next = sqsq_queue_after(q, message);
}

static __always_inline void sqsq_leave_arrival_order(struct sqsq_queue *q,
						     struct sqsq_message *message)
{
	if (likely(q->retention.next == message))
		q->retention.next = sqsq_queue_after(q, message);
	sqsq_unlink(&message->in_queue);
}

/* For the @first of the messages that have just joined the arrival order. */
static __always_inline void sqsq_start_retention(struct sqsq_queue *q, struct sqsq_message *first)
{
	if (q->retention.next)
		return;
	q->retention.next = first;
	if (q->retention.period != SQSQ_RETAIN_FOREVER)
		sqsq_timer_expect(q, q->now + q->retention.period, SQSQ_CLEANUP_SLACK);
}

/* Puts a message on its two lists. To be followed by sqsq_group_note_arrivals(). */
static __always_inline void sqsq_message_enlist(struct sqsq_queue *q, struct sqsq_group *group,
						struct sqsq_message *message, unsigned int state,
						struct list_head *before)
{
	message->group = group;
	message->state = state;
	sqsq_link_before(&message->in_group, before);
	sqsq_join_arrival_order(q, message);
}

static __always_inline void sqsq_group_note_arrivals(struct sqsq_queue *q, struct sqsq_group *group,
						     struct sqsq_message *first, unsigned int state,
						     unsigned long count)
{
	if (!group->active) {
		group->active = true;
		q->groups.active++;
	}
	if (!q->fifo && state == SQSQ_READY)
		sqsq_tenant_note_back(group, first);
	sqsq_count_in(q, group, state, count);
	sqsq_group_update(q, group);
	sqsq_start_retention(q, first);
}

/*
 * Takes a message off its two lists. To be followed by sqsq_group_note_departures().
 * @may_be_next can be false for a leased standard message: only retention points at those.
 */
static __always_inline void sqsq_message_delist(struct sqsq_queue *q, struct sqsq_group *group,
						struct sqsq_message *message, bool may_be_next)
{
	if (may_be_next) {
		sqsq_delay_step_over(q, message);
		sqsq_group_step_over(group, message);
	}
	sqsq_leave_arrival_order(q, message);
	sqsq_unlink(&message->in_group);
}

static __always_inline void sqsq_group_note_departures(struct sqsq_queue *q,
						       struct sqsq_group *group)
{
	if (list_empty(&group->messages)) {
		group->active = false;
		q->groups.active--;
	}
	sqsq_group_update(q, group);
}

/*
 * Links in a message that is ready or delayed, and has its sequence number. In
 * a FIFO group it goes @before that entry. The caller counts its cost.
 */
static __always_inline void sqsq_message_link(struct sqsq_queue *q, struct sqsq_group *group,
					      struct sqsq_message *message, unsigned int state,
					      struct list_head *before)
{
	if (unlikely(group->gap) && message->sequence == q->last_sequence) {
		message->marks |= SQSQ_MARK_AFTER_GAP;
		group->gap = false;
	}
	if (state != SQSQ_READY && !q->fifo)
		before = sqsq_tenant_boundary(group);
	sqsq_message_enlist(q, group, message, state, before);
	sqsq_group_note_arrivals(q, group, message, state, 1);
}

#endif
