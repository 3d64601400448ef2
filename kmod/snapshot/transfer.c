// SPDX-License-Identifier: GPL-2.0
/* The ioctls of dump, restore and the keeper: who may call them, in what order, and their end. */
#include <linux/file.h>

#include "snapshot/journal.h"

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

bool sqsq_transfer_has(struct sqsq_transfer *transfer, const struct sqsq_queue *q)
{
	struct sqsq_member *member;

	list_for_each_entry(member, &transfer->members, link)
		if (member->q == q)
			return true;
	return false;
}

/* Lets a frozen or stopped queue run. It does not catch up, as other queues may be waiting. */
void sqsq_queue_resume(struct sqsq_queue *q)
{
	spin_lock(&q->lock);
	sqsq_queue_set_life(q, SQSQ_RUNNING);
	spin_unlock(&q->lock);
}

/* Only a regular file, which cannot hold a reference to the transfer's descriptor in turn. */
int sqsq_transfer_set_file(struct sqsq_transfer *transfer, int fd, unsigned int links)
{
	struct inode *inode;

	transfer->file = fget(fd);
	if (!transfer->file)
		return -SQSQ_E_FILE;
	inode = file_inode(transfer->file);
	return S_ISREG(inode->i_mode) && READ_ONCE(inode->i_nlink) == links ? 0 : -SQSQ_E_FILE;
}

bool sqsq_transfer_is_in_file(const struct sqsq_transfer *transfer)
{
	return transfer->file && READ_ONCE(file_inode(transfer->file)->i_nlink);
}

static void end(struct sqsq_transfer *transfer)
{
	if (transfer->stage == SQSQ_DUMPING || transfer->stage == SQSQ_DUMPED)
		sqsq_dump_end(transfer);
	else if (transfer->stage == SQSQ_KEEPING)
		sqsq_keeper_detach();
	else
		sqsq_commit_end(transfer);
	transfer->stage = SQSQ_FAILED;
}

/* For a descriptor that is closing. */
static void close_transfer(void *state)
{
	struct sqsq_transfer *transfer = state;

	end(transfer);
	if (transfer->file)
		fput(transfer->file);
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

	if (mutex_lock_killable(&file->extension_lock))
		return ERR_PTR(-EINTR);
	transfer = file->extension_state;
	if (transfer && (transfer->stage == stage || transfer->stage == or_else))
		return transfer;
	if (!transfer && may_start) {
		transfer = kzalloc(sizeof(*transfer), SQSQ_GFP);
		if (transfer) {
			transfer->net = file->net;
			transfer->stage = stage;
			INIT_LIST_HEAD(&transfer->members);
			sqsq_stream_init(&transfer->dump.stream, false);
			file->extension_state = transfer;
			return transfer;
		}
		err = -ENOMEM;
	}
	mutex_unlock(&file->extension_lock);
	return ERR_PTR(err);
}

/* A failure undoes the transfer at once, so that no queue waits for the close. */
static int leave(struct sqsq_file *file, int result)
{
	if (result < 0 && result != -SQSQ_E_SHORT_BUFFER)
		end(file->extension_state);
	mutex_unlock(&file->extension_lock);
	return result;
}

static int ioctl_dump(struct sqsq_file *file, union sqsq_args *call, union sqsq_args __user *user)
{
	const struct sqsq_dump_args *args = &call->dump;
	struct sqsq_transfer *transfer;

	if (args->count > SQSQ_BATCH_MAX)
		return -SQSQ_E_COUNT;
	if (args->file && !(args->call.flags & SQSQ_MOVE))
		return -SQSQ_E_RESERVED;
	transfer = enter(file, SQSQ_UNUSED, SQSQ_UNUSED, true);
	return IS_ERR(transfer) ? PTR_ERR(transfer) : leave(file, sqsq_dump_begin(transfer, args));
}

/* A descriptor stays the keeper's until it closes, whatever becomes of its calls. */
static bool is_keeper(struct sqsq_file *file)
{
	struct sqsq_transfer *transfer;
	bool keeping;

	mutex_lock(&file->extension_lock);
	transfer = file->extension_state;
	keeping = transfer && transfer->stage == SQSQ_KEEPING;
	mutex_unlock(&file->extension_lock);
	return keeping;
}

