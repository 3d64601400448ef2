// SPDX-License-Identifier: MIT
/*
 * Surviving a restart of the service. An open descriptor keeps the module loaded, so
 * when its queue stops we replace it with an eventfd until the queue is back. The
 * descriptor's number never changes. Calls from other threads fail on the eventfd,
 * and then wait here too.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "internal.h"

#define PAUSE_NS (20 * SQSQ_MSEC)
/* During a reload, the device is missing or open only to root for less than this many pauses. */
#define DEVICE_PAUSES 50

struct sqsq_binding {
	pthread_mutex_t lock;	/* held to look at the descriptor and replace it */
	unsigned int flags;
	uint32_t owner;
	char name[];
};

/*
 * Signals are blocked except during the pauses. So every signal ends the wait, and
 * no handler sees the descriptor half replaced.
 */
static sigset_t block_signals(void)
{
	sigset_t all, usual;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &usual);
	return usual;
}

static int pause_briefly(const sigset_t *usual)
{
	return ppoll(NULL, 0, &(struct timespec){ .tv_nsec = PAUSE_NS }, usual) ? -errno : 0;
}

static int read_owner(int fd, uint32_t *owner)
{
	struct sqsq_stat stat;
	struct sqsq_stat_args args = { .call = SQSQ_CALL(args, 0), .stat = (uintptr_t)&stat };
	int err = sqsq_ioctl(fd, SQSQ_IOC_STAT, &args.call);

	*owner = err ? 0 : stat.info.uid;
	return err;
}

static int remember_binding(struct sqsq *queue, const char *name, unsigned int flags)
{
	size_t size = strlen(name) + 1;

	queue->binding = malloc(sizeof(*queue->binding) + size);
	if (!queue->binding)
		return -ENOMEM;
	/* A rebind never creates, because a new queue would get in the way of the restored one. */
	*queue->binding = (struct sqsq_binding){
		.lock = PTHREAD_MUTEX_INITIALIZER, .flags = flags & ~(SQSQ_CREATE | SQSQ_EXCLUSIVE),
	};
	memcpy(queue->binding->name, name, size);
	return read_owner(queue->fd, &queue->binding->owner);
}

int sqsq_open_patiently(struct sqsq **queue, const char *name, unsigned int flags,
			const struct sqsq_settings *settings)
{
	unsigned int pauses = 0;
	sigset_t usual;
	int err;

	if (flags & SQSQ_TEMPORARY)
		return -SQSQ_E_FLAGS;
	usual = block_signals();
	while ((err = sqsq_open(queue, name, flags, settings) ?:
		      remember_binding(*queue, name, flags))) {
		sqsq_close(*queue);
		*queue = NULL;
		if (err == -SQSQ_E_STOPPED)
			pauses = 0;
		else if ((err != -ENODEV && err != -EACCES) || ++pauses > DEVICE_PAUSES)
			break;
		err = pause_briefly(&usual);
		if (err)
			break;
	}
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	return err;
}

/* Puts @fd in the place of the queue's descriptor, with the same O_NONBLOCK. */
static int replace_descriptor(struct sqsq *queue, int fd)
{
	if (fcntl(fd, F_SETFL, fcntl(queue->fd, F_GETFL)) || dup3(fd, queue->fd, O_CLOEXEC) < 0)
		return -errno;
	queue->rebinds++;
	return 0;
}

/* With a count of 1 the eventfd is readable and writable, so an event loop keeps trying. */
static int let_go(struct sqsq *queue)
{
	int fd = eventfd(1, EFD_CLOEXEC), err = fd < 0 ? -errno : replace_descriptor(queue, fd);

	if (fd >= 0)
		close(fd);
	return err;
}

static int bind_again(struct sqsq *queue)
{
	const struct sqsq_binding *binding = queue->binding;
	struct sqsq *fresh;
	uint32_t owner;
	int err = sqsq_open(&fresh, binding->name, binding->flags, NULL) ?:
		  read_owner(fresh->fd, &owner);

	/* Another user may have taken the name, and must not get this program's messages. */
	if (!err)
		err = owner == binding->owner ? replace_descriptor(queue, fresh->fd) :
						-SQSQ_E_OTHER_OWNER;
	sqsq_close(fresh);
	return !err && queue->waits_canceled ? sqsq_cancel_waits(queue) : err;
}

int sqsq_try_to_rebind(struct sqsq *queue)
{
	uint32_t owner;
	int err, state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	pthread_mutex_lock(&queue->binding->lock);
	err = read_owner(queue->fd, &owner);
	if (err)
		sqsq_unmap_ring(queue);
	if (err == -SQSQ_E_STOPPED)
		err = let_go(queue) ?: bind_again(queue);
	else if (err == -ENOTTY)
		err = bind_again(queue);
	pthread_mutex_unlock(&queue->binding->lock);
	pthread_setcancelstate(state, NULL);
	return err;
}

int sqsq_rebind(struct sqsq *queue)
{
	sigset_t usual = block_signals();
	unsigned int pauses = 0;
	int err;

	while ((err = sqsq_try_to_rebind(queue))) {
		if (err == -SQSQ_E_STOPPED || err == -SQSQ_E_NO_QUEUE || err == -ENODEV)
			pauses = 0;
		else if ((err != -EACCES && err != -SQSQ_E_DENIED) || ++pauses > DEVICE_PAUSES)
			break;
		if (fcntl(queue->fd, F_GETFL) & O_NONBLOCK)
			err = -SQSQ_E_STOPPED;
		else
			err = queue->waits_canceled ? -SQSQ_E_CANCELED : pause_briefly(&usual);
		if (err)
			break;
	}
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	return err;
}

unsigned int sqsq_rebinds(const struct sqsq *queue)
{
	return queue->rebinds;
}

int sqsq_queue_ioctl(struct sqsq *queue, unsigned long request, struct sqsq_call *call)
{
	int result;

	do {
		call->error = 0;
		result = sqsq_ioctl(queue->fd, request, call);
	} while (sqsq_should_rebind(queue, result) && !(result = sqsq_rebind(queue)));
	return result;
}
