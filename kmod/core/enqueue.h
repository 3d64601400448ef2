/* SPDX-License-Identifier: GPL-2.0 */
/* The check and the commit of one draft, which a send and an exchange both make. */
#ifndef SQSQ_ENQUEUE_H
#define SQSQ_ENQUEUE_H

#include "compat.h"
#include "core/send.h"
#include "core/state.h"
#include "core/trace.h"

/* For a draft that needs the SHA-256 of its body, which is too slow to take under the lock. */
#define NEEDS_BODY_ID (-EAGAIN)

/*
 * What is known of all the drafts of a round. Where it is a constant, the compiler makes
 * a copy of the steps below that leaves out whatever cannot apply.
 */
struct shape {
	bool fifo;
	bool simple;	/* no attributes, large or empty body, body id, delay or earlier failure */
};

/* Returns the start of the group's name. The dedup id, attributes and body follow it. */
static __always_inline const u8 *labels_of(const struct sqsq_send_record *record, bool simple)
{
	bool indirect = !simple && (record->flags & SQSQ_INDIRECT);

	return (const u8 *)(record + 1) + (indirect ? sizeof(struct sqsq_indirect) : 0);
}

/* Fills in what all the messages of one hold of the lock share. */
static __always_inline void start_plan(const struct sqsq_send *send, const struct sqsq_queue *q,
				       struct sqsq_plan *plan)
{
	plan->contents.sender = send->sender;
	plan->contents.sent_ns = ktime_mono_to_real(q->now);
	plan->cgroup = sqsq_current_cgroup();
}

static __always_inline void read_draft(const struct sqsq_draft *draft, struct sqsq_plan *plan,
				       struct shape shape)
{
	const struct sqsq_send_record *record = draft->record;
	struct sqsq_contents *contents = &plan->contents;
	const u8 *labels = labels_of(record, shape.simple);

	plan->group_name = (struct sqsq_label){ labels, record->group_len };
	contents->dedup_id.text = labels + record->group_len;
	contents->dedup_id.len = shape.fifo ? record->dedup_id_len : 0;
	contents->attributes = contents->dedup_id.text + contents->dedup_id.len;
	contents->attributes_len = shape.simple ? 0 : record->attributes_len;
	contents->body = contents->attributes + contents->attributes_len;
	contents->body_len = record->body_len;
	contents->large = shape.simple ? NULL : draft->large;
	plan->len = (u64)contents->attributes_len + contents->body_len;
	plan->extra_cost = 0;
	if (contents->large) {
		contents->attributes_len = 0;
		contents->body_len = 0;
		plan->extra_cost = contents->large->cost;
	}
	if (!shape.simple && shape.fifo && draft->has_body_id)
		contents->dedup_id = (struct sqsq_label){ draft->body_id, SQSQ_BODY_ID_LEN };
}

static __always_inline int check_settings(const struct sqsq_queue *q,
					  const struct sqsq_send_record *record,
					  struct sqsq_plan *plan, struct shape shape)
{
	plan->delay_ns = shape.simple ? 0 : q->settings.delay_ns;
	if (!shape.simple && !shape.fifo &&
	    (record->delay_ns || (record->flags & SQSQ_DELAY_GIVEN))) {
		plan->delay_ns = record->delay_ns;
		if (!sqsq_delay_is_valid(record->delay_ns, q->settings.retention_ns))
			return -SQSQ_E_DELAY;
	}
	if (unlikely(plan->len > q->settings.max_message))
		return -SQSQ_E_TOO_BIG;
	if (shape.fifo && unlikely(!plan->contents.dedup_id.len) &&
	    q->settings.dedup != SQSQ_DEDUP_OFF)
		return q->settings.dedup == SQSQ_DEDUP_BODY ? NEEDS_BODY_ID : -SQSQ_E_NEED_DEDUP_ID;
	return 0;
}

static __always_inline int check_group(struct sqsq_queue *q, const struct sqsq_draft *draft,
				       struct sqsq_plan *plan, struct shape shape)
{
	if (!shape.fifo && !plan->group_name.len) {
		plan->group = q->groups.shared;
		return 0;
	}
	plan->group = sqsq_group_look_up(q, plan->group_name, draft->group_hash);
	if (likely(plan->group)) {
		plan->extra_cost += plan->group->place == SQSQ_IDLE ? plan->group->cost : 0;
		return 0;
	}
	if (!sqsq_label_is_valid(plan->group_name))
		return -SQSQ_E_GROUP;
	plan->extra_cost += sqsq_group_cost(plan->group_name.len);
	return 0;
}

static __always_inline int check_duplicate(struct sqsq_queue *q, struct sqsq_draft *draft,
					   struct sqsq_plan *plan, struct shape shape)
{
	struct sqsq_fingerprint key = draft->fingerprint;
	u64 original = 0;

