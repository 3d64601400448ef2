// SPDX-License-Identifier: GPL-2.0
/*
 * The send ioctl. Records are copied in a window at a time, and each round of up
 * to SQSQ_STEP of them is queued under one hold of the lock. The lock is dropped
 * for whatever is slow: a large body, a SHA-256, memory, or a wait for room.
 */
#include <linux/cred.h>

#include "enqueue.h"
#include "file.h"
#include "settings.h"
#include "wait.h"

struct send_scratch {
	struct sqsq_send_result results[SQSQ_STEP];
	char body_id[2 * SHA256_DIGEST_SIZE];
	u8 window[] __aligned(8);
};

#define WINDOW_SIZE (SQSQ_SCRATCH_SIZE - sizeof(struct send_scratch))

struct send {
	struct sqsq_file *file;
	struct send_scratch *scratch;
	const u8 *next, *end;		/* what is left of the window */
	const u8 __user *unread;	/* the records from @next on */
	u32 unread_len;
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
static __always_inline size_t next_size(const struct send *send)
{
	size_t left = send->end - send->next, size;

	if (left < sizeof(struct sqsq_send_record))
		return 0;
	size = record_size((const struct sqsq_send_record *)send->next);
	return size <= left ? size : 0;
}

/* Makes sure that the window holds the next record. */
static __always_inline int fill_window(struct send *send)
{
	size_t len = min_t(size_t, send->unread_len, WINDOW_SIZE), missed;

	if (next_size(send))
		return 0;
	missed = copy_from_user(send->scratch->window, send->unread, len);
	send->next = send->scratch->window;
	send->end = send->next + len - missed;
	if (likely(next_size(send)))
		return 0;
	return missed ? -EFAULT : -SQSQ_E_RECORD;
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
	draft->delay_ns = q->settings.delay_ns;
	if (unlikely(record->flags || record->reserved || record->delay_ns)) {
		if (record->flags & ~(SQSQ_DELAY_GIVEN | SQSQ_INDIRECT))
			return -SQSQ_E_FLAGS;
		if (record->reserved)
			return -SQSQ_E_RESERVED;
		if (record->delay_ns && q->fifo)
			return -SQSQ_E_FIFO_DELAY;
		if (!sqsq_delay_is_valid(record->delay_ns, q->settings.retention_ns))
			return -SQSQ_E_DELAY;
		if (record->delay_ns || (!q->fifo && (record->flags & SQSQ_DELAY_GIVEN)))
			draft->delay_ns = record->delay_ns;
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

/* Reads an indirect body and derives a dedup id, as needed, with the lock dropped. */
static noinline int complete_draft(struct send *send, const struct sqsq_send_record *record,
				   struct sqsq_draft *draft, bool by_body)
	__must_hold(&send->file->queue->lock)
{
	struct sqsq_queue *q = send->file->queue;
	struct sqsq_blob *blob = NULL;
	u8 digest[SHA256_DIGEST_SIZE];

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
	if (IS_ERR(blob))
		return PTR_ERR(blob);
	draft->blob = blob;
	return 0;
}

/* After a draft has met @err: returns 0 if it is worth trying again. */
static noinline int overcome(struct send *send, int err, unsigned long cost, unsigned int *refills)
	__must_hold(&send->file->queue->lock)
{
	struct sqsq_queue *q = send->file->queue;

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
		return sqsq_wait_for_room(q, cost, send->patience.deadline);
	q->counters.refused_full++;
	send->file->refused_cost = cost;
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
		status = sqsq_enqueue(q, draft, sequence);
		if (likely(status == SQSQ_DONE))
			return status;
		if (status < 0)
			status = overcome(send, status, draft->cost, &refills);
	} while (!status);

	if (draft->blob) {
		sqsq_queue_discard_blob(q, draft->blob);
		draft->blob = NULL;
	}
	return status;
}

static bool stops_batch(const struct sqsq_queue *q, int err)
{
	return q->fifo || err == -ERESTARTSYS || err == -SQSQ_E_DESTROYED;
}

struct progress {
	unsigned int accepted;
	int first_error;
	bool stopped;
};

static noinline void note_failure(struct progress *progress, struct sqsq_send_result *result,
				  int err, bool stop)
{
	*result = (struct sqsq_send_result){ .status = err == -ERESTARTSYS ? -EINTR : err };
	/* With nothing queued, a signal restarts the whole call. */
	if (!progress->first_error || (err == -ERESTARTSYS && !progress->accepted))
		progress->first_error = err;
	progress->stopped = stop;
}

/* Deals with up to @max records, and returns how many: at least one. */
static __always_inline unsigned int send_round(struct send *send, unsigned int max,
					       struct progress *progress)
{
	struct sqsq_send_result *result = send->scratch->results;
	struct sqsq_queue *q = send->file->queue;
	struct sqsq_draft draft __uninitialized;
	unsigned int done = 0;
	int status;
	size_t size;

	status = fill_window(send);
	if (unlikely(status)) {
		note_failure(progress, result, status, true);
		return 1;
	}
	draft.blob = NULL;
	draft.cost = 0;
	draft.sender = current_euid();

	sqsq_queue_lock(q);
	draft.sent_ns = ktime_mono_to_real(q->now);
	for (; done < max && (size = next_size(send)); result++) {
		u64 sequence = 0;

		status = send_one(send, q, (const struct sqsq_send_record *)send->next, &draft,
				  &sequence);
		send->next += size;
		send->unread += size;
		send->unread_len -= size;
		done++;
		if (likely(status > 0)) {
			*result = (struct sqsq_send_result){
				.id = { q->info.id, sequence },
				.sequence = sequence,
				.status = status,
			};
			progress->accepted++;
			continue;
		}
		note_failure(progress, result, status, stops_batch(q, status));
		if (progress->stopped)
			break;
	}
	if (progress->accepted && !progress->first_error)
		send->file->refused_cost = 0;
	sqsq_queue_unlock(q);
	return done;
}

static __always_inline int write_results(struct sqsq_send_result __user *to,
					 const struct sqsq_send_result *results, unsigned int count)
{
	/* The constant size is cheaper. */
	if (count == 1)
		return copy_to_user(to, results, sizeof(*results)) ? -EFAULT : 0;
	return copy_to_user(to, results, count * sizeof(*results)) ? -EFAULT : 0;
}

static noinline int write_not_tried(struct sqsq_send_result __user *to, unsigned int count)
{
	const struct sqsq_send_result not_tried = { .status = -SQSQ_E_NOT_TRIED };

	while (count--)
		if (write_results(to++, &not_tried, 1))
			return -EFAULT;
	return 0;
}

int sqsq_ioctl_send(struct sqsq_file *file, struct sqsq_send_args __user *user)
{
	struct sqsq_send_args args __uninitialized;
	struct sqsq_send_result __user *results;
	struct progress progress = {};
	unsigned int done = 0, count;
	struct send send;
	int err;

	err = sqsq_call_begin(file, &args, user, sizeof(args), 0, SQSQ_WRITE) ?:
	      sqsq_check_batch(args.count, 0);
	if (unlikely(err))
		return err;
	results = u64_to_user_ptr(args.results);
	send = (struct send){
		.file = file,
		.scratch = sqsq_scratch_get(file),
		.unread = u64_to_user_ptr(args.records),
		.unread_len = args.records_len,
		.patience = { args.wait_ns, args.resume },
	};
	if (unlikely(!send.scratch))
		return -ENOMEM;

	do {
		count = send_round(&send, min_t(u32, args.count - done, SQSQ_STEP), &progress);
		if (results)
			err = write_results(results + done, send.scratch->results, count);
		done += count;
	} while (done < args.count && !err && !progress.stopped);
	sqsq_scratch_put(file, send.scratch);

	if (likely(!progress.first_error))
		return err ?: progress.accepted;
	if (results && (err || write_not_tried(results + done, args.count - done)))
		return -EFAULT;
	if (progress.accepted) {
		sqsq_call_report(&user->call, progress.first_error);
		return progress.accepted;
	}
	if (progress.first_error == -ERESTARTSYS && put_user(send.patience.deadline, &user->resume))
		return -EFAULT;
	return progress.first_error;
}
