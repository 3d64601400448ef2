// SPDX-License-Identifier: GPL-2.0
/* The devices under /dev/sqs/. */
#include <linux/device.h>
#include <linux/xarray.h>

#include "dev/names.h"

#define MINORS (MINORMASK + 1)

static struct class node_class = { .name = "sqs" };
static unsigned int major;

/* Guards these two and sqsq_queue.minor. A queue leaves before its teardown. */
static DEFINE_MUTEX(publish_lock);
static DEFINE_XARRAY(published);	/* queues by minor */
static unsigned int last_minor;

int __init sqsq_publish_init(const struct file_operations *fops)
{
	int result = __register_chrdev(0, 0, MINORS, "sqs", fops);

	if (result < 0)
		return result;
	major = result;
	result = class_register(&node_class);
	if (result)
		__unregister_chrdev(major, 0, MINORS, "sqs");
	return result;
}

void sqsq_publish_exit(void)
{
	class_unregister(&node_class);
	__unregister_chrdev(major, 0, MINORS, "sqs");
}

/* Returns a reference, or NULL. */
struct sqsq_queue *sqsq_published_queue(unsigned int minor)
{
	struct sqsq_queue *q;

	mutex_lock(&publish_lock);
	q = xa_load(&published, minor);
	if (q)
		sqsq_queue_get(q);
	mutex_unlock(&publish_lock);
	return q;
}

static bool name_is_published(const char *name)
{
	struct sqsq_queue *q;
	unsigned long minor;

	xa_for_each(&published, minor, q)
		if (!strcmp(q->info.name, name))
			return true;
	return false;
}

static int publish_locked(struct sqsq_queue *q)
{
	unsigned int minor = last_minor + 1;
	struct device *node;
	int err;

	/* A destroy marks the queue before it takes this lock, so neither misses the other. */
	if (sqsq_queue_is_dead(q))
		return -SQSQ_E_DESTROYED;
	if (q->minor)
		return 0;
	if (name_is_published(q->info.name))
		return -SQSQ_E_NODE_TAKEN;
	if (minor == MINORS)
		return -SQSQ_E_NODES;

	err = xa_insert(&published, minor, q, GFP_KERNEL);
	if (err)
		return err;
	/* The driver core makes a folder of what comes before the '!'. */
	node = device_create(&node_class, NULL, MKDEV(major, minor), NULL, "sqs!%s", q->info.name);
	if (IS_ERR(node)) {
		xa_erase(&published, minor);
		return PTR_ERR(node);
	}
	last_minor = minor;
	WRITE_ONCE(q->minor, minor);
	return 0;
}

int sqsq_publish(struct sqsq_queue *q)
{
	int err;

	mutex_lock(&publish_lock);
	err = publish_locked(q);
	mutex_unlock(&publish_lock);
	return err;
}

void sqsq_unpublish(struct sqsq_queue *q)
{
	mutex_lock(&publish_lock);
	if (q->minor) {
		device_destroy(&node_class, MKDEV(major, q->minor));
		xa_erase(&published, q->minor);
		WRITE_ONCE(q->minor, 0);
	}
	mutex_unlock(&publish_lock);
}

/* Gives any device of a queue to another of its name. Returns whether there was one. */
bool sqsq_hand_device_over(struct sqsq_queue *from, struct sqsq_queue *to)
{
	unsigned int minor;

	mutex_lock(&publish_lock);
	minor = from->minor;
	if (minor) {
		/* Replacing an entry needs no memory. */
		xa_store(&published, minor, to, GFP_KERNEL);
		WRITE_ONCE(from->minor, 0);
		WRITE_ONCE(to->minor, minor);
	}
	mutex_unlock(&publish_lock);
	return minor;
}

int sqsq_ioctl_publish(struct sqsq_file *file, union sqsq_args *args, union sqsq_args __user *user)
{
	return sqsq_queue_refusal(file->client.queue) ?: sqsq_publish(file->client.queue);
}

int sqsq_ioctl_unpublish(struct sqsq_file *file, union sqsq_args *args,
			 union sqsq_args __user *user)
{
	int err = sqsq_queue_refusal(file->client.queue);

	if (!err)
		sqsq_unpublish(file->client.queue);
	return err;
}
