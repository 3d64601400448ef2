// SPDX-License-Identifier: GPL-2.0
/*
 * The send ioctl. Records are copied in a window at a time, and each round of up
 * to SQSQ_STEP of them is queued under one hold of the lock. The lock is dropped
 * for whatever is slow: a large body, a SHA-256, memory, or a wait for room.
 */
#include <linux/cred.h>

#include "enqueue.h"
#include "express.h"
#include "file.h"
#include "lock.h"
#include "settings.h"

struct send_scratch {
	struct sqsq_send_result results[SQSQ_STEP];
	char body_id[2 * SHA256_DIGEST_SIZE];
	u8 window[] __aligned(8);
};

/* Fields are read in whole words, so the last word is spare. */
#define WINDOW_SIZE (SQSQ_SCRATCH_SIZE - sizeof(struct send_scratch) - 8)

struct send {
	struct sqsq_file *file;
	struct send_scratch *scratch;
	struct sqsq_window window;	/* what is left of it */
	const u8 __user *records;	/* from where the window starts */
	u32 records_len;
	bool wants_results;
	bool window_faulted;
	bool stopped;
	unsigned int accepted;
	int first_error;
	struct sqsq_patience patience;
};

static __always_inline size_t record_size(const struct sqsq_send_record *record)
{
	size_t contents = sizeof(struct sqsq_indirect);

	if (!(record->flags & SQSQ_INDIRECT)) {
		u64 packed = (u64)record->attributes_len + record->body_len;

		if (unlikely(packed > SQSQ_PACKED_MAX))
			return SIZE_MAX;
		contents = packed;
	}
	return ALIGN(sizeof(*record) + contents + record->group_len + record->dedup_id_len, 8);
}

/* The size of the next record, or zero if the window does not hold all of it. */
static size_t next_size(const struct sqsq_window *window)
{
	size_t left = window->end - window->next, size;

	if (left < sizeof(struct sqsq_send_record))
		return 0;
	size = record_size((const struct sqsq_send_record *)window->next);
	return size <= left ? size : 0;
}

static __always_inline void fill_window(struct send *send)
{
	size_t len = min_t(size_t, send->records_len, WINDOW_SIZE);
	u8 *start = send->scratch->window;
	size_t missed = sqsq_copy_in(start, WINDOW_SIZE, send->records, len);

	send->window.next = start;
	send->window.end = start + len - missed;
	send->window_faulted = missed;
}

/* Between rounds: starts the window at the next record, unless it holds all of that. */
static noinline void slide_window(struct send *send)
{
	size_t used = send->window.next - send->scratch->window;

	if (next_size(&send->window))
		return;
	send->records += used;
	send->records_len -= used;
	fill_window(send);
}

static __always_inline int check_labels(const struct sqsq_queue *q, const struct sqsq_draft *draft)
{
	if (draft->group.len && !sqsq_label_is_valid(draft->group))
		return -SQSQ_E_GROUP;
	if (!q->fifo)
		return draft->dedup_id.len ? -SQSQ_E_FIFO_ONLY : 0;
	if (!draft->group.len)
		return -SQSQ_E_NEED_GROUP;
	if (draft->dedup_id.len)
		return sqsq_label_is_valid(draft->dedup_id) ? 0 : -SQSQ_E_DEDUP_ID;
	return q->settings.dedup == SQSQ_DEDUP_ID ? -SQSQ_E_NEED_DEDUP_ID : 0;
}

static __always_inline int parse(const struct sqsq_queue *q, const struct sqsq_send_record *record,
				 struct sqsq_draft *draft)
{
	const u8 *next = (const u8 *)(record + 1);

	draft->attributes_len = record->attributes_len;
	draft->body_len = record->body_len;
	if (unlikely(record->flags || record->reserved || record->delay_ns)) {
		if (record->flags & ~(SQSQ_DELAY_GIVEN | SQSQ_INDIRECT))
			return -SQSQ_E_FLAGS;
		if (record->reserved)
			return -SQSQ_E_RESERVED;
		if (record->delay_ns && q->fifo)
			return -SQSQ_E_FIFO_DELAY;
		if (!sqsq_delay_is_valid(record->delay_ns, q->settings.retention_ns))
			return -SQSQ_E_DELAY;
		if (record->flags & SQSQ_INDIRECT)
			next += sizeof(struct sqsq_indirect);
	}
	if (unlikely((u64)record->attributes_len + record->body_len > q->settings.max_message))
		return -SQSQ_E_TOO_BIG;
	draft->group = (struct sqsq_label){ next, record->group_len };
	draft->dedup_id = (struct sqsq_label){ next + record->group_len, record->dedup_id_len };
	draft->attributes = next + record->group_len + record->dedup_id_len;
	return check_labels(q, draft);
}

