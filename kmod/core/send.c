// SPDX-License-Identifier: GPL-2.0
/* From a sender's records to messages in a queue. */
#include "core/send.h"
#include "core/state.h"
#include "core/trace.h"

/* For a draft that needs the SHA-256 of its body, which is too slow to take under the lock. */
#define NEEDS_BODY_ID (-EAGAIN)

static __always_inline struct sqsq_label group_of(const struct sqsq_draft *draft)
{
	return (struct sqsq_label){ draft->labels, draft->record->group_len };
}

static __always_inline struct sqsq_label dedup_id_of(const struct sqsq_draft *draft)
{
	const struct sqsq_send_record *record = draft->record;

	return (struct sqsq_label){
		record->dedup_id_len ? draft->labels + record->group_len : draft->body_id,
		draft->dedup_id_len,
	};
}

static __always_inline const u8 *attributes_of(const struct sqsq_draft *draft)
{
	return draft->labels + draft->record->group_len + draft->record->dedup_id_len;
}

static __always_inline int take_fingerprint(const struct sqsq_queue *q, struct sqsq_draft *draft)
{
	draft->fingerprint = sqsq_fingerprint(dedup_id_of(draft), &q->dedup.key);
	return likely(draft->fingerprint.low | draft->fingerprint.high) ? 0 : -SQSQ_E_DEDUP_ID;
}

/* Checks what no setting has a say in. A group's name is checked when the group is made. */
static __always_inline int prepare(const struct sqsq_queue *q, struct sqsq_draft *draft)
{
	const struct sqsq_send_record *record = draft->record;

	if (unlikely(record->flags | record->reserved | record->delay_ns)) {
		if (record->flags & ~(SQSQ_DELAY_GIVEN | SQSQ_INDIRECT))
			return -SQSQ_E_FLAGS;
		if (record->reserved)
			return -SQSQ_E_RESERVED;
		if (record->delay_ns && q->fifo)
			return -SQSQ_E_FIFO_DELAY;
	}
	if (record->group_len)
		draft->group_hash = sqsq_group_hash(q, group_of(draft));
	else if (unlikely(q->fifo))
		return -SQSQ_E_NEED_GROUP;
	draft->dedup_id_len = record->dedup_id_len;
	if (!record->dedup_id_len)
		return SQSQ_PENDING;
	return likely(q->fifo) ? take_fingerprint(q, draft) : -SQSQ_E_FIFO_ONLY;
}

/*
 * Makes drafts of up to @max of the @records, and returns the bytes that those take.
 * It stops before a record that is malformed or not all there, and once the bodies
 * that are still to be read are more than a call may hold without paying for them.
 */
size_t sqsq_send_prepare(struct sqsq_send *send, const u8 *records, size_t len, unsigned int max)
{
	struct sqsq_draft *draft = send->drafts, *last = draft + max - 1;
	const struct sqsq_queue *q = send->client->queue;
	const u8 *next = records, *end = records + len;
	u64 to_read = 0;

	send->has_indirect = false;
	for (; draft <= last && next + sizeof(struct sqsq_send_record) <= end; draft++) {
		const struct sqsq_send_record *record = (const void *)next;
		const u8 *labels = (const u8 *)(record + 1);
		u64 packed = sqsq_send_record_len(record);
		const u8 *after;

		if (unlikely(record->flags & SQSQ_INDIRECT)) {
			to_read += packed;
			if (to_read > SQSQ_FREE_TRANSIT)
				last = draft;
			send->has_indirect = true;
			labels += sizeof(struct sqsq_indirect);
			packed = 0;
		} else if (unlikely(packed > SQSQ_PACKED_MAX)) {
			break;
		}
		after = labels + ALIGN((size_t)packed + record->group_len + record->dedup_id_len, 8);
		if (unlikely(after > end))
			break;
		draft->record = record;
		draft->labels = labels;
		draft->large = NULL;
		draft->status = prepare(q, draft);
		next = after;
	}
	send->count = draft - send->drafts;
	return next - records;
}

/* What the check has found out and reserved, for the commit. */
struct plan {
	struct sqsq_contents contents;
	struct sqsq_group *group;
	struct sqsq_dedup_place dedup;	/* without a bucket, the id is not remembered */
	unsigned long words, class;
	unsigned long cost;		/* all the room that it needs */
	u64 delay_ns;
	u32 cgroup;
};

static __always_inline int check_settings(const struct sqsq_queue *q,
					  const struct sqsq_draft *draft, struct plan *plan)
{
	const struct sqsq_send_record *record = draft->record;

	plan->delay_ns = q->settings.delay_ns;
	if (unlikely(record->flags | record->delay_ns) && !q->fifo &&
	    (record->delay_ns || (record->flags & SQSQ_DELAY_GIVEN))) {
		plan->delay_ns = record->delay_ns;
		if (!sqsq_delay_is_valid(record->delay_ns, q->settings.retention_ns))
			return -SQSQ_E_DELAY;
	}
	if (unlikely(sqsq_send_record_len(record) > q->settings.max_message))
		return -SQSQ_E_TOO_BIG;
	if (q->fifo && unlikely(!draft->dedup_id_len) && q->settings.dedup != SQSQ_DEDUP_OFF)
		return q->settings.dedup == SQSQ_DEDUP_BODY ? NEEDS_BODY_ID : -SQSQ_E_NEED_DEDUP_ID;
	return 0;
}

