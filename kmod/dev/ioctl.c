// SPDX-License-Identifier: GPL-2.0
/* The table of commands, and the steps that all of them share. */
#include <linux/nospec.h>

#include "../uapi/sqsq_errno.h"
#include "compat.h"
#include "dev/file.h"

#define BIND_FLAGS	(SQSQ_RIGHTS | SQSQ_CREATE | SQSQ_EXCLUSIVE | SQSQ_TEMPORARY | \
			 SQSQ_BIND_OPTIONS)
#define RECEIVE_FLAGS	(SQSQ_WAIT_GIVEN | SQSQ_VISIBILITY_GIVEN | SQSQ_ONE_PER_GROUP)
#define REDRIVE_FLAGS	(SQSQ_CONTINUE | SQSQ_INCLUDE_OVERTAKEN | SQSQ_DRY_RUN)

static __always_inline int send(struct sqsq_file *file, union sqsq_args *args,
				union sqsq_args __user *user)
{
	if (unlikely(sqsq_queue_is_sync(file->client.queue)))
		return sqsq_ioctl_send_sync(file, args, user);
	return sqsq_ioctl_send(file, args, user);
}

static const struct sqsq_command commands[SQSQ_COMMANDS] = {
	SQSQ_COMMAND(BIND, sqsq_ioctl_bind, bind, 368, BIND_FLAGS, 0),
	SQSQ_COMMAND(LIST, sqsq_ioctl_list, list, 112, SQSQ_LIST_RESERVED, SQSQ_NEEDS_NAMES),
	SQSQ_COMMAND(SET, sqsq_ioctl_set, set, 280, SQSQ_KEEP_MESSAGES, SQSQ_MANAGE),
	SQSQ_COMMAND(STAT, sqsq_ioctl_stat, stat, 16, 0, SQSQ_RIGHTS),
	SQSQ_COMMAND(PURGE, sqsq_ioctl_purge, call, 8, 0, SQSQ_MANAGE),
	SQSQ_COMMAND(DESTROY, sqsq_ioctl_destroy, call, 8, 0, SQSQ_MANAGE),
	SQSQ_COMMAND(SEND, send, send, 48, SQSQ_OPEN_RING, SQSQ_WRITE),
	SQSQ_COMMAND(RECEIVE, sqsq_ioctl_receive, receive, 80, RECEIVE_FLAGS, SQSQ_READ),
	SQSQ_COMMAND(DELETE, sqsq_ioctl_delete, lease, 24, 0, SQSQ_READ),
	SQSQ_COMMAND(CHANGE_VISIBILITY, sqsq_ioctl_change_visibility, lease, 24, 0, SQSQ_READ),
	SQSQ_COMMAND(REJECT, sqsq_ioctl_reject, lease, 24, 0, SQSQ_READ),
	SQSQ_COMMAND(PEEK, sqsq_ioctl_peek, peek, 184, SQSQ_CONTINUE, SQSQ_READ),
	SQSQ_COMMAND(GROUPS, sqsq_ioctl_groups, groups, 24, SQSQ_CONTINUE | SQSQ_ONLY_STUCK,
		     SQSQ_READ),
	SQSQ_COMMAND(REDRIVE, sqsq_ioctl_redrive, redrive, 264, REDRIVE_FLAGS,
		     SQSQ_READ | SQSQ_NEEDS_NAMES),
	SQSQ_COMMAND(CONTROL, sqsq_ioctl_control, control, 168, 0, SQSQ_MANAGE),
	SQSQ_COMMAND(PUBLISH, sqsq_ioctl_publish, call, 8, 0, SQSQ_MANAGE | SQSQ_NEEDS_ROOT),
	SQSQ_COMMAND(UNPUBLISH, sqsq_ioctl_unpublish, call, 8, 0, SQSQ_MANAGE | SQSQ_NEEDS_ROOT),
	SQSQ_COMMAND(TAG, sqsq_ioctl_tag, tag, 32, 0, SQSQ_MANAGE),
	SQSQ_COMMAND(TAGS, sqsq_ioctl_tags, read, 24, 0, SQSQ_RIGHTS),
	SQSQ_COMMAND(CANCEL_WAITS, sqsq_ioctl_cancel_waits, call, 8, SQSQ_ALLOW_WAITS, SQSQ_RIGHTS),
	SQSQ_COMMAND(FLUSH, sqsq_ioctl_flush, call, 8, 0, SQSQ_NEEDS_NAMES | SQSQ_NEEDS_ROOT),
	SQSQ_COMMAND(KEEPER_STAT, sqsq_ioctl_keeper_stat, keeper_stat, 16, 0, SQSQ_NEEDS_NAMES),
	SQSQ_COMMAND(RESERVE, sqsq_ioctl_reserve, reserve, 96, SQSQ_UNRESERVE,
		     SQSQ_NEEDS_NAMES | SQSQ_NEEDS_ROOT),
	SQSQ_COMMAND(EXCHANGE, sqsq_ioctl_exchange, exchange, 112, RECEIVE_FLAGS, SQSQ_RIGHTS),
};

