// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>

#include "common/report.h"
#include "work_order.h"

bool means_unbound(int error)
{
	return error == -SQSQ_E_DESTROYED || error == -SQSQ_E_STOPPED;
}

int check_bound(int result, const char *queue)
{
	if (means_unbound(result))
		exit(EXIT_UNBOUND);
	return check(result, queue);
}

struct sqsq_stat stat_bound_queue(const struct queue *queue)
{
	struct sqsq_stat stat;

	check_bound(sqsq_get_stat(queue->handle, &stat), queue->name);
	return stat;
}

struct queue bind_queue(const struct known_queue *known, unsigned int flags)
{
	struct queue queue = { .name = known->name };
	int error = sqsq_open(&queue.handle, queue.name, flags, NULL);

	if (error == -SQSQ_E_NO_QUEUE || error == -ENODEV)
		exit(EXIT_UNBOUND);
	check_bound(error, queue.name);
	if (stat_bound_queue(&queue).info.id != known->id)
		exit(EXIT_UNBOUND);
	return queue;
}
