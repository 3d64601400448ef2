// SPDX-License-Identifier: GPL-2.0
/*
 * The way into a receive. A call for one message, with at most one delete, needs
 * none of the machinery of a batch: it takes the express lane through a buffer on
 * the stack. Any other call, and any that the express lane turns away, goes on to
 * receive.c.
 */
#include "batch.h"
#include "express.h"
#include "lock.h"

/* Holds any one record that has no blob, as a piece of a reply. */
#define BUFFER_SIZE (sizeof(struct sqsq_piece) + sizeof(struct sqsq_record) + \
		     2 * SQSQ_LABEL_SIZE + SQSQ_PACKED_MAX + 16)

struct receive {
	struct sqsq_receive_args args;
	struct sqsq_lease_op delete;		/* if @args has one */
	union {
		struct sqsq_record record;
		u8 buffer[BUFFER_SIZE];
	};
};

static __always_inline bool asks_for_one(const struct sqsq_receive_args *args)
{
	return (args->max | args->delete_count) <= 1 && !args->visibility_ns &&
	       !(args->call.flags & SQSQ_VISIBILITY_GIVEN) && !args->attempt_id_len &&
	       !args->reserved;
}

/* As sqsq_express_take(), but the record lacks what *@blob, a reference, has. */
static __always_inline size_t take_large(struct sqsq_queue *q, const struct sqsq_terms *terms,
					 struct sqsq_message *message, struct receive *receive,
					 struct sqsq_blob **blob)
{
	unsigned long words = sqsq_message_inline_words(message);
	u32 size = sqsq_record_size(message), cgroup = sqsq_current_cgroup();

	if (message->receipt || size > receive->args.buffer.len ||
	    sqsq_transit_cost((*sqsq_message_blob(message))->cost) ||
	    !sqsq_may_lease_untouched(q, message, cgroup, q->fifo))
		return 0;
	sqsq_lease_untouched(q, message, terms, cgroup);
	sqsq_describe_first_delivery(q, message, &receive->record, size, words, true);
	sqsq_note_untouched_leases(q, message, 1, q->fifo);
	*blob = sqsq_record_set_blob(&receive->record, message);
	return sqsq_record_inline_size(message->group, words);
}

/*
 * Returns the size of the record that it has written, or 0. Without a place for
 * a @blob it is for a small message in a queue that has no groups.
 */
static __always_inline size_t take(struct sqsq_file *file, struct sqsq_queue *q,
				   struct sqsq_message *message, struct receive *receive,
				   struct sqsq_blob **blob)
{
	struct sqsq_terms terms;
	size_t size;

	if (unlikely(!message || q->paused || sqsq_queue_at_lease_limit(q)))
		return 0;
	terms = sqsq_terms(q, q->settings.visibility_ns, sqsq_file_holder(file));
	if (unlikely(!sqsq_may_express_take(q, &terms)))
		return 0;
	if (blob && message->marks == SQSQ_MARK_LARGE)
		size = take_large(q, &terms, message, receive, blob);
	else
		size = sqsq_express_take(q, &terms, message, &receive->record,
					 receive->args.buffer.len, blob);
	if (likely(size))
		sqsq_note_deliveries(q, &terms, 1);
	return size;
}

static __always_inline int report_delete(const struct receive *receive)
{
	struct sqsq_lease_op __user *user = u64_to_user_ptr(receive->args.deletes);

	if (!receive->args.delete_count)
		return 0;
	/* With the reserved field beside it, as that came in, the status is one word. */
	return sqsq_write_words(&user->status, &receive->delete.status, sizeof(u64));
}

static noinline int undo(struct sqsq_queue *q, const struct sqsq_record *record)
{
	sqsq_queue_lock(q);
	sqsq_lease_undo(q, record);
	sqsq_queue_unlock(q);
	return -EFAULT;
}

/* Drops the lock, and copies out a record of @size, and its @blob if it has one. */
static __always_inline int hand_over(struct sqsq_queue *q, const struct receive *receive,
				     size_t size, struct sqsq_blob *blob)
{
	u8 __user *to = u64_to_user_ptr(receive->args.buffer.address);
	bool failed;

	sqsq_queue_unlock_inline(q);
	failed = report_delete(receive) || sqsq_copy_out(to, receive->buffer, BUFFER_SIZE, size);
	if (blob) {
		to += size;
		failed = failed || sqsq_blob_to_user(blob, &to);
		sqsq_blob_put(blob);
	}
	return unlikely(failed) ? undo(q, &receive->record) : 1;
}