/* Out of line, so that the calls that succeed do not carry it. */
static noinline int to_errno(int err)
{
	return -sqsq_cause_to_errno(-err);
}

/* The caller has errno in any case, so a fault here loses only detail. */
void sqsq_report_error(union sqsq_args __user *user, int err)
{
	put_user(err == -ERESTARTSYS ? EINTR : -err, &user->call.error);
}

/* An older program's argument is filled up with zeros. A newer one's must end with them. */
static noinline int read_other_size(const struct sqsq_command *command, union sqsq_args *args,
				    const union sqsq_args __user *user, size_t size)
{
	int err;

	if (size < command->oldest_size)
		return -SQSQ_E_SIZE;
	err = copy_struct_from_user(args, command->size, user, size);
	return err == -E2BIG ? -SQSQ_E_NEWER : err;
}

static __always_inline int read_args(const struct sqsq_command *command, union sqsq_args *args,
				     const union sqsq_args __user *user)
{
	u16 size;

	if (get_user(size, &user->call.size))
		return -EFAULT;
	if (unlikely(size != command->size))
		return read_other_size(command, args, user, size);
	return copy_from_user(args, user, command->size) ? -EFAULT : 0;
}

static __always_inline int check_call(const struct sqsq_command *command, struct sqsq_file *file,
				      const union sqsq_args *args)
{
	if (unlikely(args->call.flags & ~command->flags))
		return -SQSQ_E_FLAGS;
	if (command->needs & SQSQ_RIGHTS) {
		if (unlikely(!sqsq_file_queue(file)))
			return -SQSQ_E_NOT_BOUND;
		if (unlikely(!(file->rights & command->needs)))
			return -SQSQ_E_DENIED;
		sqsq_queue_take_posts(file->client.queue);
	}
	if ((command->needs & SQSQ_NEEDS_NAMES) && !file->net)
		return -SQSQ_E_DENIED;
	if ((command->needs & SQSQ_NEEDS_ROOT) && !capable(CAP_SYS_ADMIN))
		return -SQSQ_E_NOT_ROOT;
	return 0;
}

static __always_inline long run(const struct sqsq_command *command, struct sqsq_file *file,
				union sqsq_args __user *user)
{
	union sqsq_args args __uninitialized;
	int result = read_args(command, &args, user) ?: check_call(command, file, &args) ?:
		     command->handler(file, &args, user);

	/* A call that is restarted may yet succeed. */
	if (likely(result >= 0) || result == -ERESTARTSYS)
		return result;
	sqsq_report_error(user, result);
	return to_errno(result);
}

static noinline long look_up_and_run(struct sqsq_file *file, unsigned int number,
				     union sqsq_args __user *user)
{
	unsigned int index = number - SQSQ_IOC_BIND;

	/* The argument of an unknown command, such as isatty()'s, is not ours to write. */
	if (index >= SQSQ_COMMANDS)
		return -ENOTTY;
	index = array_index_nospec(index, SQSQ_COMMANDS);
	return run(commands[index].handler ? &commands[index] : &sqsq_extension->commands[index],
		   file, user);
}

long sqsq_ioctl(struct file *filp, unsigned int number, unsigned long argument)
{
	union sqsq_args __user *user = (void __user *)argument;
	struct sqsq_file *file = filp->private_data;

	/* For these three the compiler reads the table, which saves them an indirect call. */
	if (number == SQSQ_IOC_SEND)
		return run(&commands[SQSQ_COMMAND_INDEX(SQSQ_IOC_SEND)], file, user);
	if (number == SQSQ_IOC_RECEIVE)
		return run(&commands[SQSQ_COMMAND_INDEX(SQSQ_IOC_RECEIVE)], file, user);
	if (number == SQSQ_IOC_EXCHANGE)
		return run(&commands[SQSQ_COMMAND_INDEX(SQSQ_IOC_EXCHANGE)], file, user);
	return look_up_and_run(file, number, user);
}
