// SPDX-License-Identifier: GPL-2.0
/* /dev/sqsq: opening, closing, and handing each ioctl to its handler. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <net/net_namespace.h>

#include "error.h"
#include "file.h"
#include "lease.h"
#include "registry.h"
#include "wait.h"

static int sqsq_open(struct inode *inode, struct file *filp)
{
	struct sqsq_file *file = kzalloc(sizeof(*file), SQSQ_GFP);

	if (!file)
		return -ENOMEM;
	file->filp = filp;
	file->net = get_net(current->nsproxy->net_ns);
	filp->private_data = file;
	return stream_open(inode, filp);
}

static void unbind(struct sqsq_file *file, struct sqsq_queue *q)
{
	if (file->destroy_on_close)
		sqsq_registry_destroy(file->net, q);

	sqsq_queue_lock(q);
	sqsq_walk_stop(q, &file->walk);
	while (!sqsq_lease_release_some(q, &file->leases))
		sqsq_queue_relock(q);
	/* An exclusive epoll wake-up may have been spent on this descriptor. */
	if (file->rights & SQSQ_READ)
		q->wait.news++;
	sqsq_queue_unlock(q);
	sqsq_queue_put(q);
}

static int sqsq_release(struct inode *inode, struct file *filp)
{
	struct sqsq_file *file = filp->private_data;

	if (file->queue)
		unbind(file, file->queue);
	put_net(file->net);
	kfree(file->scratch);
	kfree(file);
	return 0;
}

/* For an argument whose @size is not the one that this module knows. */
int sqsq_call_check_size(const void __user *user, size_t size, size_t known)
{
	int zeroed;

	if (size < known)
		return -SQSQ_E_SIZE;
	zeroed = check_zeroed_user(user + known, size - known);
	if (zeroed < 0)
		return zeroed;
	return zeroed ? 0 : -SQSQ_E_NEWER;
}

/* The caller has errno in any case, so a fault here loses only detail. */
void sqsq_call_report(struct sqsq_call __user *user, int err)
{
	put_user(err == -ERESTARTSYS ? EINTR : -err, &user->error);
}

static __always_inline int dispatch(struct sqsq_file *file, unsigned int command,
				    void __user *user)
{
	/* A switch becomes a search under retpolines, so these two are asked first. */
	if (command == SQSQ_IOC_SEND)
		return sqsq_ioctl_send(file, user);
	if (command == SQSQ_IOC_RECEIVE)
		return sqsq_ioctl_receive(file, user);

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
	case SQSQ_IOC_DESTROY:
		return sqsq_ioctl_destroy(file, user);
	case SQSQ_IOC_PEEK:
		return sqsq_ioctl_peek(file, user);
	case SQSQ_IOC_GROUPS:
		return sqsq_ioctl_groups(file, user);
	case SQSQ_IOC_REDRIVE:
		return sqsq_ioctl_redrive(file, user);
	case SQSQ_IOC_CONTROL:
		return sqsq_ioctl_control(file, user);
	default:
		return -ENOTTY;
	}
}

static long sqsq_ioctl(struct file *filp, unsigned int command, unsigned long argument)
{
	void __user *user = (void __user *)argument;
	int result = dispatch(filp->private_data, command, user);

	if (likely(result >= 0))
		return result;
	/* The argument of an unknown command, such as isatty()'s, is not ours to write. */
	if (result != -ENOTTY)
		sqsq_call_report(user, result);
	return -sqsq_errno(-result);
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
	return misc_register(&sqsq_device);
}

void sqsq_device_unregister(void)
{
	misc_deregister(&sqsq_device);
}
