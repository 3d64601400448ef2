// SPDX-License-Identifier: GPL-2.0
/* Checking one send record, and making a message of it. */
#include <linux/cred.h>

#include "contents.h"
#include "dedup.h"
#include "delay.h"
#include "enqueue.h"
#include "lease.h"
#include "settings.h"
#include "trace.h"

/* A record's labels, once they are known to be valid. */
struct labels {
	struct sqsq_label group, dedup_id;
	u32 group_hash;
	struct sqsq_fingerprint fingerprint;
};

static __always_inline int check_header(const struct sqsq_queue *q,
					const struct sqsq_send_record *record)
{
	if (unlikely(record->flags || record->reserved || record->delay_ns)) {
		if (record->flags & ~(SQSQ_DELAY_GIVEN | SQSQ_INDIRECT))
			return -SQSQ_E_FLAGS;
		if (record->reserved)
			return -SQSQ_E_RESERVED;
		if (record->delay_ns && q->fifo)
			return -SQSQ_E_FIFO_DELAY;
		if (!sqsq_delay_is_valid(record->delay_ns, q->settings.retention_ns))
			return -SQSQ_E_DELAY;
	}
	return unlikely(sqsq_send_record_len(record) > q->settings.max_message) ?
	       -SQSQ_E_TOO_BIG : 0;
}

static __always_inline int read_labels(const struct sqsq_queue *q, const struct sqsq_draft *draft,
				       struct labels *labels, bool fifo)
{
	const struct sqsq_send_record *record = draft->record;
	const char *text = sqsq_send_record_labels(record);

	labels->group = (struct sqsq_label){ text, record->group_len };
	labels->dedup_id = (struct sqsq_label){};
	labels->group_hash = 0;
	labels->fingerprint = (struct sqsq_fingerprint){};
	if (likely(labels->group.len)) {
		labels->group_hash = sqsq_group_hash(q, labels->group);
		if (unlikely(!labels->group_hash))
			return -SQSQ_E_GROUP;
	} else if (fifo) {
		return -SQSQ_E_NEED_GROUP;
	}
	if (!fifo)
		return unlikely(record->dedup_id_len) ? -SQSQ_E_FIFO_ONLY : 0;

	if (likely(record->dedup_id_len))
		labels->dedup_id = (struct sqsq_label){ text + labels->group.len,
							record->dedup_id_len };
	else if (q->settings.dedup == SQSQ_DEDUP_BODY)
		labels->dedup_id = (struct sqsq_label){ draft->body_id, SQSQ_BODY_ID_LEN };
	else
		return q->settings.dedup == SQSQ_DEDUP_ID ? -SQSQ_E_NEED_DEDUP_ID : 0;
	labels->fingerprint = sqsq_fingerprint(labels->dedup_id, &q->keys.label);
	return likely(labels->fingerprint.low | labels->fingerprint.high) ? 0 : -SQSQ_E_DEDUP_ID;
}

static __always_inline struct sqsq_contents contents_of(const struct sqsq_draft *draft,
							const struct labels *labels)
{
	const struct sqsq_send_record *record = draft->record;
	struct sqsq_contents contents = {
		.dedup_id = labels->dedup_id,
		.attributes = labels->group.text + record->group_len + record->dedup_id_len,
		.blob = draft->blob,
		.sent_ns = draft->sent_ns,
		.sender = current_euid(),
	};

	if (likely(!contents.blob)) {
		contents.attributes_len = record->attributes_len;
		contents.body_len = record->body_len;
	}
	return contents;
}

static __always_inline u64 delay_of(const struct sqsq_queue *q,
				    const struct sqsq_send_record *record, bool fifo)
{
	bool given = !fifo && (record->delay_ns || (record->flags & SQSQ_DELAY_GIVEN));

	return given ? record->delay_ns : q->settings.delay_ns;
}

static noinline void link_delayed(struct sqsq_queue *q, struct sqsq_group *group,
				  struct sqsq_message *message, u64 delay_ns)
{
	sqsq_message_link(q, group, message, SQSQ_DELAYED, &group->messages);
	sqsq_delay_start(q, message, delay_ns);
}

