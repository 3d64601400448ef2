// SPDX-License-Identifier: GPL-2.0
/*
 * The way into a send. One message needs none of the machinery of a batch: its
 * record is read to the stack and queued from there. A batch, and a message that
 * fails here for any reason, goes on to send.c.
 */
#include "batch.h"
#include "enqueue.h"
#include "express.h"
#include "lock.h"

#define RECORD_MAX (sizeof(struct sqsq_send_record) + 2 * SQSQ_LABEL_MAX + SQSQ_PACKED_MAX)

static __always_inline int report(const struct sqsq_queue *q, const struct sqsq_send_args *args,
				  u64 sequence, enum sqsq_status status)
{
	struct sqsq_send_result result;

	if (!args->results)
		return 1;
	result = sqsq_send_result(q, sequence, status);
	return sqsq_write_words(u64_to_user_ptr(args->results), &result, sizeof(result)) ?: 1;
}

/* These three return 1, an error, or 0 having done nothing. */
static __always_inline int send_any(struct sqsq_queue *q, const struct sqsq_send_args *args,
				    const u8 *buffer)
{
	const struct sqsq_send_record *record = (const void *)buffer;
	struct sqsq_draft draft = { .record = record };
	int status;

	if (!sqsq_send_record_size(buffer, buffer + args->records_len))
		return 0;
	/* A glance without the lock, only to save a wasted try. */
	if (data_race(sqsq_needs_body_id(q, record)))
		return 0;
	if ((record->flags & SQSQ_INDIRECT) && (sqsq_send_record_len(record) > SQSQ_FREE_TRANSIT ||
						sqsq_blob_from_user(record, &draft.blob)))
		return 0;

	sqsq_queue_lock_inline(q);
	draft.sent_ns = ktime_mono_to_real(q->now);
	status = sqsq_enqueue(q, &draft);
	if (draft.blob)
		sqsq_queue_discard_blob(q, draft.blob);
	sqsq_queue_unlock_inline(q);
	return status > SQSQ_PENDING ? report(q, args, draft.sequence, status) : 0;
}

static __always_inline int send_bare(struct sqsq_queue *q, const struct sqsq_send_args *args,
				     const u8 *buffer)
{
	struct sqsq_window window = { buffer, buffer + args->records_len };
	u64 sequence = 0;

	sqsq_queue_lock_inline(q);
	if (likely(sqsq_express_send(q, &window, 1, ktime_mono_to_real(q->now), true)))
		sequence = q->last_sequence;
	sqsq_queue_unlock_inline(q);
	return likely(sequence) ? report(q, args, sequence, SQSQ_DONE) : 0;
}

static __always_inline int send_one(struct sqsq_queue *q, const struct sqsq_send_args *args)
{
	/* Fields are read in whole words, so the last word is spare. */
	u8 buffer[RECORD_MAX + 8] __aligned(8) __uninitialized;
	const struct sqsq_send_record *record = (const void *)buffer;
	size_t len = args->records_len;
	int result = 0;

	if (len > RECORD_MAX || len < sizeof(*record) ||
	    sqsq_copy_in(buffer, RECORD_MAX, u64_to_user_ptr(args->records), len))
		return 0;
	if (sqsq_is_bare(record) && !record->attributes_len)
		result = send_bare(q, args, buffer);
	return result ?: send_any(q, args, buffer);
}

long sqsq_ioctl_send(struct sqsq_file *file, struct sqsq_send_args __user *user)
{
	struct sqsq_send_args args __uninitialized;
	int result;

	result = sqsq_call_begin(file, &args, user, sizeof(args), 0, SQSQ_WRITE);
	if (unlikely(result))
		return sqsq_call_fail(user, result);
	if (args.count == 1 && !READ_ONCE(file->refused_cost))
		result = send_one(file->queue, &args);
	result = result ?: sqsq_send_batch(file, user, &args);
	sqsq_clear_resume(&user->resume, args.resume, result);
	return sqsq_call_end(user, result);
}
