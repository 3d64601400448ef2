// SPDX-License-Identifier: GPL-2.0
/* A consumer's ioctls: receive, and the three that take handles. */
#include "compat.h"
#include "dev/file.h"

/* The entries that fit on the stack, where they need no memory. */
#define OPS_ON_STACK 32

static_assert(sizeof(struct sqsq_chunk) + OPS_ON_STACK * sizeof(struct sqsq_lease_op) <=
	      SQSQ_CHUNK_MIN);

struct tally {
	unsigned int failed;
	int first_error;
};

static __always_inline int read_ops(struct sqsq_acks *acks, struct sqsq_lease_op *ops,
				    const struct sqsq_lease_op __user *from, unsigned int count)
{
	acks->ops = ops;
	acks->count = count;
	return count && copy_from_user(ops, from, count * sizeof(*ops)) ? -EFAULT : 0;
}

static __always_inline int write_statuses(const struct sqsq_acks *acks,
					  struct sqsq_lease_op __user *to)
{
	const s32 *status = acks->statuses, *end = status + acks->count;

	if (!acks->count)
		return 0;
	if (!user_write_access_begin(to, acks->count * sizeof(*to)))
		return -EFAULT;
	for (; status < end; status++, to++)
		unsafe_put_user(*status, &to->status, fault);
	user_write_access_end();
	return 0;
fault:
	user_write_access_end();
	return -EFAULT;
}

int sqsq_write_statuses(const struct sqsq_acks *acks, struct sqsq_lease_op __user *to)
{
	return write_statuses(acks, to);
}

/* Reads, applies and reports @count entries. Fails only with -EFAULT. */
static noinline int run_ops(struct sqsq_queue *q, struct sqsq_lease_op __user *user,
			    unsigned int count, sqsq_answer_t *answer, struct tally *tally)
{
	struct sqsq_lease_op ops[OPS_ON_STACK] __uninitialized;
	struct sqsq_acks acks __uninitialized;
	unsigned int i;

	for (; count; count -= acks.count, user += acks.count) {
		if (read_ops(&acks, ops, user, min(count, OPS_ON_STACK + 0U)))
			return -EFAULT;
		sqsq_queue_lock(q);
		answer(q, &acks);
		sqsq_queue_unlock(q);
		if (write_statuses(&acks, user))
			return -EFAULT;
		for (i = 0; i < acks.count; i++)
			if (unlikely(acks.statuses[i] < 0) && !tally->failed++)
				tally->first_error = acks.statuses[i];
	}
	return 0;
}

static int answer_batch(struct sqsq_file *file, const struct sqsq_lease_args *args,
			union sqsq_args __user *user, sqsq_answer_t *answer)
{
	struct tally tally = {};
	int err = sqsq_check_batch(args->count, args->reserved) ?:
		  run_ops(file->client.queue, u64_to_user_ptr(args->ops), args->count, answer,
			  &tally);

	if (err || !tally.failed)
		return err ?: args->count;
	/* An entry may come in with any number as its status, which must not become the result. */
	err = tally.first_error;
	if (err > -SQSQ_E_SIZE || err < -MAX_ERRNO)
		err = -EINVAL;
	if (tally.failed == args->count)
		return err;
	sqsq_report_error(user, err);
	return args->count - tally.failed;
}

int sqsq_ioctl_delete(struct sqsq_file *file, union sqsq_args *args, union sqsq_args __user *user)
{
	return answer_batch(file, &args->lease, user, sqsq_delete);
}

int sqsq_ioctl_change_visibility(struct sqsq_file *file, union sqsq_args *args,
				 union sqsq_args __user *user)
{
	return answer_batch(file, &args->lease, user, sqsq_change_visibility);
}

int sqsq_ioctl_reject(struct sqsq_file *file, union sqsq_args *args, union sqsq_args __user *user)
{
	return answer_batch(file, &args->lease, user, sqsq_reject);
}

static noinline int read_attempt_id(struct sqsq_queue *q, const struct sqsq_receive_args *args,
				    struct sqsq_fingerprint *fingerprint)
{
	char text[SQSQ_LABEL_SIZE] = {};
	struct sqsq_label id = { text, args->attempt_id_len };

	if (id.len > SQSQ_LABEL_MAX)
		return -SQSQ_E_ATTEMPT_ID;
	if (copy_from_user(text, u64_to_user_ptr(args->attempt_id), id.len))
		return -EFAULT;
	*fingerprint = sqsq_fingerprint(id, &q->dedup.key);
	return sqsq_label_is_valid(id) ? 0 : -SQSQ_E_ATTEMPT_ID;
}

