// SPDX-License-Identifier: GPL-2.0
/* The ioctls that take handles, and the deletes that ride on a receive. */
#include "ack.h"
#include "attempt.h"
#include "express.h"
#include "poison.h"
#include "trace.h"

static int refuse_stale(struct sqsq_queue *q)
{
	q->counters.stale_handles++;
	return -SQSQ_E_STALE;
}

static int delete(struct sqsq_queue *q, const struct sqsq_lease_op *op)
{
	struct sqsq_receipt *receipt = sqsq_handle_find(q, &op->handle);
	struct sqsq_message *message;
	int status = SQSQ_DONE;

	if (IS_ERR_OR_NULL(receipt))
		return receipt ? PTR_ERR(receipt) : SQSQ_GONE;
	message = receipt->message;
	if (unlikely(!sqsq_handle_is_current(receipt, &op->handle))) {
		/* Another consumer may be at work on it, and would lose its place in the order. */
		if (q->fifo)
			return refuse_stale(q);
		q->counters.late_deletes++;
		status = SQSQ_LATE;
	}
	sqsq_group_note_delete(message->group, message);
	q->counters.deleted++;
	trace_sqsq_delete(q, message);
	sqsq_message_remove(q, message);
	return status;
}

static struct sqsq_receipt *find_running(struct sqsq_queue *q, const struct sqsq_handle *handle)
{
	struct sqsq_receipt *receipt = sqsq_handle_find(q, handle);

	if (IS_ERR_OR_NULL(receipt))
		return receipt ?: ERR_PTR(-SQSQ_E_GONE);
	return sqsq_handle_is_current(receipt, handle) ? receipt : ERR_PTR(refuse_stale(q));
}

static void take_back_delivery(struct sqsq_receipt *receipt)
{
	if (receipt->receive_count && !--receipt->receive_count)
		receipt->first_received_ns = 0;
}

static int release(struct sqsq_queue *q, const struct sqsq_lease_op *op)
{
	struct sqsq_receipt *receipt = sqsq_handle_find(q, &op->handle);
	bool uncounted = op->flags & SQSQ_LEASE_UNCOUNTED;

	if (!IS_ERR_OR_NULL(receipt) && receipt->recalled &&
	    receipt->lease == op->handle.opaque[1]) {
		receipt->recalled = false;
		if (uncounted)
			take_back_delivery(receipt);
		return SQSQ_DONE;
	}
	receipt = find_running(q, &op->handle);
	if (IS_ERR(receipt))
		return PTR_ERR(receipt);
	if (uncounted) {
		receipt->tries--;
		take_back_delivery(receipt);
	}
	if (q->fifo && q->settings.rules != SQSQ_RULES_SQS)
		sqsq_lease_recall_later(q, receipt->message);
	sqsq_lease_end(q, receipt->message, SQSQ_MSG_RELEASED);
	return SQSQ_DONE;
}

static int change_visibility(struct sqsq_queue *q, const struct sqsq_lease_op *op)
{
	struct sqsq_receipt *receipt;

	if (op->flags & ~(SQSQ_LEASE_DETACH | (op->visibility_ns ? 0 : SQSQ_LEASE_UNCOUNTED)))
		return -SQSQ_E_FLAGS;
	if (op->visibility_ns > SQSQ_VISIBILITY_MAX)
		return -SQSQ_E_VISIBILITY;
	if (!op->visibility_ns)
		return release(q, op);
	receipt = find_running(q, &op->handle);
	if (IS_ERR(receipt))
		return PTR_ERR(receipt);
	if (q->now + op->visibility_ns > receipt->leased_at + SQSQ_VISIBILITY_MAX)
		return -SQSQ_E_LEASE_CAP;
	if (op->flags & SQSQ_LEASE_DETACH) {
		hlist_del_init(&receipt->in_holder);
		receipt->holder = 0;
	}
	q->counters.extended++;
	sqsq_attempt_spoil(q, receipt);
	sqsq_lease_move_end(q, receipt, q->now + op->visibility_ns);
	return SQSQ_DONE;
}

static int reject(struct sqsq_queue *q, const struct sqsq_lease_op *op)
{
	struct sqsq_receipt *receipt = find_running(q, &op->handle);

	if (IS_ERR(receipt))
		return PTR_ERR(receipt);
	sqsq_poison_reject(q, receipt->message);
	return SQSQ_DONE;
}

static int answer(struct sqsq_queue *q, unsigned int command, const struct sqsq_lease_op *op)
{
	if (q->refusal)
		return q->refusal;
	if (unlikely(op->reserved))
		return -SQSQ_E_RESERVED;
	if (command == SQSQ_IOC_CHANGE_VISIBILITY)
		return change_visibility(q, op);
	if (unlikely(op->visibility_ns || op->flags))
		return -SQSQ_E_RESERVED;
	return command == SQSQ_IOC_DELETE ? delete(q, op) : reject(q, op);
}

/* Under the lock: applies the entries that have been read. */
void sqsq_acks_apply(struct sqsq_queue *q, struct sqsq_acks *acks, unsigned int command)
{
	struct sqsq_lease_op *op = acks->ops, *end = op + acks->count;

	while (op < end) {
		unsigned int run = 0;

		if (command == SQSQ_IOC_DELETE && op->status == SQSQ_PENDING)
			run = sqsq_delete_run(q, op, end - op);
		op += run;
		if (run)
			continue;
		if (op->status == SQSQ_PENDING)
			op->status = answer(q, command, op);
		if (op->status < 0 && !acks->failed++)
			acks->first_error = op->status;
		op++;
	}
}

/* Reads, applies and reports the next @count entries. Fails only with -EFAULT. */
int sqsq_acks_run(struct sqsq_queue *q, struct sqsq_acks *acks, unsigned int command,
		  unsigned int count)
{
	for (; count; count -= acks->count, acks->user += acks->count) {
		if (sqsq_acks_read(acks, min_t(unsigned int, count, SQSQ_ACKS_STEP)))
			return -EFAULT;
		sqsq_queue_lock(q);
		sqsq_acks_apply(q, acks, command);
		if (command == SQSQ_IOC_REJECT)
			sqsq_poison_move_now(q);
		sqsq_queue_unlock(q);
		if (sqsq_acks_write(acks))
			return -EFAULT;
	}
	return 0;
}

/* A status that came in with the entry may be any number, and must not become the call's. */
static int as_call_error(int status)
{
	return status <= -SQSQ_E_SIZE && status >= -MAX_ERRNO ? status : -EINVAL;
}

int sqsq_ioctl_lease(struct sqsq_file *file, unsigned int command,
		     struct sqsq_lease_args __user *user)
{
	struct sqsq_lease_args args __uninitialized;
	struct sqsq_acks acks __uninitialized;
	int err;

	err = sqsq_call_begin(file, &args, user, sizeof(args), 0, SQSQ_READ) ?:
	      sqsq_check_batch(args.count, args.reserved);
	if (err)
		return err;

	sqsq_acks_init(&acks, args.ops);
	err = sqsq_acks_run(file->queue, &acks, command, args.count);
	if (err || !acks.failed)
		return err ?: args.count;
	if (acks.failed == args.count)
		return as_call_error(acks.first_error);
	sqsq_call_report(&user->call, as_call_error(acks.first_error));
	return args.count - acks.failed;
}
