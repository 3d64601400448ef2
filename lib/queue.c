// SPDX-License-Identifier: MIT
/* Opening queues, and the calls that manage them. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

static int open_device(void)
{
	int fd = open(SQSQ_DEVICE, O_RDWR | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	return errno == ENOENT ? -ENODEV : -errno;
}

int sqsq_put_name(char field[SQSQ_NAME_SIZE], const char *name)
{
	if (name && !memccpy(field, name, '\0', SQSQ_NAME_SIZE))
		return -SQSQ_E_NAME;
	return 0;
}

int sqsq_adopt(struct sqsq **queue, int fd)
{
	*queue = calloc(1, sizeof(**queue));
	if (!*queue)
		return -ENOMEM;
	(*queue)->fd = fd;
	return 0;
}

int sqsq_open(struct sqsq **queue, const char *name, unsigned int flags,
	      const struct sqsq_settings *settings)
{
	struct sqsq_bind_args args = { .call = SQSQ_CALL(args, flags) };
	int fd, err;

	*queue = NULL;
	err = sqsq_put_name(args.name, name);
	if (err)
		return err;
	if (settings)
		args.settings = *settings;

	fd = open_device();
	if (fd < 0)
		return fd;
	/* Before the bind, so that a failed open has created no queue. */
	err = sqsq_adopt(queue, fd);
	if (!err)
		err = sqsq_ioctl(fd, SQSQ_IOC_BIND, &args.call);
	if (err >= 0)
		return 0;
	free(*queue);
	*queue = NULL;
	close(fd);
	return err;
}

void sqsq_close(struct sqsq *queue)
{
	if (!queue)
		return;
	close(queue->fd);
	free(queue->buffer);
	free(queue);
}

int sqsq_fd(const struct sqsq *queue)
{
	return queue->fd;
}

int sqsq_set(struct sqsq *queue, const struct sqsq_settings *settings)
{
	struct sqsq_set_args args = { .call = SQSQ_CALL(args, 0), .settings = *settings };

	return sqsq_ioctl(queue->fd, SQSQ_IOC_SET, &args.call);
}

int sqsq_get_stat(struct sqsq *queue, struct sqsq_stat *stat)
{
	struct sqsq_stat_args args = { .call = SQSQ_CALL(args, 0), .stat = (uintptr_t)stat };

	return sqsq_ioctl(queue->fd, SQSQ_IOC_STAT, &args.call);
}

int sqsq_purge(struct sqsq *queue)
{
	struct sqsq_call call = SQSQ_CALL(call, 0);

	return sqsq_ioctl(queue->fd, SQSQ_IOC_PURGE, &call);
}

int sqsq_destroy(struct sqsq *queue)
{
	struct sqsq_call call = SQSQ_CALL(call, 0);

	return sqsq_ioctl(queue->fd, SQSQ_IOC_DESTROY, &call);
}

int sqsq_list(const char *after, struct sqsq_queue_info *queues, unsigned int max)
{
	struct sqsq_list_args args = {
		.call = SQSQ_CALL(args, 0),
		.queues = (uintptr_t)queues,
		.max = max,
	};
	int fd, result;

	result = sqsq_put_name(args.after, after);
	if (result)
		return result;
	fd = open_device();
	if (fd < 0)
		return fd;
	result = sqsq_ioctl(fd, SQSQ_IOC_LIST, &args.call);
	close(fd);
	return result;
}