static __always_inline int read_request(struct sqsq_file *file,
					const struct sqsq_receive_args *args,
					struct sqsq_receive *receive)
{
	if (unlikely(args->reserved))
		return -SQSQ_E_RESERVED;
	if (unlikely(args->max > SQSQ_BATCH_MAX || args->delete_count > SQSQ_BATCH_MAX))
		return -SQSQ_E_COUNT;
	if (unlikely(args->visibility_ns > SQSQ_VISIBILITY_MAX))
		return -SQSQ_E_VISIBILITY;
	receive->client = &file->client;
	receive->max = args->max ?: 1;
	receive->flags = args->call.flags | (args->visibility_ns ? SQSQ_VISIBILITY_GIVEN : 0);
	receive->visibility_ns = args->visibility_ns;
	receive->timeout = (struct sqsq_timeout){ args->wait_ns, args->resume };
	if (unlikely(!sqsq_file_may_wait(file))) {
		receive->timeout.wait_ns = 0;
		receive->flags |= SQSQ_WAIT_GIVEN;
	}
	receive->has_attempt_id = false;
	if (likely(!args->attempt_id_len))
		return 0;
	receive->has_attempt_id = file->client.queue->fifo;
	return read_attempt_id(file->client.queue, args, &receive->attempt_id);
}

/* The last @count deletes share the receive's hold of the lock, and its @memory. */
static __always_inline int delete_and_receive(struct sqsq_file *file, struct sqsq_receive *receive,
					      const struct sqsq_buffer *buffer,
					      struct sqsq_lease_op __user *deletes,
					      unsigned int count)
{
	struct sqsq_reply *reply = &receive->reply;
	int err = read_ops(&receive->deletes, (void *)reply->chunk->records, deletes, count);

	if (unlikely(err))
		return err;
	err = sqsq_receive(receive);
	err = write_statuses(&receive->deletes, deletes) ?: err ?:
	      sqsq_reply_to_user(file, reply, buffer);
	if (unlikely(err) && reply->count)
		sqsq_receive_undo(receive);
	count = reply->count;
	if (unlikely(!sqsq_reply_is_plain(reply)))
		sqsq_reply_clear(reply);
	return err ?: count;
}

int sqsq_ioctl_receive(struct sqsq_file *file, union sqsq_args *call, union sqsq_args __user *user)
{
	u8 stack[SQSQ_CHUNK_MIN] __aligned(8) __uninitialized;
	const struct sqsq_receive_args *args = &call->receive;
	struct sqsq_lease_op __user *deletes = u64_to_user_ptr(args->deletes);
	bool fits_stack = args->max <= 1 && args->delete_count <= OPS_ON_STACK;
	struct sqsq_receive receive __uninitialized;
	int result = read_request(file, args, &receive);
	unsigned int early;
	void *memory;

	if (unlikely(result))
		return result;
	memory = fits_stack ? stack : sqsq_scratch_get(file);
	/*
	 * The deletes are done whatever becomes of the receive, even if there is no memory
	 * for it.
	 */
	early = args->delete_count - min(args->delete_count, memory ? SQSQ_ACKS_MAX : 0U);
	if (unlikely(early))
		result = run_ops(file->client.queue, deletes, early, sqsq_delete,
				 &(struct tally){});
	if (unlikely(!memory))
		return result ?: -ENOMEM;
	sqsq_reply_init(&receive.reply, memory, fits_stack ? sizeof(stack) : SQSQ_SCRATCH_SIZE,
			args->buffer.len);
	result = result ?: delete_and_receive(file, &receive, &args->buffer, deletes + early,
					      args->delete_count - early);
	if (!fits_stack)
		sqsq_scratch_put(file, memory);

	if (unlikely(result == -SQSQ_E_SHORT_BUFFER))
		result = put_user(receive.reply.needed, &user->receive.buffer.out_needed) ?: result;
	return sqsq_update_resume(&user->receive.resume, args->resume, &receive.timeout, result);
}

int sqsq_ioctl_cancel_waits(struct sqsq_file *file, union sqsq_args *args,
			    union sqsq_args __user *user)
{
	sqsq_client_cancel_waits(&file->client, !(args->call.flags & SQSQ_ALLOW_WAITS));
	return 0;
}
