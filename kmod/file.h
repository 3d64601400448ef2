/* SPDX-License-Identifier: GPL-2.0 */
/* An open descriptor, and the steps that every ioctl handler shares. */
#ifndef SQSQ_FILE_H
#define SQSQ_FILE_H

#include <linux/fs.h>
#include <linux/uaccess.h>

#include "spin.h"
#include "walk.h"

#define SQSQ_RIGHTS		(SQSQ_READ | SQSQ_WRITE | SQSQ_MANAGE)
#define SQSQ_SCRATCH_SIZE	8192

struct sqsq_file {
	/* Constant. */
	struct file *filp;
	struct sqsq_account *account;	/* a reference: it pays for bodies in transit */
	struct net *net;		/* a reference; NULL for a published queue's device */

	/* Written once, by the bind, and published by @queue. */
	struct sqsq_queue *queue;	/* holds a reference */
	unsigned int rights;
	bool destroy_on_close;

	/* No lock: they only ever turn on. */
	bool release_on_close;
	bool no_spin;

	void *scratch;			/* xchg(): NULL while a call has it */

	struct mutex transfer_lock;	/* guards the transfer, and all in it */
	struct sqsq_transfer *transfer;	/* under that; see transfer.h */

	/* The queue's lock. */
	struct list_head closed;	/* on the queue's halt.closed_files */
	bool close_deferred;		/* it has been there */
	struct hlist_head leases;	/* with release_on_close: newest first */
	struct sqsq_walk walk;
	unsigned long refused_cost;	/* of a message that found no room; also read unlocked */
	struct sqsq_spin spin;
	bool waits_canceled;
};

int sqsq_device_register(void);
void sqsq_device_unregister(void);
void sqsq_file_close(struct sqsq_file *file);
void sqsq_transfer_close(struct sqsq_transfer *transfer);

/* These two end the call themselves. The others return a result for sqsq_call_end(). */
long sqsq_ioctl_send(struct sqsq_file *file, struct sqsq_send_args __user *user);
long sqsq_ioctl_receive(struct sqsq_file *file, struct sqsq_receive_args __user *user);

int sqsq_ioctl_bind(struct sqsq_file *file, struct sqsq_bind_args __user *user);
int sqsq_ioctl_list(struct sqsq_file *file, struct sqsq_list_args __user *user);
int sqsq_ioctl_set(struct sqsq_file *file, struct sqsq_set_args __user *user);
int sqsq_ioctl_stat(struct sqsq_file *file, struct sqsq_stat_args __user *user);
int sqsq_ioctl_purge(struct sqsq_file *file, struct sqsq_call __user *user);
int sqsq_ioctl_cancel_waits(struct sqsq_file *file, struct sqsq_call __user *user);
int sqsq_ioctl_destroy(struct sqsq_file *file, struct sqsq_call __user *user);
int sqsq_ioctl_publish(struct sqsq_file *file, unsigned int command, struct sqsq_call __user *user);
int sqsq_ioctl_lease(struct sqsq_file *file, unsigned int command,
		     struct sqsq_lease_args __user *user);
int sqsq_ioctl_peek(struct sqsq_file *file, struct sqsq_peek_args __user *user);
int sqsq_ioctl_groups(struct sqsq_file *file, struct sqsq_groups_args __user *user);
int sqsq_ioctl_redrive(struct sqsq_file *file, struct sqsq_redrive_args __user *user);
int sqsq_ioctl_control(struct sqsq_file *file, struct sqsq_control_args __user *user);
int sqsq_ioctl_tag(struct sqsq_file *file, struct sqsq_tag_args __user *user);
int sqsq_ioctl_tags(struct sqsq_file *file, struct sqsq_read_args __user *user);
int sqsq_ioctl_dump(struct sqsq_file *file, struct sqsq_dump_args __user *user);
int sqsq_ioctl_dump_read(struct sqsq_file *file, struct sqsq_read_args __user *user);
int sqsq_ioctl_restore(struct sqsq_file *file, struct sqsq_restore_args __user *user);
int sqsq_ioctl_commit(struct sqsq_file *file, struct sqsq_commit_args __user *user);
int sqsq_ioctl_progress(struct sqsq_file *file, struct sqsq_progress_args __user *user);

int sqsq_call_check_size(const void __user *user, size_t size, size_t known);
void sqsq_call_report(struct sqsq_call __user *user, int err);
long sqsq_call_fail(void __user *user, int err);

static inline struct sqsq_queue *sqsq_file_queue(struct sqsq_file *file)
{
	/* Pairs with the release in the bind, which makes the rights visible. */
	return smp_load_acquire(&file->queue);
}

/* The list that the descriptor's leases go on, if any. */
static inline struct hlist_head *sqsq_file_holder(struct sqsq_file *file)
{
	return READ_ONCE(file->release_on_close) ? &file->leases : NULL;
}

/*
 * Copies in an argument that may carry @flags, for a call that needs one of
 * @rights, or no bind if that is zero. Inline, so that @size is a constant.
 */
static __always_inline int sqsq_call_begin(struct sqsq_file *file, void *args,
					   const void __user *user, size_t size, u32 flags,
					   unsigned int rights)
{
	const struct sqsq_call *call = args;

	if (size <= 128 ? sqsq_read_words(args, user, size) : copy_from_user(args, user, size))
		return -EFAULT;
	if (unlikely(call->size != size)) {
		int err = sqsq_call_check_size(user, call->size, size);

		if (err)
			return err;
	}
	if (call->flags & ~flags)
		return -SQSQ_E_FLAGS;
	if (rights && !sqsq_file_queue(file))
		return -SQSQ_E_NOT_BOUND;
	if (rights && !(file->rights & rights))
		return -SQSQ_E_DENIED;
	return 0;
}

/* Turns a handler's result into the ioctl's. */
static __always_inline long sqsq_call_end(void __user *user, int result)
{
	return likely(result >= 0) ? result : sqsq_call_fail(user, result);
}

/* Checks the two fields that end most arguments. */
static inline int sqsq_check_batch(u32 count, u32 reserved)
{
	if (reserved)
		return -SQSQ_E_RESERVED;
	return count && count <= SQSQ_BATCH_MAX ? 0 : -SQSQ_E_COUNT;
}

/*
 * Batches pass through a scratch buffer, so that each is one user copy. The
 * descriptor keeps one; threads that overlap on it allocate their own.
 */
static inline void *sqsq_scratch_get(struct sqsq_file *file)
{
	return xchg(&file->scratch, NULL) ?: kmalloc(SQSQ_SCRATCH_SIZE, SQSQ_GFP);
}

static inline void sqsq_scratch_put(struct sqsq_file *file, void *scratch)
{
	scratch = xchg(&file->scratch, scratch);
	if (unlikely(scratch))
		kfree(scratch);
}

#endif
