/* SPDX-License-Identifier: MIT */
/* What the library's files share. libsqsq.map keeps it out of the ABI. */
#ifndef SQSQ_INTERNAL_H
#define SQSQ_INTERNAL_H

#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/single_threaded.h>

#include "inbox.h"
#include "sqsq.h"

#define unlikely(condition) __builtin_expect(!!(condition), false)

struct sqsq {
	int fd;
	struct sqsq_inboxes inboxes;
	pthread_mutex_t walk_lock;	/* held for each page of a peek, group listing or redrive */
	uint64_t walk;			/* under walk_lock: how many walks have started */
	unsigned int walk_rebinds;	/* under walk_lock: @rebinds when the last walk started */
	struct sqsq_binding *binding;	/* constant; NULL without SQSQ_REBIND */
	atomic_uint rebinds;
	atomic_bool waits_canceled;
	_Atomic(struct sqsq_poster *) poster;	/* NULL until the first post */
};

/* The first member of an argument @args, in its initializer. */
#define SQSQ_CALL(args, call_flags) { .size = sizeof(args), .flags = (call_flags) }

static inline int sqsq_ioctl(int fd, unsigned long request, struct sqsq_call *call)
{
	int result = ioctl(fd, request, call);

	if (unlikely(result < 0))
		return call->error ? -call->error : -errno;
	return result;
}

/* cancel.c */

/* Like libc's own calls, a wait skips the cost of cancellation while there is only one thread. */
static inline bool sqsq_can_be_canceled(void)
{
	return unlikely(!__libc_single_threaded);
}

/*
 * sqsq_ioctl() as a cancellation point. If the thread is canceled, @clean_up
 * runs, and the module may or may not have done what was asked.
 */
int sqsq_cancelable_ioctl(int fd, unsigned long request, struct sqsq_call *call,
			  void (*clean_up)(void *), void *argument);
/* Like close(), but not a cancellation point. */
void sqsq_close_fd(int fd);

/* queue.c */

/* Returns a descriptor that is not bound, or an error. */
int sqsq_open_device(void);
/* Makes one call on such a descriptor, and closes it. */
int sqsq_unbound_ioctl(unsigned long request, struct sqsq_call *call);
/* Fills the ABI's field for a queue name; NULL leaves it empty. */
int sqsq_put_name(char field[SQSQ_NAME_SIZE], const char *name);

/* rebind.c */

/* Does the work of sqsq_open() for SQSQ_REBIND. The caller has removed that flag from @flags. */
int sqsq_open_patiently(struct sqsq **queue, const char *name, unsigned int flags,
			const struct sqsq_settings *settings);
/* Closes a stopped queue's descriptor, and binds again if it can. Returns 0 if the queue works. */
int sqsq_try_to_rebind(struct sqsq *queue);
/* Waits until the queue is back. Returns 0, after which a call can be repeated, or an error. */
int sqsq_rebind(struct sqsq *queue);
/* Like sqsq_ioctl(), but under SQSQ_REBIND it waits for a stopped queue and repeats the call. */
int sqsq_queue_ioctl(struct sqsq *queue, unsigned long request, struct sqsq_call *call);

static inline bool sqsq_should_rebind(const struct sqsq *queue, int result)
{
	return unlikely(result < 0) && queue->binding &&
	       (result == -SQSQ_E_STOPPED || result == -ENOTTY);
}

/* send.c */

/* Puts @error into all @results, for a call that failed as a whole. Returns @error. */
int sqsq_fail_all(struct sqsq_send_result *results, unsigned int count, int error);
/* It waits neither for room nor for a stopped queue. */
int sqsq_send_and_open_ring(struct sqsq *queue, const struct sqsq_outgoing *message);

/* receive.c */

/* Makes a receive's argument, without its buffer. Returns 0 or an error. */
int sqsq_fill_receive_args(struct sqsq_receive_args *args, unsigned int max,
			   const struct sqsq_receive_options *options);
/* Returns this thread's inbox if it is large enough for @max messages as it is, or NULL. */
struct sqsq_inbox *sqsq_ready_inbox(struct sqsq *queue, unsigned int max);
void sqsq_unpack(struct sqsq_inbox *inbox, struct sqsq_message *messages, int count,
		 unsigned int max);
/* Hands back the messages that a canceled receive had just leased. It takes a struct sqsq. */
void sqsq_hand_back_unseen(void *argument);

/* post.c */

/* Unmaps the ring, so that the module can be unloaded, unless another thread is using it. */
void sqsq_unmap_ring(struct sqsq *queue);
void sqsq_free_poster(struct sqsq *queue);

/* lease.c */

/* Makes the entries that met a stopped queue pending again. */
void sqsq_retry_ops(struct sqsq_lease_op *ops, unsigned int count);
/* After a restart, reports unknown handles as stale, because the restart ended their leases. */
void sqsq_mark_stale_ops(struct sqsq_lease_op *ops, unsigned int count);

/* walk.c */

/* Call this before each page of a walk. If it returns 0, call sqsq_end_page() afterwards. */
int sqsq_begin_page(struct sqsq *queue, unsigned int flags);
/* Takes the page's @result, and returns it. */
int sqsq_end_page(struct sqsq *queue, int result);

/* attribute.c */

/* Returns the bytes that @message's attributes take when encoded, or an error. */
int64_t sqsq_attributes_size(const struct sqsq_outgoing *message);
/* Returns the end of what it wrote. */
char *sqsq_encode_attributes(char *out, const struct sqsq_outgoing *message);

#endif
