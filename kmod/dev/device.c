// SPDX-License-Identifier: GPL-2.0
/* /dev/sqsq and /dev/sqs/NAME: opening, polling and closing. */
#include <linux/major.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <net/net_namespace.h>

#include "dev/names.h"

const struct sqsq_extension *sqsq_extension __ro_after_init;

static int bind_published(struct sqsq_file *file, unsigned int minor, fmode_t mode)
{
	file->rights = (mode & FMODE_READ ? SQSQ_READ : 0) | (mode & FMODE_WRITE ? SQSQ_WRITE : 0);
	if (!file->rights)
		return -EACCES;
	file->client.queue = sqsq_published_queue(minor);
	return file->client.queue ? 0 : -ENXIO;
}

static void free_file(struct sqsq_file *file)
{
	sqsq_queue_put(file->client.queue);
	if (file->net)
		put_net(file->net);
	if (file->client.account)
		sqsq_account_put(file->client.account);
	kfree(file->scratch);
	kfree(file);
}

static int sqsq_open(struct inode *inode, struct file *filp)
{
	struct sqsq_file *file = kzalloc(sizeof(*file), SQSQ_GFP);
	int err = 0;

	if (!file)
		return -ENOMEM;
	file->client.account = sqsq_account_of(sqsq_paying_user());
	if (!file->client.account)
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
	INIT_LIST_HEAD(&file->client.holder.leases);
	mutex_init(&file->extension_lock);
	filp->private_data = file;
	return stream_open(inode, filp);
}

static int sqsq_release(struct inode *inode, struct file *filp)
{
	struct sqsq_file *file = filp->private_data;

	if (file->extension_state)
		sqsq_extension->close(file->extension_state);
	sqsq_file_free_ring(file);
	if (file->destroy_on_close)
		sqsq_registry_destroy(file->net, file->client.queue);
	if (file->client.queue)
		sqsq_client_close(&file->client, file->rights);
	free_file(file);
	return 0;
}

static __poll_t sqsq_poll(struct file *filp, poll_table *table)
{
	struct sqsq_file *file = filp->private_data;
	struct sqsq_queue *q = sqsq_file_queue(file);

	if (!q)
		return EPOLLERR;
	/* Only readers wait here, or an exclusive wake-up could go to one that cannot receive. */
	if (file->rights & SQSQ_READ)
		poll_wait(filp, &q->waiters.readable, table);
	/* Anyone else listens here, if only for the hang-up. */
	if (file->rights != SQSQ_READ)
		poll_wait(filp, &q->waiters.writable, table);
	return sqsq_client_poll(&file->client, file->rights);
}

static const struct file_operations sqsq_fops = {
	.owner = THIS_MODULE,
	.open = sqsq_open,
	.release = sqsq_release,
	.poll = sqsq_poll,
	.mmap = sqsq_mmap,
	.unlocked_ioctl = sqsq_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice sqsq_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "sqsq",
	.fops = &sqsq_fops,
	.mode = 0660,
};

int __init sqsq_device_register(const struct sqsq_extension *extension)
{
	int err;

	sqsq_extension = extension;
	err = sqsq_publish_init(&sqsq_fops);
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