	plan->dedup.bucket = NULL;
	if (!shape.fifo || q->settings.dedup == SQSQ_DEDUP_OFF)
		return 0;
	if (unlikely(q->settings.dedup_scope == SQSQ_SCOPE_GROUP || q->dedup.other_scope)) {
		struct sqsq_fingerprint scoped __uninitialized;

		original = sqsq_dedup_find_scoped(q, key, plan->group_name, &scoped);
		key = scoped;
	}
	plan->dedup = sqsq_dedup_place(&q->dedup, key);
	original = original ?: sqsq_dedup_look_up(plan->dedup);
	if (likely(!original)) {
		if (unlikely(!q->dedup.unused))
			plan->extra_cost += SQSQ_DEDUP_BLOCK_COST;
		return 0;
	}
	draft->sequence = original;
	return SQSQ_DUPLICATE;
}

static __always_inline int check_room(struct sqsq_send *send, struct sqsq_queue *q,
				      struct sqsq_plan *plan)
{
	unsigned long cost;
	int err;

	plan->words = sqsq_contents_words(&plan->contents);
	plan->class = sqsq_class_for_message(plan->words, plan->contents.large ? SQSQ_LARGE : 0);
	cost = sqsq_class_cost(plan->class) + plan->extra_cost;
	err = sqsq_queue_admit(q, cost);
	if (likely(!err) || send->granted)
		return 0;
	send->cost = cost;
	return err;
}

static __always_inline int reserve(struct sqsq_queue *q, const struct sqsq_draft *draft,
				   struct sqsq_plan *plan, struct shape shape)
{
	struct sqsq_pool *pool = &q->pool;

	if (unlikely(!plan->group)) {
		plan->group = sqsq_group_create(q, plan->group_name, draft->group_hash);
		if (!plan->group)
			return -ENOMEM;
	}
	if (plan->dedup.bucket && unlikely(!q->dedup.unused) &&
	    !sqsq_pool_reserve(pool, SQSQ_CLASS_DEDUP_BLOCK, plan->cgroup))
		return -ENOMEM;
	if (plan->delay_ns && !shape.fifo &&
	    !sqsq_pool_reserve(pool, SQSQ_CLASS_SMALL_LEASE, plan->cgroup))
		return -ENOMEM;
	return likely(sqsq_pool_reserve(pool, plan->class, plan->cgroup)) ? 0 : -ENOMEM;
}

/* Returns 0, SQSQ_DUPLICATE or an error. It changes nothing that a user could see. */
static __always_inline int check(struct sqsq_send *send, struct sqsq_queue *q,
				 struct sqsq_draft *draft, struct sqsq_plan *plan,
				 struct shape shape)
{
	if (!shape.simple && draft->status)
		return draft->status;
	read_draft(draft, plan, shape);
	return check_settings(q, draft->record, plan, shape) ?:
	       check_group(q, draft, plan, shape) ?:
	       (shape.simple ? 0 : sqsq_queue_refusal(q)) ?:
	       check_duplicate(q, draft, plan, shape) ?:
	       check_room(send, q, plan) ?:
	       reserve(q, draft, plan, shape);
}

static __always_inline void commit(struct sqsq_queue *q, struct sqsq_draft *draft,
				   const struct sqsq_plan *plan, struct shape shape)
{
	struct sqsq_group *group = plan->group;
	struct sqsq_message *message;
	u64 sequence;

	q->budget.used += sqsq_class_cost(plan->class);
	message = sqsq_pool_take(&q->pool, plan->class);
	sequence = ++q->last_sequence;
	draft->sequence = sequence;
	message->node.key = sequence;
	message->arrived = q->now;
	q->counters.sent++;
	q->counters.sent_bytes += plan->len;
	sqsq_message_fill(message, &plan->contents, plan->words, plan->cgroup);
	if (plan->contents.large) {
		draft->large = NULL;
		sqsq_message_count_extras(q, message, 1);
	}
	if (plan->dedup.bucket) {
		if (unlikely(!q->dedup.unused))
			sqsq_dedup_add_block(q, q->now);
		sqsq_dedup_add(&q->dedup, plan->dedup, sequence, q->now);
	}
	sqsq_message_enter(q, group, message, &group->messages, shape.fifo);
	/* One more message changes nothing for a group that is ready already. */
	if (plan->delay_ns)
		sqsq_delay_start(q, message, plan->delay_ns);
	else if (group->place > SQSQ_BUSY_LIST)
		sqsq_group_refile(q, group, shape.fifo);
	trace_sqsq_send(q, message);
}

/* A duplicate is counted and traced in place of the commit. */
static __always_inline void note_duplicate(struct sqsq_queue *q, const struct sqsq_draft *draft,
					   const struct sqsq_plan *plan)
{
	q->counters.duplicates++;
	trace_sqsq_duplicate(q, draft->sequence, plan->group_name.text, plan->group_name.len,
			     plan->contents.dedup_id.text, plan->contents.dedup_id.len);
}

#endif
