// SPDX-License-Identifier: MIT
/* Opening queues, and the calls that manage them. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define RIGHTS (SQSQ_READ | SQSQ_WRITE | SQSQ_MANAGE)

int sqsq_open_device(void)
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
	*queue = malloc(sizeof(**queue));
	if (!*queue)
		return -ENOMEM;
	**queue = (struct sqsq){ .fd = fd, .walk_lock = PTHREAD_MUTEX_INITIALIZER };
	return 0;
}

static int open_published(const char *path, unsigned int rights)
{
	int mode = rights == SQSQ_READ ? O_RDONLY : rights == SQSQ_WRITE ? O_WRONLY : O_RDWR;
	int fd;

	if (rights & SQSQ_MANAGE)
		return -SQSQ_E_DENIED;
	fd = open(path, mode | O_CLOEXEC | O_NOCTTY);
	if (fd >= 0)
		return fd;
	if (errno == ENOENT || errno == ENXIO)
		return -SQSQ_E_NO_QUEUE;
	return errno == EACCES ? -SQSQ_E_DENIED : -errno;
}

int sqsq_open(struct sqsq **queue, const char *name, unsigned int flags,
	      const struct sqsq_settings *settings)
{
	struct sqsq_bind_args args = { .call = SQSQ_CALL(args, flags) };
	int fd, err;

	*queue = NULL;
	if (flags & SQSQ_REBIND)
		return sqsq_open_patiently(queue, name, flags & ~SQSQ_REBIND, settings);
	if (settings)
		args.settings = *settings;
	if (name && *name == '/' && !(flags & SQSQ_CREATE)) {
		/* Opening the device grants the rights, so the bind only sets the options. */
		args.call.flags &= ~RIGHTS;
		fd = open_published(name, flags & RIGHTS);
	} else {
		err = sqsq_put_name(args.name, name);
		fd = err ? err : sqsq_open_device();
	}
	if (fd < 0)
		return fd;

	/* Allocate before the bind, so that an open that fails has created no queue. */
	err = sqsq_adopt(queue, fd);
	if (!err)
		err = sqsq_ioctl(fd, SQSQ_IOC_BIND, &args.call);
	if (err >= 0)
		return 0;
	free(*queue);
	*queue = NULL;
	sqsq_close_fd(fd);
	return err;
}

void sqsq_close(struct sqsq *queue)
{
	if (!queue)
		return;
	sqsq_free_poster(queue);
	sqsq_close_fd(queue->fd);
	sqsq_free_inboxes(&queue->inboxes);
	free(queue->binding);
	free(queue);
}

int sqsq_fd(const struct sqsq *queue)
{
	return queue->fd;
}

static int set(struct sqsq *queue, const struct sqsq_settings *settings, unsigned int flags)
{
	struct sqsq_set_args args = { .call = SQSQ_CALL(args, flags), .settings = *settings };

	return sqsq_queue_ioctl(queue, SQSQ_IOC_SET, &args.call);
}

int sqsq_set(struct sqsq *queue, const struct sqsq_settings *settings)
{
	return set(queue, settings, 0);
}

int sqsq_set_keeping(struct sqsq *queue, const struct sqsq_settings *settings)
{
	return set(queue, settings, SQSQ_KEEP_MESSAGES);
}

int sqsq_get_stat(struct sqsq *queue, struct sqsq_stat *stat)
{
	struct sqsq_stat_args args = { .call = SQSQ_CALL(args, 0), .stat = (uintptr_t)stat };

	return sqsq_queue_ioctl(queue, SQSQ_IOC_STAT, &args.call);
}

static int bare_call(struct sqsq *queue, unsigned long request)
{
	struct sqsq_call call = SQSQ_CALL(call, 0);

	return sqsq_queue_ioctl(queue, request, &call);
}

int sqsq_purge(struct sqsq *queue)
{
	return bare_call(queue, SQSQ_IOC_PURGE);
}

int sqsq_destroy(struct sqsq *queue)
{
	return bare_call(queue, SQSQ_IOC_DESTROY);
}

int sqsq_publish(struct sqsq *queue)
{
	return bare_call(queue, SQSQ_IOC_PUBLISH);
}

int sqsq_unpublish(struct sqsq *queue)
{
	return bare_call(queue, SQSQ_IOC_UNPUBLISH);
}

int sqsq_unbound_ioctl(unsigned long request, struct sqsq_call *call)
{
	int fd = sqsq_open_device(), result;

	if (fd < 0)
		return fd;
	result = sqsq_ioctl(fd, request, call);
	sqsq_close_fd(fd);
	return result;
}

static int list(unsigned int flags, const char *after, struct sqsq_queue_info *queues,
		unsigned int max)
{
	struct sqsq_list_args args = {
		.call = SQSQ_CALL(args, flags),
		.queues = (uintptr_t)queues,
		.max = max,
	};

	return sqsq_put_name(args.after, after) ?: sqsq_unbound_ioctl(SQSQ_IOC_LIST, &args.call);
}

int sqsq_list(const char *after, struct sqsq_queue_info *queues, unsigned int max)
{
	return list(0, after, queues, max);
}

int sqsq_list_reserved(const char *after, struct sqsq_queue_info *names, unsigned int max)
{
	return list(SQSQ_LIST_RESERVED, after, names, max);
}