static __always_inline u64 delay_of(const struct sqsq_queue *q,
				    const struct sqsq_send_record *record)
{
	bool given = !q->fifo && (record->delay_ns || (record->flags & SQSQ_DELAY_GIVEN));

	return given ? record->delay_ns : q->settings.delay_ns;
}

/* Reads an indirect body and derives a dedup id, as needed, with the lock dropped. */
static noinline int complete_draft(struct send *send, const struct sqsq_send_record *record,
				   struct sqsq_draft *draft, bool by_body)
	__must_hold(&send->file->queue->lock)
{
	unsigned long transit = sqsq_transit_cost(record->attributes_len + record->body_len);
	struct sqsq_queue *q = send->file->queue;
	struct sqsq_blob *blob = NULL;
	u8 digest[SHA256_DIGEST_SIZE];

	/* A batch of large bodies can take minutes. */
	if (fatal_signal_pending(current))
		return -ERESTARTSYS;
	if (transit) {
		int err = sqsq_account_charge(send->file->account, transit);

		if (err)
			return err;
	}
	sqsq_queue_unlock(q);
	if (record->flags & SQSQ_INDIRECT) {
		blob = sqsq_blob_from_user((const struct sqsq_indirect *)(record + 1),
					   record->attributes_len, record->body_len);
		draft->attributes_len = 0;
		draft->body_len = 0;
	}
	if (by_body && !IS_ERR(blob)) {
		char *id = send->scratch->body_id;

		if (blob)
			sqsq_blob_hash_body(blob, digest);
		else
			sha256(draft->attributes + draft->attributes_len, draft->body_len, digest);
		bin2hex(id, digest, sizeof(digest));
		draft->dedup_id = (struct sqsq_label){ id, 2 * sizeof(digest) };
	}
	cond_resched();
	sqsq_queue_lock(q);
	if (transit)
		sqsq_account_adjust(send->file->account, -transit);
	if (IS_ERR(blob))
		return PTR_ERR(blob);
	draft->blob = blob;
	return 0;
}

static int wait_for_room(struct send *send, const struct sqsq_draft *draft)
{
	unsigned long transit = draft->blob ? sqsq_transit_cost(draft->blob->cost) : 0;
	int err;

	if (transit)
		sqsq_account_adjust(send->file->account, transit);
	err = sqsq_wait_for_room(send->file->queue, draft->cost, send->patience.deadline);
	if (transit)
		sqsq_account_adjust(send->file->account, -transit);
	return err;
}

/* After a draft has met @err: returns 0 if it is worth trying again. */
static noinline int overcome(struct send *send, int err, const struct sqsq_draft *draft,
			     unsigned int *refills)
{
	struct sqsq_queue *q = send->file->queue;
	unsigned long cost = draft->cost;

	if (err == -ENOMEM)
		return sqsq_queue_refill(q, refills) ? 0 : err;
	if (err != -SQSQ_E_FULL)
		return err;
	if (sqsq_queue_has_room(q, cost)) {
		sqsq_group_forget_oldest(q);
		sqsq_queue_relock(q);
		return 0;
	}
	if (sqsq_may_wait(send->file, &send->patience))
		return wait_for_room(send, draft);
	q->counters.refused_full++;
	WRITE_ONCE(send->file->refused_cost, cost);
	sqsq_want_room(q, cost);
	return err;
}

static __always_inline int send_one(struct send *send, struct sqsq_queue *q,
				    const struct sqsq_send_record *record, struct sqsq_draft *draft,
				    u64 *sequence)
{
	unsigned int refills = 0;
	bool by_body;
	int status;

	status = parse(q, record, draft);
	if (unlikely(status))
		return status;
	by_body = q->settings.dedup == SQSQ_DEDUP_BODY && !draft->dedup_id.len;
	if (unlikely(by_body || (record->flags & SQSQ_INDIRECT))) {
		status = complete_draft(send, record, draft, by_body);
		if (status)
			return status;
	}
	do {
		/* Afresh each time, as the lock may have been dropped. */
		draft->delay_ns = delay_of(q, record);
		if (unlikely(draft->stamped != q->now)) {
			draft->stamped = q->now;
			draft->sent_ns = ktime_mono_to_real(q->now);
		}
		status = sqsq_enqueue(q, draft, sequence);
		if (likely(status == SQSQ_DONE))
			return status;
		if (status < 0)
			status = overcome(send, status, draft, &refills);
	} while (!status);

	if (draft->blob) {
		sqsq_queue_discard_blob(q, draft->blob);
		draft->blob = NULL;
	}
	return status;
}

static void note_failure(struct send *send, struct sqsq_send_result *result, int err, bool stop)
{
	*result = (struct sqsq_send_result){ .status = err == -ERESTARTSYS ? -EINTR : err };
	/* With nothing queued, a signal restarts the whole call. */
	if (!send->first_error || (err == -ERESTARTSYS && !send->accepted))
		send->first_error = err;
	send->stopped = stop;
}

