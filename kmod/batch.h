/* SPDX-License-Identifier: GPL-2.0 */
/* The general send and receive, to which send_one.c and receive_one.c hand the rest. */
#ifndef SQSQ_BATCH_H
#define SQSQ_BATCH_H

#include "file.h"
#include "wait.h"

int sqsq_send_batch(struct sqsq_file *file, struct sqsq_send_args __user *user,
		    const struct sqsq_send_args *args);
int sqsq_receive_batch(struct sqsq_file *file, struct sqsq_receive_args __user *user,
		       struct sqsq_receive_args *args);
int sqsq_receive_take_over(struct sqsq_file *file, struct sqsq_receive_args __user *user,
			   struct sqsq_receive_args *args, const struct sqsq_lease_op *delete,
			   void *memory, size_t size) __releases(&file->queue->lock);

/* A caller may not know that it was restarted, and must be able to reuse its argument. */
static __always_inline void sqsq_clear_resume(u64 __user *user, u64 resume, int result)
{
	if (unlikely(resume) && result != -ERESTARTSYS)
		put_user(0, user);
}

static inline struct sqsq_patience sqsq_receive_patience(const struct sqsq_queue *q,
							 const struct sqsq_receive_args *args)
{
	bool given = args->wait_ns || (args->call.flags & SQSQ_WAIT_GIVEN);

	return (struct sqsq_patience){ given ? args->wait_ns : q->settings.wait_ns, args->resume };
}

#endif
