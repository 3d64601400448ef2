/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: The device
 *
 * This layer has all that touches user memory, and decides who may do what. ioctl.c
 * has a table of the commands. It copies each argument in and checks its size, its
 * flags and the descriptor's rights, so a handler starts with a kernel structure.
 *
 * Inside the module an error is a negated errno or a negated enum sqsq_error alike.
 */
#ifndef SQSQ_FILE_H
#define SQSQ_FILE_H

#include <linux/fs.h>
#include <linux/uaccess.h>

#include "core/admin.h"
#include "core/receive.h"
#include "core/send.h"

#define SQSQ_RIGHTS		(SQSQ_READ | SQSQ_WRITE | SQSQ_MANAGE)
#define SQSQ_BIND_OPTIONS	(SQSQ_RELEASE_ON_CLOSE | SQSQ_NO_SPIN)
#define SQSQ_SCRATCH_SIZE	SQSQ_CHUNK_SIZE

struct sqsq_file {
	struct sqsq_client client;	/* the bind publishes its queue last */

	/* Constant. */
	struct file *filp;
	struct net *net;		/* a reference; NULL for a published queue's device */

	/* Written once, by the bind. */
	unsigned int rights;
	bool destroy_on_close;

	struct sqsq_poster *poster;	/* written once, by mmap() */
	void *scratch;			/* changed by xchg(); NULL while a call has it */

	struct mutex extension_lock;	/* guards the next field, and all that it points to */
	void *extension_state;
};

union sqsq_args {
	struct sqsq_call call;
	struct sqsq_bind_args bind;
	struct sqsq_list_args list;
	struct sqsq_set_args set;
	struct sqsq_stat_args stat;
	struct sqsq_send_args send;
	struct sqsq_receive_args receive;
	struct sqsq_lease_args lease;
	struct sqsq_exchange_args exchange;
	struct sqsq_peek_args peek;
	struct sqsq_groups_args groups;
	struct sqsq_redrive_args redrive;
	struct sqsq_control_args control;
	struct sqsq_tag_args tag;
	struct sqsq_read_args read;
	struct sqsq_dump_args dump;
	struct sqsq_restore_args restore;
	struct sqsq_commit_args commit;
	struct sqsq_progress_args progress;
	struct sqsq_keep_args keep;
	struct sqsq_save_args save;
	struct sqsq_saved_args saved;
	struct sqsq_keeper_stat_args keeper_stat;
	struct sqsq_reserve_args reserve;
};

typedef int sqsq_handler_t(struct sqsq_file *file, union sqsq_args *args,
			   union sqsq_args __user *user);

/* Beside the rights of the ABI, for sqsq_command.needs. */
#define SQSQ_NEEDS_NAMES	BIT(8)	/* a descriptor that can reach other queues */
#define SQSQ_NEEDS_ROOT		BIT(9)

struct sqsq_command {
	sqsq_handler_t *handler;
	u16 size;			/* of its argument, as this module knows it */
	u16 oldest_size;		/* as the first release had it */
	u32 flags;			/* those that it takes */
	u32 needs;			/* any one of these rights, and all SQSQ_NEEDS_* */
};

#define SQSQ_COMMAND_INDEX(number)	(_IOC_NR(number) - _IOC_NR(SQSQ_IOC_BIND))
#define SQSQ_COMMANDS			(SQSQ_COMMAND_INDEX(SQSQ_IOC_EXCHANGE) + 1)
#define SQSQ_COMMAND(name, handler, member, oldest_size, flags, needs) \
	[SQSQ_COMMAND_INDEX(SQSQ_IOC_##name)] = \
		{ handler, sizeof_field(union sqsq_args, member), oldest_size, flags, needs }

/* The commands of the layer above, which this one cannot name. */
struct sqsq_extension {
	struct sqsq_command commands[SQSQ_COMMANDS];
	void (*close)(void *state);
};

/* device.c */
extern const struct sqsq_extension *sqsq_extension;
int sqsq_device_register(const struct sqsq_extension *extension);
void sqsq_device_unregister(void);

/* ioctl.c */
long sqsq_ioctl(struct file *filp, unsigned int number, unsigned long argument);
void sqsq_report_error(union sqsq_args __user *user, int err);

/* copy.c */
struct sqsq_body *sqsq_body_from_user(const void __user *attributes, u32 attributes_len,
				      const void __user *body, u32 body_len,
				      struct sqsq_body *spare);
int sqsq_body_to_user(const struct sqsq_body *body, u8 __user *to);
int sqsq_reply_to_user(struct sqsq_file *file, const struct sqsq_reply *reply,
		       const struct sqsq_buffer *buffer);

/* map.c */
int sqsq_mmap(struct file *filp, struct vm_area_struct *vma);
void sqsq_file_free_ring(struct sqsq_file *file);

/* send.c and receive.c, for an exchange */
int sqsq_read_body(struct sqsq_client *client, struct sqsq_draft *draft);
void sqsq_free_unsent_bodies(struct sqsq_send *send);
int sqsq_write_results(struct sqsq_send_result __user *to, unsigned int count,
		       const struct sqsq_send *send);
int sqsq_write_statuses(const struct sqsq_acks *acks, struct sqsq_lease_op __user *to);

/* send.c, receive.c, exchange.c, manage.c, inspect.c and publish.c */
sqsq_handler_t sqsq_ioctl_send, sqsq_ioctl_receive, sqsq_ioctl_exchange, sqsq_ioctl_cancel_waits;
sqsq_handler_t sqsq_ioctl_delete, sqsq_ioctl_change_visibility, sqsq_ioctl_reject;
sqsq_handler_t sqsq_ioctl_bind, sqsq_ioctl_set, sqsq_ioctl_purge, sqsq_ioctl_destroy;
sqsq_handler_t sqsq_ioctl_control, sqsq_ioctl_redrive, sqsq_ioctl_tag;
sqsq_handler_t sqsq_ioctl_list, sqsq_ioctl_stat, sqsq_ioctl_tags, sqsq_ioctl_peek;
sqsq_handler_t sqsq_ioctl_groups, sqsq_ioctl_publish, sqsq_ioctl_unpublish;

/* reserve.c and sync.c */
sqsq_handler_t sqsq_ioctl_reserve, sqsq_ioctl_send_sync, sqsq_ioctl_flush, sqsq_ioctl_keeper_stat;

static inline struct sqsq_queue *sqsq_file_queue(struct sqsq_file *file)
{
	/* Pairs with the release in the bind, which makes the rights visible. */
	return smp_load_acquire(&file->client.queue);
}

static inline bool sqsq_file_may_wait(const struct sqsq_file *file)
{
	return !(READ_ONCE(file->filp->f_flags) & O_NONBLOCK);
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
 * descriptor keeps one, and threads that overlap on it allocate their own.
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

/*
 * A signal may restart the call, and that must not prolong its wait, so the deadline is
 * saved in the argument. It is cleared at the end, since the caller may not know of the
 * restart and may use the argument again.
 */
static inline int sqsq_update_resume(u64 __user *user, u64 resume,
				     const struct sqsq_timeout *timeout, int result)
{
	if (unlikely(result == -ERESTARTSYS))
		return put_user(timeout->deadline, user) ?: result;
	if (unlikely(resume))
		put_user(0, user);
	return result;
}

#endif
