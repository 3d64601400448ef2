// SPDX-License-Identifier: GPL-2.0
/*
 * sqsq: SQS-style message queues for local processes. The source has four layers, and
 * each uses only those before it:
 *
 *	util/		containers, memory and quotas; it never sees a queue
 *	core/		the rules of a queue; it never sees user memory or a file
 *	dev/		the devices, names and rights, and the ioctls
 *	snapshot/	dump, restore and the keeper's saves
 *
 * Start reading at core/message.h and core/queue.h.
 */
#include <linux/module.h>

#include "snapshot/journal.h"

static int __init sqsq_init(void)
{
	int err;

	sqsq_quota_init();
	err = sqsq_digest_init();
	if (err)
		return err;
	err = sqsq_slab_init();
	if (err)
		goto exit_digest;
	err = sqsq_timer_create_workqueue();
	if (err)
		goto exit_slab;
	err = sqsq_registry_init();
	if (err)
		goto destroy_workqueue;
	err = sqsq_device_register(&sqsq_snapshot_extension);
	if (err)
		goto exit_registry;
	return 0;

exit_registry:
	sqsq_registry_exit();
destroy_workqueue:
	sqsq_timer_destroy_workqueue();
exit_slab:
	sqsq_slab_exit();
exit_digest:
	sqsq_digest_exit();
	return err;
}

/* Every queue and descriptor pins the module, so none exists by now. */
static void __exit sqsq_exit(void)
{
	sqsq_device_unregister();
	sqsq_keeper_exit();
	sqsq_registry_exit();
	sqsq_timer_destroy_workqueue();
	sqsq_slab_exit();
	sqsq_digest_exit();
	sqsq_quota_exit();
}

module_init(sqsq_init);
module_exit(sqsq_exit);

MODULE_DESCRIPTION("Message queues with leases, ordered groups and deduplication");
MODULE_LICENSE("GPL");
