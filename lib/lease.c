// SPDX-License-Identifier: MIT
/* The calls that take handles. */
#include "internal.h"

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
	result = sqsq_ioctl(queue->fd, request, &args.call);
	if (result < 0)
		for (unsigned int i = 0; i < count; i++)
			if (ops[i].status == SQSQ_PENDING)
				ops[i].status = result;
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