static int ioctl_keep(struct sqsq_file *file, union sqsq_args *args, union sqsq_args __user *user)
{
	struct sqsq_transfer *transfer;
	int err;

	if (!sqsq_namespace_is_kept(file->net))
		return -SQSQ_E_NAMESPACE;
	transfer = enter(file, SQSQ_UNUSED, SQSQ_UNUSED, true);
	if (IS_ERR(transfer))
		return PTR_ERR(transfer);
	err = sqsq_keeper_attach(&args->keep);
	if (!err)
		transfer->stage = SQSQ_KEEPING;
	return leave(file, err) ?: put_user(args->keep.out_session, &user->keep.out_session);
}

static int ioctl_save(struct sqsq_file *file, union sqsq_args *args, union sqsq_args __user *user)
{
	return is_keeper(file) ? sqsq_keeper_save(&args->save) : -SQSQ_E_TRANSFER;
}

static int ioctl_saved(struct sqsq_file *file, union sqsq_args *args, union sqsq_args __user *user)
{
	return is_keeper(file) ? sqsq_keeper_saved(&args->saved) : -SQSQ_E_TRANSFER;
}

static int ioctl_read(struct sqsq_file *file, union sqsq_args *args, union sqsq_args __user *user)
{
	struct sqsq_transfer *transfer;

	if (is_keeper(file))
		return sqsq_keeper_read(&args->read.buffer, &user->read.buffer.out_needed);
	transfer = enter(file, SQSQ_DUMPING, SQSQ_DUMPED, false);
	if (IS_ERR(transfer))
		return PTR_ERR(transfer);
	return leave(file,
		     sqsq_dump_read(transfer, &args->read.buffer, &user->read.buffer.out_needed));
}

static int ioctl_restore(struct sqsq_file *file, union sqsq_args *call,
			 union sqsq_args __user *user)
{
	const struct sqsq_restore_args *args = &call->restore;
	struct sqsq_transfer *transfer;

	if (args->reserved)
		return -SQSQ_E_RESERVED;
	transfer = enter(file, SQSQ_RESTORING, SQSQ_RESTORED, true);
	if (IS_ERR(transfer))
		return PTR_ERR(transfer);
	return leave(file, sqsq_restore_write(transfer, u64_to_user_ptr(args->records), args->len));
}

static int ioctl_commit(struct sqsq_file *file, union sqsq_args *call, union sqsq_args __user *user)
{
	const struct sqsq_commit_args *args = &call->commit;
	struct sqsq_transfer *transfer;

	if (args->reserved || (args->file && !(args->call.flags & SQSQ_MOVE)))
		return -SQSQ_E_RESERVED;
	if (args->call.flags == (SQSQ_MOVE | SQSQ_FROM_STORE))
		return -SQSQ_E_FLAGS;
	transfer = enter(file, SQSQ_RESTORING, SQSQ_RESTORED, false);
	return IS_ERR(transfer) ? PTR_ERR(transfer) : leave(file, sqsq_commit(transfer, args));
}

static int ioctl_progress(struct sqsq_file *file, union sqsq_args *args,
			  union sqsq_args __user *user)
{
	struct sqsq_progress progress = {};
	struct sqsq_transfer *transfer;

	if (mutex_lock_killable(&file->extension_lock))
		return -EINTR;
	transfer = file->extension_state;
	if (transfer)
		progress = transfer->progress;
	mutex_unlock(&file->extension_lock);
	if (copy_to_user(u64_to_user_ptr(args->progress.progress), &progress, sizeof(progress)))
		return -EFAULT;
	return 0;
}

/* A dump has every user's messages, and a restore speaks in every user's name. */
#define NEEDS (SQSQ_NEEDS_NAMES | SQSQ_NEEDS_ROOT)

const struct sqsq_extension sqsq_snapshot_extension = {
	.commands = {
		SQSQ_COMMAND(DUMP, ioctl_dump, dump, 24, SQSQ_MOVE, NEEDS),
		SQSQ_COMMAND(DUMP_READ, ioctl_read, read, 24, 0, NEEDS),
		SQSQ_COMMAND(RESTORE, ioctl_restore, restore, 24, 0, NEEDS),
		SQSQ_COMMAND(COMMIT, ioctl_commit, commit, 16, SQSQ_MOVE | SQSQ_FROM_STORE, NEEDS),
		SQSQ_COMMAND(PROGRESS, ioctl_progress, progress, 16, 0, NEEDS),
		SQSQ_COMMAND(KEEP, ioctl_keep, keep, 32, 0, NEEDS),
		SQSQ_COMMAND(SAVE, ioctl_save, save, 16, SQSQ_SAVE_LAST, NEEDS),
		SQSQ_COMMAND(SAVED, ioctl_saved, saved, 24, SQSQ_SAVE_FAILED, NEEDS),
	},
	.close = close_transfer,
};
