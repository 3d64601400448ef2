// SPDX-License-Identifier: GPL-2.0
/* The ioctls of dump and restore: who may call them, in what order, and how they end. */
#include <linux/file.h>

#include "transfer.h"

/* Takes a reference to @q. Returns NULL without memory. */
struct sqsq_member *sqsq_transfer_add(struct sqsq_transfer *transfer, struct sqsq_queue *q)
{
	struct sqsq_member *member = kzalloc(sizeof(*member), SQSQ_GFP);

	if (member) {
		member->q = sqsq_queue_get(q);
		list_add_tail(&member->link, &transfer->members);
	}
	return member;
}

void sqsq_transfer_drop(struct sqsq_member *member)
{
	list_del(&member->link);
	sqsq_queue_put(member->replaced);
	sqsq_queue_put(member->q);
	kfree(member);
	cond_resched();
}

/* Only a regular file, which cannot hold a reference to the transfer's descriptor in turn. */
int sqsq_transfer_set_witness(struct sqsq_transfer *transfer, int fd, unsigned int links)
{
	struct inode *inode;

	transfer->witness = fget(fd);
	if (!transfer->witness)
		return -SQSQ_E_FILE;
	inode = file_inode(transfer->witness);
	return S_ISREG(inode->i_mode) && READ_ONCE(inode->i_nlink) == links ? 0 : -SQSQ_E_FILE;
}

bool sqsq_transfer_is_in_file(const struct sqsq_transfer *transfer)
{
	return transfer->witness && READ_ONCE(file_inode(transfer->witness)->i_nlink);
}

static void end(struct sqsq_transfer *transfer)
{
	if (transfer->stage == SQSQ_DUMPING || transfer->stage == SQSQ_DUMPED)
		sqsq_dump_end(transfer);
	else
		sqsq_commit_end(transfer);
	transfer->stage = SQSQ_FAILED;
}

/* For a descriptor that is closing. */
void sqsq_transfer_close(struct sqsq_transfer *transfer)
{
	end(transfer);
	if (transfer->witness)
		fput(transfer->witness);
	kfree(transfer);
}

/*
 * Returns the descriptor's transfer with its lock, if it is at @stage or at
 * @or_else. If there is none, @may_start makes one.
 */
static struct sqsq_transfer *enter(struct sqsq_file *file, enum sqsq_transfer_stage stage,
				   enum sqsq_transfer_stage or_else, bool may_start)
{
	struct sqsq_transfer *transfer;
	int err = -SQSQ_E_TRANSFER;

	if (mutex_lock_killable(&file->transfer_lock))
		return ERR_PTR(-EINTR);
	transfer = file->transfer;
	if (transfer && (transfer->stage == stage || transfer->stage == or_else))
		return transfer;
	if (!transfer && may_start) {
		transfer = kzalloc(sizeof(*transfer), SQSQ_GFP);
		if (transfer) {
			transfer->net = file->net;
			transfer->stage = stage;
			INIT_LIST_HEAD(&transfer->members);
			INIT_LIST_HEAD(&transfer->dump.spool.sealed);
			file->transfer = transfer;
			return transfer;
		}
		err = -ENOMEM;
	}
	mutex_unlock(&file->transfer_lock);
	return ERR_PTR(err);
}

/* A failure undoes the transfer at once, so that no queue waits for the close. */
static int leave(struct sqsq_file *file, int result)
{
	if (result < 0 && result != -SQSQ_E_SHORT_BUFFER)
		end(file->transfer);
	mutex_unlock(&file->transfer_lock);
	return result;
}

/* A dump has every user's messages, and a restore speaks in every user's name. */
static __always_inline int begin_call(struct sqsq_file *file, void *args, const void __user *user,
				      size_t size, u32 flags)
{
	int err = sqsq_call_begin(file, args, user, size, flags, 0);

	if (err)
		return err;
	if (!file->net)
		return -SQSQ_E_DENIED;
	return capable(CAP_SYS_ADMIN) ? 0 : -SQSQ_E_NOT_ROOT;
}

int sqsq_ioctl_dump(struct sqsq_file *file, struct sqsq_dump_args __user *user)
{
	struct sqsq_transfer *transfer;
	struct sqsq_dump_args args;
	int err;

	err = begin_call(file, &args, user, sizeof(args), SQSQ_MOVE);
	if (err)
		return err;
	if (args.count > SQSQ_BATCH_MAX)
		return -SQSQ_E_COUNT;
	if (args.file && !(args.call.flags & SQSQ_MOVE))
		return -SQSQ_E_RESERVED;
	transfer = enter(file, SQSQ_UNUSED, SQSQ_UNUSED, true);
	return IS_ERR(transfer) ? PTR_ERR(transfer) : leave(file, sqsq_dump_begin(transfer, &args));
}

int sqsq_ioctl_dump_read(struct sqsq_file *file, struct sqsq_read_args __user *user)
{
	struct sqsq_transfer *transfer;
	struct sqsq_read_args args;
	int err;

	err = begin_call(file, &args, user, sizeof(args), 0);
	if (err)
		return err;
	transfer = enter(file, SQSQ_DUMPING, SQSQ_DUMPED, false);
	if (IS_ERR(transfer))
		return PTR_ERR(transfer);
	return leave(file, sqsq_dump_read(transfer, &args.buffer, &user->buffer.out_needed));
}

int sqsq_ioctl_restore(struct sqsq_file *file, struct sqsq_restore_args __user *user)
{
	struct sqsq_transfer *transfer;
	struct sqsq_restore_args args;
	int err;

	err = begin_call(file, &args, user, sizeof(args), 0);
	if (err)
		return err;
	if (args.reserved)
		return -SQSQ_E_RESERVED;
	transfer = enter(file, SQSQ_RESTORING, SQSQ_RESTORED, true);
	if (IS_ERR(transfer))
		return PTR_ERR(transfer);
	return leave(file, sqsq_restore_write(transfer, u64_to_user_ptr(args.records), args.len));
}

int sqsq_ioctl_commit(struct sqsq_file *file, struct sqsq_commit_args __user *user)
{
	struct sqsq_transfer *transfer;
	struct sqsq_commit_args args;
	int err;

	err = begin_call(file, &args, user, sizeof(args), SQSQ_MOVE);
	if (err)
		return err;
	if (args.reserved || (args.file && !(args.call.flags & SQSQ_MOVE)))
		return -SQSQ_E_RESERVED;
	transfer = enter(file, SQSQ_RESTORING, SQSQ_RESTORED, false);
	return IS_ERR(transfer) ? PTR_ERR(transfer) : leave(file, sqsq_commit(transfer, &args));
}

int sqsq_ioctl_progress(struct sqsq_file *file, struct sqsq_progress_args __user *user)
{
	struct sqsq_progress progress = {};
	struct sqsq_progress_args args;
	int err;

	err = begin_call(file, &args, user, sizeof(args), 0);
	if (err)
		return err;
	if (mutex_lock_killable(&file->transfer_lock))
		return -EINTR;
	if (file->transfer)
		progress = file->transfer->progress;
	mutex_unlock(&file->transfer_lock);
	return copy_to_user(u64_to_user_ptr(args.progress), &progress, sizeof(progress)) ?
	       -EFAULT : 0;
}
