// SPDX-License-Identifier: MIT
/* The calls that take handles. */
#include "internal.h"

static void change_statuses(struct sqsq_lease_op *ops, unsigned int count, int from, int to)
{
	for (unsigned int i = 0; i < count; i++)
		if (ops[i].status == from)
			ops[i].status = to;
}

void sqsq_retry_ops(struct sqsq_lease_op *ops, unsigned int count)
{
	change_statuses(ops, count, -SQSQ_E_STOPPED, SQSQ_PENDING);
}

void sqsq_mark_stale_ops(struct sqsq_lease_op *ops, unsigned int count)
{
	change_statuses(ops, count, -SQSQ_E_HANDLE, -SQSQ_E_STALE);
}

static int act_on_batch(struct sqsq *queue, unsigned long request, struct sqsq_lease_op *ops,
			unsigned int count)
{
	struct sqsq_lease_args args = {
		.call = SQSQ_CALL(args, 0),
		.ops = (uintptr_t)ops,
		.count = count,
	};
	int result;

	for (unsigned int i = 0; i < count; i++)
		ops[i].status = SQSQ_PENDING;
	for (;;) {
		result = sqsq_ioctl(queue->fd, request, &args.call);
		if (!sqsq_should_rebind(queue, result < 0 ? result : -args.call.error))
			break;
		args.call.error = 0;
		sqsq_retry_ops(ops, count);
		result = sqsq_rebind(queue);
		if (result)
			break;
	}
	if (result < 0)
		change_statuses(ops, count, SQSQ_PENDING, result);
	if (unlikely(queue->rebinds)) {
		sqsq_mark_stale_ops(ops, count);
		result = result == -SQSQ_E_HANDLE ? -SQSQ_E_STALE : result;
	}
	return result;
}

static int act_on_one(struct sqsq *queue, unsigned long request, const struct sqsq_handle *handle,
		      uint64_t visibility_ns, uint16_t flags)
{
	struct sqsq_lease_op op = {
		.handle = *handle, .visibility_ns = visibility_ns, .flags = flags,
	};

	act_on_batch(queue, request, &op, 1);
	return op.status;
}

int sqsq_delete(struct sqsq *queue, const struct sqsq_handle *handle)
{
	return act_on_one(queue, SQSQ_IOC_DELETE, handle, 0, 0);
}

int sqsq_change_visibility(struct sqsq *queue, const struct sqsq_handle *handle,
			   uint64_t visibility_ns)
{
	return act_on_one(queue, SQSQ_IOC_CHANGE_VISIBILITY, handle, visibility_ns, 0);
}

int sqsq_reject(struct sqsq *queue, const struct sqsq_handle *handle)
{
	return act_on_one(queue, SQSQ_IOC_REJECT, handle, 0, 0);
}

int sqsq_hand_back(struct sqsq *queue, const struct sqsq_handle *handle)
{
	return act_on_one(queue, SQSQ_IOC_CHANGE_VISIBILITY, handle, 0, SQSQ_LEASE_UNCOUNTED);
}

int sqsq_back_off(struct sqsq *queue, const struct sqsq_handle *handle, uint64_t delay_ns)
{
	return act_on_one(queue, SQSQ_IOC_CHANGE_VISIBILITY, handle, delay_ns, SQSQ_LEASE_DETACH);
}

int sqsq_delete_batch(struct sqsq *queue, struct sqsq_lease_op *ops, unsigned int count)
{
	return act_on_batch(queue, SQSQ_IOC_DELETE, ops, count);
}

int sqsq_change_visibility_batch(struct sqsq *queue, struct sqsq_lease_op *ops, unsigned int count)
{
	return act_on_batch(queue, SQSQ_IOC_CHANGE_VISIBILITY, ops, count);
}

int sqsq_reject_batch(struct sqsq *queue, struct sqsq_lease_op *ops, unsigned int count)
{
	return act_on_batch(queue, SQSQ_IOC_REJECT, ops, count);
}
