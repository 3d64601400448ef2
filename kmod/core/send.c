// SPDX-License-Identifier: GPL-2.0
/* From a sender's records to messages in a queue. */
#include "compat.h"
#include "core/enqueue.h"

static __always_inline int take_fingerprint(const struct sqsq_queue *q, struct sqsq_draft *draft,
					    const char *id, size_t len)
{
	draft->fingerprint = sqsq_fingerprint((struct sqsq_label){ id, len }, &q->dedup.key);
	return likely(draft->fingerprint.low | draft->fingerprint.high) ? 0 : -SQSQ_E_DEDUP_ID;
}

/* A group's name is checked only when the group is made. */
static __always_inline int prepare_labels(const struct sqsq_queue *q, struct sqsq_draft *draft,
					  const struct sqsq_send_record *record, const char *labels,
					  bool fifo)
{
	struct sqsq_label group = { labels, record->group_len };

	if (group.len)
		draft->group_hash = sqsq_group_hash(q, group);
	else if (fifo)
		return -SQSQ_E_NEED_GROUP;
	if (!fifo)
		return unlikely(record->dedup_id_len) ? -SQSQ_E_FIFO_ONLY : 0;
	draft->has_body_id = false;
	if (!record->dedup_id_len)
		return 0;
	return take_fingerprint(q, draft, labels + record->group_len, record->dedup_id_len);
}

static int check_header(const struct sqsq_send_record *record, bool fifo)
{
	if (record->flags & ~(SQSQ_DELAY_GIVEN | SQSQ_INDIRECT))
		return -SQSQ_E_FLAGS;
	if (record->reserved)
		return -SQSQ_E_RESERVED;
	return record->delay_ns && fifo ? -SQSQ_E_FIFO_DELAY : 0;
}

static __always_inline bool is_simple(const struct sqsq_send_record *record)
{
	return !(record->attributes_len | record->flags | record->reserved) && !record->delay_ns &&
	       record->body_len - 1 < SQSQ_PACKED_MAX;
}

static __always_inline size_t prepare_round(struct sqsq_send *send, const u8 *records, size_t len,
					    unsigned int max, bool fifo)
{
	struct sqsq_draft *draft = send->drafts, *last = draft + max - 1;
	const struct sqsq_queue *q = send->client->queue;
	const u8 *next = records, *end = records + len;
	u64 to_read = 0;

	send->simple = true;
	send->has_indirect = false;
	for (; draft <= last && next + sizeof(struct sqsq_send_record) <= end; draft++) {
		const struct sqsq_send_record *record = (const void *)next;
		const u8 *labels = labels_of(record, true), *after;
		u64 packed = record->body_len;
		int err = 0;

		if (unlikely(!is_simple(record))) {
			send->simple = false;
			labels = labels_of(record, false);
			packed = sqsq_send_record_len(record);
			err = check_header(record, fifo);
			if (record->flags & SQSQ_INDIRECT) {
				send->has_indirect = true;
				to_read += packed;
				last = to_read > SQSQ_FREE_TRANSIT ? draft : last;
				packed = 0;
			}
			if (packed > SQSQ_PACKED_MAX)
				break;
		}
		after = labels +
			ALIGN((size_t)packed + record->group_len + record->dedup_id_len, 8);
		if (unlikely(after > end))
			break;
		draft->record = record;
		draft->large = NULL;
		draft->status = err ?: prepare_labels(q, draft, record, labels, fifo);
		if (unlikely(draft->status))
			send->simple = false;
		next = after;
	}
	send->count = draft - send->drafts;
	return next - records;
}

/*
 * Makes drafts of up to @max of the @records, and returns the bytes that those take.
 * It stops before a record that is malformed or not all there, and once the bodies
 * that are still to be read are more than a call may hold without paying for them.
 */
size_t sqsq_send_prepare(struct sqsq_send *send, const u8 *records, size_t len, unsigned int max)
{
	return send->client->queue->fifo ? prepare_round(send, records, len, max, true) :
					   prepare_round(send, records, len, max, false);
}

/* Queues from @draft on. Returns the end of the round, or the draft that has met *@err. */
static __always_inline struct sqsq_draft *enqueue_run(struct sqsq_send *send,
						      struct sqsq_draft *draft, int *err,
						      struct shape shape)
{
	struct sqsq_draft *end = send->drafts + send->count;
	struct sqsq_queue *q = send->client->queue;
	struct sqsq_plan plan __uninitialized;

	start_plan(send, q, &plan);
	do {
		int status = check(send, q, draft, &plan, shape);

		if (unlikely(status < 0)) {
			*err = status;
			break;
		}
		if (likely(!status))
			commit(q, draft, &plan, shape);
		else
			note_duplicate(q, draft, &plan);
		draft->status = status ?: SQSQ_DONE;
	} while (++draft < end);
	return draft;
}

static noinline struct sqsq_draft *enqueue_any(struct sqsq_send *send, struct sqsq_draft *draft,
					       int *err)
{
	return enqueue_run(send, draft, err, (struct shape){ send->client->queue->fifo, false });
}

static noinline struct sqsq_draft *enqueue_simple_fifo(struct sqsq_send *send,
						       struct sqsq_draft *draft, int *err)
{
	return enqueue_run(send, draft, err, (struct shape){ true, true });
}

static noinline struct sqsq_draft *enqueue_simple_standard(struct sqsq_send *send,
							   struct sqsq_draft *draft, int *err)
{
	return enqueue_run(send, draft, err, (struct shape){ false, true });
}

