// SPDX-License-Identifier: GPL-2.0
/* Stands in for loading the module, opening its device, binding, and dispatching an ioctl. */
#include "dev/file.h"

#include "../engine.h"

static struct file filp;
static struct sqsq_file file;

void engine_open(const char *name, struct sqsq_settings settings)
{
	struct sqsq_change change = { .values = &settings };
	kuid_t user = current_euid();
	struct sqsq_queue *q;
	int err;

	sqsq_quota_init();
	err = sqsq_slab_init();
	q = err ? ERR_PTR(err) : sqsq_queue_create(name, false, user, user, true);
	err = PTR_ERR_OR_ZERO(q) ?: sqsq_settings_check(&settings, q->fifo) ?:
	      sqsq_settings_change(q, &change, false);
	if (err)
		errx(1, "cannot create %s: error %d", name, -err);
	file = (struct sqsq_file){
		.client = { .queue = sqsq_queue_get(q), .account = sqsq_account_of(user) },
		.filp = &filp,
		.rights = SQSQ_RIGHTS,
	};
	INIT_LIST_HEAD(&file.client.holder.leases);
}

void engine_close(void)
{
	struct sqsq_queue *q = file.client.queue;

	sqsq_client_close(&file.client, file.rights);
	spin_lock(&q->lock);
	sqsq_queue_set_life(q, SQSQ_DESTROYED);
	spin_unlock(&q->lock);
	sqsq_queue_tear_down(q);
	sqsq_queue_put(q);
	sqsq_account_put(file.client.account);
	kfree(file.scratch);
	sqsq_slab_exit();
	sqsq_quota_exit();
}

static __always_inline int call(sqsq_handler_t *handler, void *user, size_t size)
{
	union sqsq_args args __uninitialized;

	return copy_from_user(&args, user, size) ?: handler(&file, &args, user);
}

int engine_send(struct sqsq_send_args *args)
{
	return call(sqsq_ioctl_send, args, sizeof(*args));
}

int engine_receive(struct sqsq_receive_args *args)
{
	return call(sqsq_ioctl_receive, args, sizeof(*args));
}

int engine_delete(struct sqsq_lease_args *args)
{
	return call(sqsq_ioctl_delete, args, sizeof(*args));
}

int engine_change_visibility(struct sqsq_lease_args *args)
{
	return call(sqsq_ioctl_change_visibility, args, sizeof(*args));
}

/* No entry of any case's batches may fail. */
void sqsq_report_error(union sqsq_args __user *user, int err)
{
	errx(1, "an entry of a batch failed with error %d", -err);
}

struct sqsq_stat engine_stat(void)
{
	struct sqsq_stat stat = {};
	int err = sqsq_queue_stat(file.client.queue, &stat);

	if (err)
		errx(1, "cannot stat the queue: error %d", -err);
	return stat;
}