static noinline int end_interrupted(struct sqsq_queue *q, struct sqsq_receive_args __user *user,
				    const struct receive *receive, u64 deadline, int err)
	__releases(&q->lock)
{
	sqsq_queue_unlock(q);
	if (err == -ERESTARTSYS && put_user(deadline, &user->resume))
		return -EFAULT;
	return report_delete(receive) ?: err;
}

/* The group whose turn it is, or NULL if there is none or that takes weighing. */
static __always_inline struct sqsq_group *obvious_group(struct sqsq_queue *q)
{
	if (q->groups.alone || q->groups.listed[SQSQ_SECOND_IN_LINE])
		return q->groups.alone;
	return sqsq_group_first(q, SQSQ_FIRST_IN_LINE);
}

/* The second try, which also knows of groups, large messages and waiting. */
static __always_inline int receive_any(struct sqsq_file *file,
				       struct sqsq_receive_args __user *user,
				       struct receive *receive)
{
	struct sqsq_receive_args *args = &receive->args;
	struct sqsq_queue *q = file->queue;
	struct sqsq_patience patience = {};
	struct sqsq_blob *blob = NULL;
	struct sqsq_group *group;
	size_t size;

	if (args->delete_count && receive->delete.status == SQSQ_PENDING &&
	    !(sqsq_may_express_delete(q) && sqsq_express_delete(q, &receive->delete, 1, true)))
		goto give_up;
	if (!sqsq_queue_available_groups(q) && !q->refusal && !sqsq_queue_at_lease_limit(q)) {
		int err = 0;

		patience = sqsq_receive_patience(q, args);
		if (sqsq_may_wait(file, &patience))
			err = sqsq_wait_for_message(file, 1, patience.deadline);
		if (err)
			return end_interrupted(q, user, receive, patience.deadline, err);
	}
	group = obvious_group(q);
	size = group ? take(file, q, sqsq_group_next(q, group), receive, &blob) : 0;
	if (size) {
		sqsq_group_update_after_take(q, group);
		return hand_over(q, receive, size, blob);
	}
	if (patience.wait_ns)
		args->resume = patience.deadline;
give_up:
	return sqsq_receive_take_over(file, user, args, &receive->delete, receive->buffer,
				      BUFFER_SIZE);
}

static __always_inline int receive_one(struct sqsq_file *file,
				       struct sqsq_receive_args __user *user,
				       struct receive *receive)
{
	struct sqsq_lease_op *delete = &receive->delete;
	bool deletes = receive->args.delete_count;
	struct sqsq_queue *q = file->queue;
	size_t size = 0;

	if (deletes && sqsq_read_words(delete, u64_to_user_ptr(receive->args.deletes),
				       sizeof(*delete)))
		return -EFAULT;
	sqsq_queue_lock_inline(q);
	if (q->groups.alone &&
	    (!deletes || (sqsq_may_express_delete(q) && sqsq_express_delete(q, delete, 1, false))))
		size = take(file, q, q->groups.shared->next, receive, NULL);
	return size ? hand_over(q, receive, size, NULL) : receive_any(file, user, receive);
}

long sqsq_ioctl_receive(struct sqsq_file *file, struct sqsq_receive_args __user *user)
{
	struct receive receive __uninitialized;
	int result;

	result = sqsq_call_begin(file, &receive.args, user, sizeof(receive.args),
				 SQSQ_WAIT_GIVEN | SQSQ_VISIBILITY_GIVEN | SQSQ_ONE_PER_GROUP,
				 SQSQ_READ);
	if (unlikely(result))
		return sqsq_call_fail(user, result);
	if (asks_for_one(&receive.args))
		result = receive_one(file, user, &receive);
	else
		result = sqsq_receive_batch(file, user, &receive.args);
	sqsq_clear_resume(&user->resume, receive.args.resume, result);
	return sqsq_call_end(user, result);
}