/* The part that cannot fail. */
static __always_inline void commit(struct sqsq_queue *q, struct sqsq_draft *draft,
				   struct sqsq_group *group, struct sqsq_message *message,
				   u64 delay_ns)
{
	draft->sequence = ++q->last_sequence;
	draft->blob = NULL;
	q->counters.sent++;
	q->counters.sent_bytes += sqsq_send_record_len(draft->record);
	if (likely(!delay_ns))
		sqsq_message_link(q, group, message, SQSQ_READY, &group->messages);
	else
		link_delayed(q, group, message, delay_ns);
	trace_sqsq_send(q, message);
}

/* Queues a message that is no duplicate, and remembers it if @slot has a bucket. */
static __always_inline int add(struct sqsq_queue *q, struct sqsq_draft *draft,
			       const struct labels *labels, struct sqsq_dedup_slot slot, bool fifo)
{
	struct sqsq_group *group = q->groups.shared;
	unsigned long words, class, cost, extra = 0;
	struct sqsq_contents contents;
	struct sqsq_message *message;
	u32 cgroup;
	int err;

	if (slot.bucket && unlikely(sqsq_dedup_needs_block(q)))
		extra = SQSQ_DEDUP_BLOCK_COST;
	if (likely(labels->group.len)) {
		group = sqsq_group_look_up(q, labels->group, labels->group_hash);
		if (!group)
			extra += sqsq_group_cost(labels->group.len);
	}
	contents = contents_of(draft, labels);
	words = sqsq_contents_words(&contents);
	class = sqsq_words_class(words);
	cost = sqsq_class_cost(class) + (unlikely(contents.blob) ? contents.blob->cost : 0);
	err = sqsq_queue_admit(q, cost + extra);
	if (unlikely(err)) {
		draft->cost = cost + extra;
		return err;
	}

	cgroup = sqsq_current_cgroup();
	message = sqsq_pool_take(&q->pool, class, cgroup);
	if (unlikely(!message))
		return -ENOMEM;
	sqsq_message_init(message, words, cgroup, q->last_sequence + 1);
	sqsq_contents_store(&contents, message);
	if (!group) {
		group = sqsq_group_create_inline(q, labels->group, labels->group_hash, cgroup);
		if (unlikely(!group))
			goto put_message;
	}
	/* At most one of these two applies, so neither has to be undone. */
	if (slot.bucket && unlikely(sqsq_dedup_add_at(q, slot, message->sequence)))
		goto update_group;
	if (!fifo && unlikely(delay_of(q, draft->record, fifo)) && !sqsq_receipt_ensure(q, message))
		goto update_group;

	q->budget.used += cost;
	commit(q, draft, group, message, delay_of(q, draft->record, fifo));
	return SQSQ_DONE;

update_group:
	sqsq_group_update(q, group);
put_message:
	sqsq_pool_put(&q->pool, sqsq_message_class(message), message, message->cgroup);
	return -ENOMEM;
}

static __always_inline int enqueue(struct sqsq_queue *q, struct sqsq_draft *draft, bool fifo)
{
	const struct sqsq_send_record *record = draft->record;
	struct labels labels __uninitialized;
	struct sqsq_dedup_slot slot = {};
	int err;

	err = check_header(q, record);
	if (unlikely(err))
		return err;
	if (unlikely(record->flags & SQSQ_INDIRECT) && !draft->blob)
		return SQSQ_PENDING;
	if (fifo && unlikely(sqsq_needs_body_id(q, record)) && !draft->body_id)
		return SQSQ_PENDING;
	err = read_labels(q, draft, &labels, fifo);
	if (unlikely(err))
		return err;
	if (unlikely(q->refusal))
		return q->refusal;

	if (fifo && q->settings.dedup != SQSQ_DEDUP_OFF) {
		draft->sequence = sqsq_dedup_find(q, labels.fingerprint, labels.group, &slot);
		if (unlikely(draft->sequence)) {
			q->counters.duplicates++;
			trace_sqsq_duplicate(q, draft->sequence, labels.group.text,
					     labels.group.len, labels.dedup_id.text,
					     labels.dedup_id.len);
			return SQSQ_DUPLICATE;
		}
	}
	return add(q, draft, &labels, slot, fifo);
}

/*
 * Returns SQSQ_DONE or SQSQ_DUPLICATE. Or else it has changed nothing, and
 * returns an error, or SQSQ_PENDING if the draft lacks its blob or its body id.
 */
int sqsq_enqueue(struct sqsq_queue *q, struct sqsq_draft *draft)
{
	lockdep_assert_held(&q->lock);
	/* A copy for each kind, without the other's branches. */
	return q->fifo ? enqueue(q, draft, true) : enqueue(q, draft, false);
}