static __always_inline int check_group(struct sqsq_queue *q, const struct sqsq_draft *draft,
				       struct plan *plan)
{
	struct sqsq_label name = group_of(draft);

	plan->group = q->groups.shared;
	if (!name.len)
		return 0;
	plan->group = sqsq_group_look_up(q, name, draft->group_hash);
	if (likely(plan->group)) {
		plan->cost += plan->group->place == SQSQ_IDLE ? plan->group->cost : 0;
		return 0;
	}
	if (!sqsq_label_is_valid(name))
		return -SQSQ_E_GROUP;
	plan->cost += sqsq_group_cost(name.len);
	return 0;
}

static __always_inline int check_duplicate(struct sqsq_queue *q, struct sqsq_draft *draft,
					   struct plan *plan)
{
	struct sqsq_fingerprint key = draft->fingerprint;
	struct sqsq_label group = group_of(draft), id;
	u64 original = 0;

	plan->dedup.bucket = NULL;
	if (!q->fifo || q->settings.dedup == SQSQ_DEDUP_OFF)
		return 0;
	if (unlikely(q->settings.dedup_scope == SQSQ_SCOPE_GROUP || q->dedup.other_scope)) {
		struct sqsq_fingerprint scoped;

		original = sqsq_dedup_find_scoped(q, key, group, &scoped);
		key = scoped;
	}
	plan->dedup = sqsq_dedup_place(&q->dedup, key);
	original = original ?: sqsq_dedup_look_up(plan->dedup);
	if (likely(!original)) {
		plan->cost += q->dedup.unused ? 0 : SQSQ_DEDUP_BLOCK_COST;
		return 0;
	}
	draft->sequence = original;
	q->counters.duplicates++;
	id = dedup_id_of(draft);
	trace_sqsq_duplicate(q, original, group.text, group.len, id.text, id.len);
	return SQSQ_DUPLICATE;
}

static __always_inline int check_room(struct sqsq_queue *q, const struct sqsq_draft *draft,
				      struct plan *plan)
{
	struct sqsq_contents *contents = &plan->contents;

	contents->dedup_id = dedup_id_of(draft);
	contents->large = draft->large;
	contents->attributes_len = draft->record->attributes_len;
	contents->body_len = draft->record->body_len;
	if (unlikely(contents->large)) {
		contents->attributes_len = 0;
		contents->body_len = 0;
		plan->cost += contents->large->cost;
	}
	contents->attributes = attributes_of(draft);
	contents->body = contents->attributes + contents->attributes_len;
	plan->words = sqsq_contents_words(contents);
	plan->class = sqsq_class_for_message(plan->words, false);
	plan->cost += sqsq_class_cost(plan->class);
	return sqsq_queue_admit(q, plan->cost);
}

static __always_inline int reserve(struct sqsq_queue *q, const struct sqsq_draft *draft,
				   struct plan *plan)
{
	struct sqsq_pool *pool = &q->pool;

	if (unlikely(!plan->group)) {
		plan->group = sqsq_group_create(q, group_of(draft), draft->group_hash);
		if (!plan->group)
			return -ENOMEM;
	}
	if (plan->dedup.bucket && unlikely(!q->dedup.unused) &&
	    !sqsq_pool_reserve(pool, SQSQ_CLASS_DEDUP_BLOCK, plan->cgroup))
		return -ENOMEM;
	if (unlikely(plan->delay_ns) && !q->fifo &&
	    !sqsq_pool_reserve(pool, SQSQ_CLASS_SMALL_LEASE, plan->cgroup))
		return -ENOMEM;
	return sqsq_pool_reserve(pool, plan->class, plan->cgroup) ? 0 : -ENOMEM;
}

/* Returns 0, SQSQ_DUPLICATE or an error. It adds nothing that a caller could see. */
static __always_inline int check(struct sqsq_queue *q, struct sqsq_draft *draft, struct plan *plan)
{
	plan->cost = 0;
	return check_settings(q, draft, plan) ?: check_group(q, draft, plan) ?:
	       sqsq_queue_refusal(q) ?: check_duplicate(q, draft, plan) ?:
	       check_room(q, draft, plan) ?: reserve(q, draft, plan);
}

