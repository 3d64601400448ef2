// SPDX-License-Identifier: GPL-2.0
/* The send ioctl: records in, a round at a time, and results out. */
#include <linux/cred.h>
#include <linux/sched/signal.h>

#include "compat.h"
#include "dev/file.h"

/* A call that needs no more memory than this, as any single message, uses its stack. */
#define STACK_MEMORY 1536

/* Reads the body of an indirect record. Until it is queued, the opener pays for a large one. */
int sqsq_read_body(struct sqsq_client *client, struct sqsq_draft *draft)
{
	const struct sqsq_send_record *record = draft->record;
	const struct sqsq_indirect *from = (const void *)(record + 1);
	u64 len = sqsq_send_record_len(record);
	unsigned long transit;
	struct sqsq_body *body;
	int err;

	/* This only saves a copy. The limit is checked again under the lock. */
	if (len > data_race(client->queue->settings.max_message) || len > SQSQ_MAX_MESSAGE_MAX)
		return -SQSQ_E_TOO_BIG;
	/* A batch of large bodies can take minutes. */
	if (fatal_signal_pending(current))
		return -ERESTARTSYS;
	transit = sqsq_transit_cost(len);
	err = transit ? sqsq_account_charge(client->account, transit) : 0;
	if (err)
		return err;
	body = sqsq_body_from_user(u64_to_user_ptr(from->attributes), record->attributes_len,
				   u64_to_user_ptr(from->body), record->body_len,
				   sqsq_queue_take_spare_body(client->queue));
	if (transit)
		sqsq_account_adjust(client->account, -transit);
	if (!IS_ERR(body))
		draft->large = body;
	cond_resched();
	return PTR_ERR_OR_ZERO(body);
}

static noinline void read_bodies(struct sqsq_send *send)
{
	struct sqsq_draft *draft;

	for (draft = send->drafts; draft < send->drafts + send->count; draft++)
		if (!draft->status && (draft->record->flags & SQSQ_INDIRECT))
			draft->status = sqsq_read_body(send->client, draft);
}

void sqsq_free_unsent_bodies(struct sqsq_send *send)
{
	unsigned int i;

	for (i = 0; i < send->count; i++)
		sqsq_body_put(send->drafts[i].large);
}

/* Makes a round of one failed entry, for a record that could not be read. */
static noinline void prepare_failure(struct sqsq_send *send, int err)
{
	send->drafts[0] = (struct sqsq_draft){ .status = err };
	send->count = 1;
	send->simple = false;
}

static __always_inline int write_results(struct sqsq_send_result __user *to,
					 const struct sqsq_send *send, unsigned int count)
{
	const struct sqsq_draft *draft = send->drafts, *end = draft + count;
	u64 queue = send->client->queue->info.id;

	if (!user_write_access_begin(to, count * sizeof(*to)))
		return -EFAULT;
	for (; draft < end; draft++, to++) {
		bool queued = draft->status > 0;

		unsafe_put_user(queued ? queue : 0, &to->id.queue, fault);
		unsafe_put_user(queued ? draft->sequence : 0, &to->id.sequence, fault);
		unsafe_put_user(queued ? draft->sequence : 0, &to->sequence, fault);
		unsafe_put_user(draft->status, &to->status, fault);
		unsafe_put_user(0, &to->reserved, fault);
	}
	user_write_access_end();
	return 0;
fault:
	user_write_access_end();
	return -EFAULT;
}

static noinline int write_not_tried(struct sqsq_send_result __user *to, unsigned int count)
{
	const struct sqsq_send_result not_tried = { .status = -SQSQ_E_NOT_TRIED };

	while (count--)
		if (copy_to_user(to++, &not_tried, sizeof(not_tried)))
			return -EFAULT;
	return 0;
}

/* Writes @count results: those of @send, which may be NULL, and then SQSQ_E_NOT_TRIED. */
int sqsq_write_results(struct sqsq_send_result __user *to, unsigned int count,
		       const struct sqsq_send *send)
{
	unsigned int done = send ? send->count : 0;

	return done && write_results(to, send, done) ? -EFAULT :
						       write_not_tried(to + done, count - done);
}

/* Each round copies as many records as the @window holds. Fails only at the results. */
static __always_inline int send_rounds(struct sqsq_send *send, const struct sqsq_send_args *args,
				       u8 *window, size_t window_size)
{
	struct sqsq_send_result __user *results = u64_to_user_ptr(args->results);
	const u8 __user *records = u64_to_user_ptr(args->records);
	size_t records_len = args->records_len;
	unsigned int left = args->count;

	do {
		size_t len = min(records_len, window_size);
		size_t missed = copy_from_user(window, records, len);
		size_t used = sqsq_send_prepare(send, window, len - missed,
						min(left, SQSQ_STEP + 0U));
		unsigned int done;

		if (unlikely(!used))
			prepare_failure(send, missed ? -EFAULT : -SQSQ_E_RECORD);
		else if (unlikely(send->has_indirect))
			read_bodies(send);
		done = sqsq_send_commit(send);
		if (unlikely(send->has_indirect))
			sqsq_free_unsent_bodies(send);
		if (results && write_results(results + (args->count - left), send, done))
			return -EFAULT;
		left -= done;
		if (unlikely(send->stopped || !used))
			return results ? write_not_tried(results + (args->count - left), left) : 0;
		records += used;
		records_len -= used;
	} while (left);
	return 0;
}

int sqsq_ioctl_send(struct sqsq_file *file, union sqsq_args *call, union sqsq_args __user *user)
{
	u8 stack[STACK_MEMORY] __aligned(8) __uninitialized;
	const struct sqsq_send_args *args = &call->send;
	size_t drafts_size = min(args->count, SQSQ_STEP + 0U) * sizeof(struct sqsq_draft);
	/* Fields are read in whole words, so the window has a spare one. */
	bool fits_stack = drafts_size + (u64)args->records_len + 8 <= sizeof(stack);
	struct sqsq_send send = {
		.client = &file->client,
		.timeout = { args->wait_ns && sqsq_file_may_wait(file) ? args->wait_ns : 0,
			     args->resume },
		.sender = current_euid(),
	};
	int result = sqsq_check_batch(args->count, 0);
	void *memory;

	if (unlikely(result))
		return result;
	memory = fits_stack ? stack : sqsq_scratch_get(file);
	if (unlikely(!memory))
		return -ENOMEM;
	send.drafts = memory;
	result = send_rounds(&send, args, memory + drafts_size,
			     (fits_stack ? sizeof(stack) : SQSQ_SCRATCH_SIZE) - drafts_size - 8);
	if (!fits_stack)
		sqsq_scratch_put(file, memory);
	/* Pairs with the cmpxchg in sqsq_mmap(). */
	if ((args->call.flags & SQSQ_OPEN_RING) && smp_load_acquire(&file->poster) && send.accepted)
		sqsq_ring_open(file->poster, send.sender);

	if (unlikely(send.first_error) && send.accepted)
		sqsq_report_error(user, send.first_error);
	result = result ?: send.accepted ?: send.first_error;
	return sqsq_update_resume(&user->send.resume, args->resume, &send.timeout, result);
}
