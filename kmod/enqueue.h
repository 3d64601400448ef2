/* SPDX-License-Identifier: GPL-2.0 */
/* The state function behind a send. It is inline because it runs once a message. */
#ifndef SQSQ_ENQUEUE_H
#define SQSQ_ENQUEUE_H

#include "dedup.h"
#include "delay.h"
#include "lease.h"
#include "trace.h"

/* A message that has been checked. It lies in kernel memory, with 8 readable bytes after it. */
struct sqsq_draft {
	struct sqsq_label group;
	struct sqsq_label dedup_id;
	const u8 *attributes;		/* the body follows them */
	u32 attributes_len;		/* both zero with a blob */
	u32 body_len;
	struct sqsq_blob *blob;		/* a queued message takes it */
	u64 delay_ns;
	u64 sent_ns;
	ktime_t stamped;		/* the queue's time that @sent_ns stands for */
	kuid_t sender;
	unsigned long cost;		/* set with SQSQ_E_FULL: the room that it needs */
};

static __always_inline void sqsq_draft_fill(const struct sqsq_draft *draft,
					    struct sqsq_message *message)
{
	void *next;

	message->sent_ns = draft->sent_ns;
	message->sender = draft->sender;
	message->dedup_id_len = draft->dedup_id.len;
	message->attributes_len = draft->attributes_len;
	message->body_len = draft->body_len;
	message->marks = draft->blob ? SQSQ_MARK_LARGE : 0;
	next = sqsq_put_field(message->fields, draft->dedup_id.text, draft->dedup_id.len);
	if (unlikely(draft->blob)) {
		*(struct sqsq_blob **)next = draft->blob;
		return;
	}
	if (unlikely(draft->attributes_len))
		next = sqsq_put_field(next, draft->attributes, draft->attributes_len);
	sqsq_put_field(next, draft->attributes + draft->attributes_len, draft->body_len);
}

static __always_inline unsigned long sqsq_draft_words(const struct sqsq_draft *draft)
{
	unsigned long words = sqsq_field_words(draft->dedup_id.len) + !!draft->blob;

	if (unlikely(draft->attributes_len))
		words += sqsq_field_words(draft->attributes_len);
	return words + sqsq_field_words(draft->body_len);
}

static inline struct sqsq_send_result sqsq_send_result(const struct sqsq_queue *q, u64 sequence,
						       enum sqsq_status status)
{
	return (struct sqsq_send_result){ { q->info.id, sequence }, sequence, status };
}

static_assert(sizeof(struct sqsq_message) + SQSQ_LABEL_SIZE + SQSQ_PACKED_MAX + 16 <=
	      SQSQ_POOL_OBJECT_MAX);

/*
 * Returns SQSQ_DONE or SQSQ_DUPLICATE and sets *@sequence, or returns an error
 * and has changed nothing.
 */
static __always_inline int sqsq_enqueue(struct sqsq_queue *q, struct sqsq_draft *draft,
					u64 *sequence)
{
	bool remember = draft->dedup_id.len && q->settings.dedup != SQSQ_DEDUP_OFF;
	unsigned long words = sqsq_draft_words(draft), class = sqsq_words_class(words);
	unsigned long cost = sqsq_class_cost(class), extra = 0;
	struct sqsq_group *group = q->groups.shared;
	u32 cgroup = sqsq_current_cgroup(), hash;
	struct sqsq_fingerprint key = {};
	struct sqsq_message *message;
	int err;

	if (unlikely(q->refusal))
		return q->refusal;
	if (remember) {
		*sequence = sqsq_dedup_find(q, draft->dedup_id, draft->group, &key);
		if (unlikely(*sequence)) {
			q->counters.duplicates++;
			trace_sqsq_duplicate(q, *sequence, draft->group.text, draft->group.len,
					     draft->dedup_id.text, draft->dedup_id.len);
			return SQSQ_DUPLICATE;
		}
		if (sqsq_dedup_needs_block(q))
			extra = SQSQ_DEDUP_BLOCK_COST;
	}
	if (draft->group.len) {
		group = sqsq_group_find(q, draft->group, &hash);
		if (!group)
			extra += sqsq_group_cost(draft->group.len);
	}
	if (unlikely(draft->blob))
		cost += draft->blob->cost;
	err = sqsq_queue_admit(q, cost + extra);
	if (unlikely(err)) {
		draft->cost = cost + extra;
		return err;
	}

	message = sqsq_pool_take(&q->pool, class, cgroup);
	if (unlikely(!message))
		return -ENOMEM;
	sqsq_message_init(message, words, cgroup, q->last_sequence + 1);
	if (!group) {
		group = sqsq_group_create(q, draft->group, hash);
		if (unlikely(!group))
			goto put_message;
	}
	/* At most one of these two applies, so neither has to be undone. */
	if (remember && unlikely(sqsq_dedup_add(q, key, message->sequence)))
		goto update_group;
	if (unlikely(draft->delay_ns) && !q->fifo && !sqsq_receipt_ensure(q, message))
		goto update_group;

	*sequence = ++q->last_sequence;
	sqsq_draft_fill(draft, message);
	draft->blob = NULL;
	q->budget.used += cost;
	q->counters.sent++;
	q->counters.sent_bytes += sqsq_message_len(message);
	if (likely(!draft->delay_ns)) {
		sqsq_message_link(q, group, message, SQSQ_READY, &group->messages);
	} else {
		sqsq_message_link(q, group, message, SQSQ_DELAYED, &group->messages);
		sqsq_delay_start(q, message, draft->delay_ns);
	}
	trace_sqsq_send(q, message);
	return SQSQ_DONE;

update_group:
	sqsq_group_update(q, group);
put_message:
	sqsq_pool_put(&q->pool, class, message, cgroup);
	return -ENOMEM;
}

#endif
