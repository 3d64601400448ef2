// SPDX-License-Identifier: MIT
/* Ending another thread's wait, with pthread_cancel() or sqsq_cancel_waits(). */
#include <unistd.h>

#include "internal.h"

/*
 * ioctl() is not a cancellation point, and libc interrupts only a thread whose
 * cancellation is asynchronous. That is safe here, as it is in mq_receive(),
 * because nothing but the system call runs meanwhile.
 */
int sqsq_cancelable_ioctl(int fd, unsigned long request, struct sqsq_call *call,
			  void (*clean_up)(void *), void *argument)
{
	int result, type;

	pthread_cleanup_push(clean_up, argument);
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, &type);
	result = sqsq_ioctl(fd, request, call);
	pthread_setcanceltype(type, NULL);
	pthread_cleanup_pop(false);
	return result;
}

/* A thread that was canceled in close() would leave the descriptor open, and its leases running. */
void sqsq_close_fd(int fd)
{
	int state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
	close(fd);
	pthread_setcancelstate(state, NULL);
}

static int switch_waits(struct sqsq *queue, unsigned int flags)
{
	struct sqsq_call call = SQSQ_CALL(call, flags);
	int err;

	/* Set this first, so that it also applies if a rebind replaces the descriptor now. */
	queue->waits_canceled = !(flags & SQSQ_ALLOW_WAITS);
	err = sqsq_ioctl(queue->fd, SQSQ_IOC_CANCEL_WAITS, &call);
	return sqsq_should_rebind(queue, err) ? 0 : err;
}

int sqsq_cancel_waits(struct sqsq *queue)
{
	return switch_waits(queue, 0);
}

int sqsq_allow_waits(struct sqsq *queue)
{
	return switch_waits(queue, SQSQ_ALLOW_WAITS);
}