static __always_inline struct sqsq_draft *enqueue(struct sqsq_send *send, struct sqsq_queue *q,
						  struct sqsq_draft *draft, int *err)
{
	if (unlikely(!send->simple || q->settings.delay_ns || sqsq_queue_refusal(q)))
		return enqueue_any(send, draft, err);
	return q->fifo ? enqueue_simple_fifo(send, draft, err) :
			 enqueue_simple_standard(send, draft, err);
}

/* Hashes the bodies of all the remaining drafts, so that the lock is dropped only once. */
static void derive_body_ids(struct sqsq_send *send, struct sqsq_draft *draft)
{
	send->simple = false;
	for (; draft < send->drafts + send->count; draft++) {
		const struct sqsq_send_record *record = draft->record;
		const u8 *body = labels_of(record, false) + record->group_len +
				 record->attributes_len;

		if (draft->status || record->dedup_id_len)
			continue;
		draft->has_body_id = true;
		draft->status = draft->large ? sqsq_digest_body(draft->large, draft->body_id) :
				sqsq_digest_bytes(body, record->body_len, draft->body_id);
		draft->status = draft->status ?: take_fingerprint(send->client->queue, draft,
								  draft->body_id, SQSQ_BODY_ID_LEN);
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

/*
 * Called after a check has failed with @err. It may drop the lock to get what was missing,
 * and returns 0 if the check is worth repeating.
 */
int sqsq_send_overcome(struct sqsq_send *send, struct sqsq_draft *draft, int err,
		       unsigned int *refills)
	__must_hold(&send->client->queue->lock)
{
	struct sqsq_queue *q = send->client->queue;
	unsigned long cost = send->cost;

	if (draft->status)
		return err;
	if (err == NEEDS_BODY_ID) {
		sqsq_queue_unlock(q);
		derive_body_ids(send, draft);
		sqsq_queue_lock(q);
		return 0;
	}
	if (err == -ENOMEM && send->granted) {
		sqsq_queue_refill_by_force(q);
		return 0;
	}
	if (err == -ENOMEM)
		return sqsq_queue_refill(q, refills) ? 0 : err;
	/* Room that is only set aside for posts must not keep a message out. */
	if ((err == -SQSQ_E_FULL || err == -SQSQ_E_USER_QUOTA || err == -SQSQ_E_MODULE_QUOTA) &&
	    sqsq_rings_close(q))
		return 0;
	if (err != -SQSQ_E_FULL)
		return err;
	/* An exchange has dropped the lock since its check, so there may be room by now. */
	if (sqsq_group_make_room(q, cost, NULL) || sqsq_queue_has_room(q, cost)) {
		sqsq_queue_relock(q);
		return 0;
	}
	if (sqsq_timeout_has_time(&send->timeout, q->now))
		return wait_for_room(send, cost);
	sqsq_client_refused(send->client, cost);
	return err;
}

static void fail(struct sqsq_send *send, struct sqsq_draft *draft, int err)
{
	const struct sqsq_queue *q = send->client->queue;

	draft->status = err == -ERESTARTSYS ? -EINTR : err;
	/* With nothing queued, a signal restarts the whole call. */
	if (!send->first_error || (err == -ERESTARTSYS && !send->accepted))
		send->first_error = err;
	send->stopped = q->fifo || sqsq_queue_refusal(q) || err == -ERESTARTSYS ||
			err == -SQSQ_E_CANCELED;
}

/* Goes on with a round in which @draft has met @err. Returns the first that was not tried. */
static noinline struct sqsq_draft *enqueue_rest(struct sqsq_send *send, struct sqsq_draft *draft,
						int err)
{
	struct sqsq_draft *end = send->drafts + send->count, *next;
	unsigned int refills = 0;

	for (; draft < end; draft = next) {
		err = sqsq_send_overcome(send, draft, err, &refills);
		if (err) {
			fail(send, draft++, err);
			refills = 0;
			if (send->stopped || draft == end)
				break;
		}
		next = enqueue(send, send->client->queue, draft, &err);
		send->accepted += next - draft;
		if (next != draft)
			refills = 0;
	}
	return draft;
}

/*
 * In a table that outgrows the CPU's caches, a look-up waits for memory twice: for the
 * bucket and for the entry. A batch can overlap those waits.
 */
static noinline void prefetch_look_ups(struct sqsq_send *send, struct sqsq_queue *q)
{
	struct sqsq_draft *draft;
	unsigned int pass;

	for (pass = 0; pass < 2; pass++) {
		for (draft = send->drafts; draft < send->drafts + send->count; draft++) {
			if (draft->status)
				continue;
			if (draft->record->group_len)
				sqsq_table_prefetch(&q->groups.table, draft->group_hash, pass);
			if (draft->record->dedup_id_len)
				sqsq_table_prefetch(&q->dedup.table, draft->fingerprint.low, pass);
		}
	}
}

/*
 * Queues the drafts in order, and returns how many have been given their status: all
 * of them, unless a failure has stopped the batch. Drafts that were not queued keep
 * their bodies.
 */
unsigned int sqsq_send_commit(struct sqsq_send *send)
{
	struct sqsq_queue *q = send->client->queue;
	struct sqsq_draft *draft;
	unsigned int done;
	int err = 0;

	sqsq_queue_lock(q);
	if (send->count > 1 &&
	    (sqsq_table_is_large(&q->dedup.table) || sqsq_table_is_large(&q->groups.table)))
		prefetch_look_ups(send, q);
	draft = enqueue(send, q, send->drafts, &err);
	done = likely(!err) ? send->count : draft - send->drafts;
	send->accepted += done;
	if (unlikely(err))
		done = enqueue_rest(send, draft, err) - send->drafts;
	if (!send->first_error)
		send->client->refused_cost = 0;
	sqsq_queue_unlock(q);
	return done;
}