static __always_inline void commit(struct sqsq_queue *q, struct sqsq_draft *draft,
				   const struct plan *plan)
{
	struct sqsq_message *message = sqsq_pool_take(&q->pool, plan->class);
	struct sqsq_group *group = plan->group;
	u64 sequence = ++q->last_sequence;

	draft->sequence = sequence;
	draft->large = NULL;
	q->counters.sent++;
	q->counters.sent_bytes += sqsq_send_record_len(draft->record);
	if (plan->dedup.bucket) {
		if (unlikely(!q->dedup.unused))
			sqsq_dedup_add_block(q, q->now);
		sqsq_dedup_add(&q->dedup, plan->dedup, sequence, q->now);
	}
	message->node.key = sequence;
	message->arrived = q->now;
	sqsq_message_fill(message, &plan->contents, plan->words, plan->cgroup);
	sqsq_message_enter(q, group, message, plan->class, &group->messages);
	/* One more message changes nothing for a group that is ready already. */
	if (unlikely(plan->delay_ns))
		sqsq_delay_start(q, message, plan->delay_ns);
	else if (group->place > SQSQ_BUSY_LIST)
		sqsq_group_refile(q, group);
	trace_sqsq_send(q, message);
}

/* Does the rest of the round too, so that the lock is dropped only once. */
static void derive_body_ids(struct sqsq_send *send, struct sqsq_draft *draft)
{
	for (; draft < send->drafts + send->count; draft++) {
		const struct sqsq_send_record *record = draft->record;

		if (draft->status || draft->dedup_id_len)
			continue;
		if (draft->large)
			draft->status = sqsq_digest_body(draft->large, draft->body_id);
		else
			draft->status = sqsq_digest_bytes(attributes_of(draft) +
							  record->attributes_len,
							  record->body_len, draft->body_id);
		draft->dedup_id_len = SQSQ_BODY_ID_LEN;
		draft->status = draft->status ?: take_fingerprint(send->client->queue, draft);
	}
}

static int wait_for_room(struct sqsq_send *send, unsigned long cost)
{
	/* Only the last body of a round can be large enough to be paid for. */
	const struct sqsq_body *body = send->drafts[send->count - 1].large;
	unsigned long transit = body ? sqsq_transit_cost(body->cost) : 0;
	int err;

	if (transit)
		sqsq_account_adjust(send->client->account, transit);
	err = sqsq_wait_for_room(send->client, cost, send->timeout.deadline);
	if (transit)
		sqsq_account_adjust(send->client->account, -transit);
	return err;
}

/* After a check has failed with @err: returns 0 if, with the lock dropped, that was mended. */
static noinline int overcome(struct sqsq_send *send, struct sqsq_draft *draft, int err,
			     unsigned long cost)
	__must_hold(&send->client->queue->lock)
{
	struct sqsq_queue *q = send->client->queue;

	if (err == NEEDS_BODY_ID) {
		sqsq_queue_unlock(q);
		derive_body_ids(send, draft);
		sqsq_queue_lock(q);
		return 0;
	}
	if (err == -ENOMEM) {
		if (send->refilled != draft)
			send->refills = 0;
		send->refilled = draft;
		return sqsq_queue_refill(q, &send->refills) ? 0 : err;
	}
	if (err != -SQSQ_E_FULL)
		return err;
	if (sqsq_queue_has_room(q, cost)) {
		sqsq_group_forget_oldest(q);
		sqsq_queue_relock(q);
		return 0;
	}
	if (sqsq_timeout_has_time(&send->timeout, q->now))
		return wait_for_room(send, cost);
	sqsq_client_refused(send->client, cost);
	return err;
}

static noinline void fail(struct sqsq_send *send, struct sqsq_draft *draft, int err)
{
	const struct sqsq_queue *q = send->client->queue;

	draft->status = err == -ERESTARTSYS ? -EINTR : err;
	/* With nothing queued, a signal restarts the whole call. */
	if (!send->first_error || (err == -ERESTARTSYS && !send->accepted))
		send->first_error = err;
	send->stopped = q->fifo || sqsq_queue_refusal(q) || err == -ERESTARTSYS ||
			err == -SQSQ_E_CANCELED;
}

/*
 * Queues the drafts in order, and returns how many have been given their status: all
 * of them, unless a failure has stopped the batch. Drafts that were not queued keep
 * their bodies.
 */
unsigned int sqsq_send_commit(struct sqsq_send *send)
{
	struct sqsq_draft *draft = send->drafts, *end = draft + send->count;
	struct sqsq_queue *q = send->client->queue;
	struct plan plan __uninitialized;

	send->refilled = NULL;
	plan.contents.sender = send->sender;
	sqsq_queue_lock(q);
	plan.contents.sent_ns = ktime_mono_to_real(q->now);
	plan.cgroup = sqsq_current_cgroup();
	while (draft < end) {
		int status = draft->status;

		if (likely(!status)) {
			status = check(q, draft, &plan);
			if (likely(!status)) {
				commit(q, draft, &plan);
				status = SQSQ_DONE;
			} else if (status < 0) {
				status = overcome(send, draft, status, plan.cost);
				plan.contents.sent_ns = ktime_mono_to_real(q->now);
				plan.cgroup = sqsq_current_cgroup();
				if (!status)
					continue;
			}
		}
		if (likely(status > 0)) {
			draft++->status = status;
			send->accepted++;
			continue;
		}
		fail(send, draft++, status);
		if (send->stopped)
			break;
	}
	if (!send->first_error)
		send->client->refused_cost = 0;
	sqsq_queue_unlock(q);
	return draft - send->drafts;
}
