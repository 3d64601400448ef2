// SPDX-License-Identifier: MIT
/* An operator's calls: the group listing, redrive and control. */
#include "internal.h"

static int walk_page(struct sqsq *queue, unsigned long request, struct sqsq_call *call)
{
	return sqsq_begin_page(queue, call->flags) ?:
		       sqsq_end_page(queue, sqsq_ioctl(queue->fd, request, call));
}

int sqsq_groups(struct sqsq *queue, unsigned int flags, struct sqsq_group_info *groups,
		unsigned int max)
{
	struct sqsq_groups_args args = {
		.call = SQSQ_CALL(args, flags),
		.groups = (uintptr_t)groups,
		.max = max,
	};

	return walk_page(queue, SQSQ_IOC_GROUPS, &args.call);
}

int sqsq_redrive(struct sqsq *dlq, const struct sqsq_selector *select, const char *to,
		 unsigned int flags, struct sqsq_redrive_result *results, unsigned int max)
{
	struct sqsq_redrive_args args = {
		.call = SQSQ_CALL(args, flags),
		.results = (uintptr_t)results,
		.max = max,
	};
	int err = sqsq_put_name(args.to, to);

	if (err)
		return err;
	if (select)
		args.select = *select;
	return walk_page(dlq, SQSQ_IOC_REDRIVE, &args.call);
}

int sqsq_control(struct sqsq *queue, enum sqsq_action action, const struct sqsq_selector *select)
{
	struct sqsq_control_args args = { .call = SQSQ_CALL(args, 0), .action = action };

	if (select)
		args.select = *select;
	return sqsq_queue_ioctl(queue, SQSQ_IOC_CONTROL, &args.call);
}
