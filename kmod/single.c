// SPDX-License-Identifier: GPL-2.0
/*
 * The way into send and receive. A call for one small message, with nothing but
 * defaults, needs none of the machinery of a batch: it takes the express lane
 * through a buffer on the stack. Any other call, and any that the express lane
 * turns away, goes on to send.c or receive.c.
 */
#include "express.h"
#include "file.h"
#include "lock.h"

/* Holds a bare message of SQSQ_PACKED_MAX bytes as either kind of record, and a spare word. */
#define BUFFER_SIZE (sizeof(struct sqsq_record) + SQSQ_PACKED_MAX + 16)

/* A caller may not know that it was restarted, and must be able to reuse its argument. */
static __always_inline void clear_resume(u64 __user *user, u64 resume, int result)
{
	if (unlikely(resume) && result != -ERESTARTSYS)
		put_user(0, user);
}

/* Returns 1, an error, or 0 having done nothing. */
static __always_inline int send_single(struct sqsq_queue *q, const struct sqsq_send_args *args)
{
	u8 buffer[BUFFER_SIZE] __aligned(8) __uninitialized;
	struct sqsq_window window = { buffer, buffer + args->records_len };
	struct sqsq_send_result result;
	unsigned int sent;
	u64 sequence;

	if (q->fifo || args->records_len > BUFFER_SIZE - 8 ||
	    args->records_len < sizeof(struct sqsq_send_record) ||
	    sqsq_copy_in(buffer, BUFFER_SIZE, u64_to_user_ptr(args->records), args->records_len) ||
	    !sqsq_is_bare((struct sqsq_send_record *)buffer))
		return 0;

	sqsq_queue_lock_inline(q);
	sent = sqsq_express_send(q, &window, 1, ktime_mono_to_real(q->now));
	sequence = q->last_sequence;
	sqsq_queue_unlock_inline(q);

	if (!sent || !args->results)
		return sent;
	result = sqsq_send_result(q, sequence, SQSQ_DONE);
	return copy_to_user(u64_to_user_ptr(args->results), &result, sizeof(result)) ? -EFAULT : 1;
}

long sqsq_ioctl_send(struct sqsq_file *file, struct sqsq_send_args __user *user)
{
	struct sqsq_send_args args __uninitialized;
	int result;

	result = sqsq_call_begin(file, &args, user, sizeof(args), 0, SQSQ_WRITE);
	if (unlikely(result))
		return sqsq_call_fail(user, result);
	if (args.count == 1 && !READ_ONCE(file->refused_cost))
		result = send_single(file->queue, &args);
	result = result ?: sqsq_send_batch(file, user, &args);
	clear_resume(&user->resume, args.resume, result);
	return sqsq_call_end(user, result);
}

static __always_inline bool asks_for_defaults(const struct sqsq_receive_args *args)
{
	return args->max <= 1 && args->delete_count <= 1 && !args->visibility_ns &&
	       !(args->call.flags & SQSQ_VISIBILITY_GIVEN) && !args->attempt_id_len &&
	       !args->reserved;
}

/* Returns the size of the record that it has put into @buffer, or 0. */
static __always_inline size_t take_single(struct sqsq_file *file, struct sqsq_queue *q, u8 *buffer,
					  size_t room)
{
	struct sqsq_message *message = q->groups.alone ? q->groups.alone->next : NULL;
	struct sqsq_terms terms;
	u8 *end = buffer;

	if (!message || q->paused || sqsq_queue_at_lease_limit(q))
		return 0;
	terms = sqsq_terms(q, q->settings.visibility_ns, sqsq_file_holder(file));
	if (!sqsq_express_take(q, &end, buffer + room, &terms, &message, 1))
		return 0;
	sqsq_note_deliveries(q, &terms, 1);
	return end - buffer;
}

/* Returns 1, an error, or 0 having at most done the delete, whose status then says so. */
static __always_inline int receive_single(struct sqsq_file *file,
					  const struct sqsq_receive_args *args)
{
	struct sqsq_lease_op __user *user_op = u64_to_user_ptr(args->deletes);
	void __user *user_buffer = u64_to_user_ptr(args->buffer.address);
	u8 buffer[BUFFER_SIZE] __aligned(8) __uninitialized;
	struct sqsq_lease_op op __uninitialized;
	struct sqsq_queue *q = file->queue;
	unsigned int deleted = 0;
	size_t size = 0;

	/* A glance without the lock, to spare other queues the detour. */
	if (!data_race(q->groups.alone && q->count[SQSQ_READY]))
		return 0;
	if (args->delete_count && sqsq_read_words(&op, user_op, sizeof(op)))
		return -EFAULT;

	sqsq_queue_lock_inline(q);
	if (args->delete_count)
		deleted = sqsq_express_delete(q, &op, 1);
	if (deleted == args->delete_count)
		size = take_single(file, q, buffer, min_t(size_t, args->buffer.len, BUFFER_SIZE));
	sqsq_queue_unlock_inline(q);

	if (likely(!deleted || !put_user(SQSQ_DONE, &user_op->status))) {
		if (!size)
			return 0;
		if (!sqsq_copy_out(user_buffer, buffer, BUFFER_SIZE, size))
			return 1;
	}
	if (size) {
		sqsq_queue_lock(q);
		sqsq_lease_undo(q, (struct sqsq_record *)buffer);
		sqsq_queue_unlock(q);
	}
	return -EFAULT;
}

long sqsq_ioctl_receive(struct sqsq_file *file, struct sqsq_receive_args __user *user)
{
	struct sqsq_receive_args args __uninitialized;
	int result;

	result = sqsq_call_begin(file, &args, user, sizeof(args),
				 SQSQ_WAIT_GIVEN | SQSQ_VISIBILITY_GIVEN | SQSQ_ONE_PER_GROUP,
				 SQSQ_READ);
	if (unlikely(result))
		return sqsq_call_fail(user, result);
	if (asks_for_defaults(&args))
		result = receive_single(file, &args);
	result = result ?: sqsq_receive_batch(file, user, &args);
	clear_resume(&user->resume, args.resume, result);
	return sqsq_call_end(user, result);
}
