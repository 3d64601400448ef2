// SPDX-License-Identifier: GPL-2.0
/* /dev/sqsq and /dev/sqs/NAME: opening, closing, and handing each ioctl to its handler. */
#include <linux/major.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <net/net_namespace.h>

#include "file.h"
#include "lease.h"
#include "publish.h"
#include "registry.h"
#include "wait.h"

static int bind_published(struct sqsq_file *file, unsigned int minor, fmode_t mode)
{
	file->rights = (mode & FMODE_READ ? SQSQ_READ : 0) | (mode & FMODE_WRITE ? SQSQ_WRITE : 0);
	if (!file->rights)
		return -EACCES;
	file->queue = sqsq_published_queue(minor);
	return file->queue ? 0 : -ENXIO;
}

static void free_file(struct sqsq_file *file)
{
	if (file->net)
		put_net(file->net);
	if (file->account)
		sqsq_account_put(file->account);
	kfree(file->scratch);
	kfree(file);
}

static int sqsq_open(struct inode *inode, struct file *filp)
{
	struct sqsq_file *file = kzalloc(sizeof(*file), SQSQ_GFP);
	int err = 0;

	if (!file)
		return -ENOMEM;
	file->account = sqsq_account_of(sqsq_paying_user());
	if (!file->account)
		err = -ENOMEM;
	else if (imajor(inode) == MISC_MAJOR)
		file->net = get_net(current->nsproxy->net_ns);
	else
		err = bind_published(file, iminor(inode), filp->f_mode);
	if (err) {
		free_file(file);
		return err;
	}
	file->filp = filp;
	mutex_init(&file->transfer_lock);
	filp->private_data = file;
	return stream_open(inode, filp);
}

/* Returns false if the descriptor has leases that must wait for its queue to resume. */
static bool unbind(struct sqsq_file *file, struct sqsq_queue *q)
{
	bool done;

	sqsq_queue_lock(q);
	sqsq_walk_stop(q, &file->walk);
	while (!q->halt.stopped && !sqsq_lease_release_some(q, &file->leases, file->close_deferred))
		sqsq_queue_relock(q);
	/* An exclusive epoll wake-up may have been spent on this descriptor. */
	if (file->rights & SQSQ_READ)
		q->wait.news++;
	done = hlist_empty(&file->leases);
	file->close_deferred = !done;
	if (!done)
		list_add_tail(&file->closed, &q->halt.closed_files);
	sqsq_queue_unlock(q);
	return done;
}

void sqsq_file_close(struct sqsq_file *file)
{
	struct sqsq_queue *q = file->queue;

	if (q && !unbind(file, q))
		return;
	sqsq_queue_put(q);
	free_file(file);
}

static int sqsq_release(struct inode *inode, struct file *filp)
{
	struct sqsq_file *file = filp->private_data;

	if (file->transfer)
		sqsq_transfer_close(file->transfer);
	if (file->destroy_on_close)
		sqsq_registry_destroy(file->net, file->queue);
	sqsq_file_close(file);
	return 0;
}

static int dispatch(struct sqsq_file *file, unsigned int command, void __user *user)
{
	switch (command) {
	case SQSQ_IOC_DELETE:
	case SQSQ_IOC_CHANGE_VISIBILITY:
	case SQSQ_IOC_REJECT:
		return sqsq_ioctl_lease(file, command, user);
	case SQSQ_IOC_BIND:
		return sqsq_ioctl_bind(file, user);
	case SQSQ_IOC_LIST:
		return sqsq_ioctl_list(file, user);
	case SQSQ_IOC_SET:
		return sqsq_ioctl_set(file, user);
	case SQSQ_IOC_STAT:
		return sqsq_ioctl_stat(file, user);
	case SQSQ_IOC_PURGE:
		return sqsq_ioctl_purge(file, user);
	case SQSQ_IOC_CANCEL_WAITS:
		return sqsq_ioctl_cancel_waits(file, user);
	case SQSQ_IOC_DESTROY:
		return sqsq_ioctl_destroy(file, user);
	case SQSQ_IOC_PUBLISH:
	case SQSQ_IOC_UNPUBLISH:
		return sqsq_ioctl_publish(file, command, user);
	case SQSQ_IOC_PEEK:
		return sqsq_ioctl_peek(file, user);
	case SQSQ_IOC_GROUPS:
		return sqsq_ioctl_groups(file, user);
	case SQSQ_IOC_REDRIVE:
		return sqsq_ioctl_redrive(file, user);
	case SQSQ_IOC_CONTROL:
		return sqsq_ioctl_control(file, user);
	case SQSQ_IOC_TAG:
		return sqsq_ioctl_tag(file, user);
	case SQSQ_IOC_TAGS:
		return sqsq_ioctl_tags(file, user);
	case SQSQ_IOC_DUMP:
		return sqsq_ioctl_dump(file, user);
	case SQSQ_IOC_DUMP_READ:
		return sqsq_ioctl_dump_read(file, user);
	case SQSQ_IOC_RESTORE:
		return sqsq_ioctl_restore(file, user);
	case SQSQ_IOC_COMMIT:
		return sqsq_ioctl_commit(file, user);
	case SQSQ_IOC_PROGRESS:
		return sqsq_ioctl_progress(file, user);
	default:
		return -ENOTTY;
	}
}

static noinline long other_ioctl(struct sqsq_file *file, unsigned int command, void __user *user)
{
	return sqsq_call_end(user, dispatch(file, command, user));
}

static long sqsq_ioctl(struct file *filp, unsigned int command, unsigned long argument)
{
	void __user *user = (void __user *)argument;

	/* Under retpolines a switch is a search, so these two are asked first. */
	if (command == SQSQ_IOC_SEND)
		return sqsq_ioctl_send(filp->private_data, user);
	if (command == SQSQ_IOC_RECEIVE)
		return sqsq_ioctl_receive(filp->private_data, user);
	return other_ioctl(filp->private_data, command, user);
}

static const struct file_operations sqsq_fops = {
	.owner = THIS_MODULE,
	.open = sqsq_open,
	.release = sqsq_release,
	.poll = sqsq_poll,
	.unlocked_ioctl = sqsq_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice sqsq_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "sqsq",
	.fops = &sqsq_fops,
	.mode = 0660,
};

int __init sqsq_device_register(void)
{
	int err = sqsq_publish_init(&sqsq_fops);

	if (err)
		return err;
	err = misc_register(&sqsq_device);
	if (err)
		sqsq_publish_exit();
	return err;
}

void sqsq_device_unregister(void)
{
	misc_deregister(&sqsq_device);
	sqsq_publish_exit();
}