/* Returns @done with what the express lane takes of the entries from there up to @max. */
static __always_inline unsigned int send_express(struct send *send, struct sqsq_queue *q,
						 unsigned int done, unsigned int max, u64 sent_ns)
{
	unsigned int count = sqsq_send_run(q, &send->window, max - done, sent_ns), i;

	send->accepted += count;
	if (send->wants_results)
		for (i = 1; i <= count; i++)
			send->scratch->results[done + count - i] =
				sqsq_send_result(q, q->last_sequence + 1 - i, SQSQ_DONE);
	return done + count;
}

/* Likewise for any entries, as far as the window goes. A round deals with at least one. */
static noinline unsigned int send_any(struct send *send, struct sqsq_queue *q, unsigned int done,
				      unsigned int max, u64 sent_ns)
{
	struct sqsq_draft draft = {
		.stamped = q->now, .sent_ns = sent_ns, .sender = current_euid(),
	};
	struct sqsq_send_result *results = send->scratch->results;
	size_t size;

	while (done < max && !send->stopped && (size = next_size(&send->window))) {
		const struct sqsq_send_record *record = (const void *)send->window.next;
		u64 sequence = 0;
		int status;

		send->window.next += size;
		status = send_one(send, q, record, &draft, &sequence);
		if (likely(status > 0)) {
			results[done] = sqsq_send_result(q, sequence, status);
			send->accepted++;
		} else {
			note_failure(send, &results[done], status,
				     q->fifo || q->refusal || status == -ERESTARTSYS);
		}
		done++;
		if (done < max && status > 0 && sqsq_is_bare(record))
			done = send_express(send, q, done, max, draft.sent_ns);
	}
	if (!done)
		note_failure(send, &results[done++],
			     send->window_faulted ? -EFAULT : -SQSQ_E_RECORD, true);
	return done;
}

static __always_inline unsigned int send_round(struct send *send, struct sqsq_queue *q,
					       unsigned int max)
{
	unsigned int done = 0;
	u64 sent_ns;

	sqsq_queue_lock_inline(q);
	sent_ns = ktime_mono_to_real(q->now);
	if (!q->fifo)
		done = send_express(send, q, 0, max, sent_ns);
	if (done < max)
		done = send_any(send, q, done, max, sent_ns);
	if (!send->first_error)
		WRITE_ONCE(send->file->refused_cost, 0);
	sqsq_queue_unlock_inline(q);
	return done;
}

static int write_results(struct sqsq_send_result __user *to, const struct send *send,
			 unsigned int count)
{
	return sqsq_copy_out(to, send->scratch->results, sizeof(send->scratch->results),
			     count * sizeof(*to)) ? -EFAULT : 0;
}

/* Ends a call in which an entry has failed, and @left were never reached. */
static noinline int report_failure(const struct send *send, struct sqsq_send_args __user *user,
				   struct sqsq_send_result __user *results, unsigned int left)
{
	const struct sqsq_send_result not_tried = { .status = -SQSQ_E_NOT_TRIED };

	while (send->wants_results && left--)
		if (copy_to_user(results++, &not_tried, sizeof(not_tried)))
			return -EFAULT;
	if (send->accepted) {
		sqsq_call_report(&user->call, send->first_error);
		return send->accepted;
	}
	if (send->first_error == -ERESTARTSYS && put_user(send->patience.deadline, &user->resume))
		return -EFAULT;
	return send->first_error;
}

int sqsq_send_batch(struct sqsq_file *file, struct sqsq_send_args __user *user,
		    const struct sqsq_send_args *args)
{
	struct sqsq_send_result __user *results;
	struct send send __uninitialized;
	unsigned int left, count;
	int err;

	err = sqsq_check_batch(args->count, 0);
	if (unlikely(err))
		return err;
	results = u64_to_user_ptr(args->results);
	send.file = file;
	send.records = u64_to_user_ptr(args->records);
	send.records_len = args->records_len;
	send.wants_results = args->results;
	send.stopped = false;
	send.accepted = 0;
	send.first_error = 0;
	send.patience = (struct sqsq_patience){ args->wait_ns, args->resume };
	send.scratch = sqsq_scratch_get(file);
	if (unlikely(!send.scratch))
		return -ENOMEM;

	fill_window(&send);
	for (left = args->count;; slide_window(&send)) {
		count = send_round(&send, file->queue, min_t(u32, left, SQSQ_STEP));
		left -= count;
		if (send.wants_results) {
			err = write_results(results, &send, count);
			results += count;
		}
		if (!left || err || send.stopped)
			break;
	}
	sqsq_scratch_put(file, send.scratch);

	if (unlikely(send.first_error) && !err)
		return report_failure(&send, user, results, left);
	return err ?: send.accepted;
}
