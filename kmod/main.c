// SPDX-License-Identifier: GPL-2.0
/* sqsq: SQS-style message queues for local processes. Start reading at queue.h. */
#include <linux/module.h>

#include "digest.h"
#include "file.h"
#include "registry.h"
#include "segment.h"
#include "timer.h"

static int __init sqsq_init(void)
{
	int err;

	sqsq_quota_init();
	err = sqsq_digest_init();
	if (err)
		return err;
	err = sqsq_pool_init_caches();
	if (err)
		goto exit_digest;
	err = sqsq_segment_init_caches();
	if (err)
		goto destroy_pool_caches;
	err = sqsq_timer_create_workqueue();
	if (err)
		goto destroy_segment_caches;
	err = sqsq_registry_init();
	if (err)
		goto destroy_workqueue;
	err = sqsq_device_register();
	if (err)
		goto exit_registry;
	return 0;

exit_registry:
	sqsq_registry_exit();
destroy_workqueue:
	sqsq_timer_destroy_workqueue();
destroy_segment_caches:
	sqsq_segment_destroy_caches();
destroy_pool_caches:
	sqsq_pool_destroy_caches();
exit_digest:
	sqsq_digest_exit();
	return err;
}

/* Queues and descriptors each pin the module, so none is left. */
static void __exit sqsq_exit(void)
{
	sqsq_device_unregister();
	sqsq_registry_exit();
	sqsq_timer_destroy_workqueue();
	sqsq_segment_destroy_caches();
	sqsq_pool_destroy_caches();
	sqsq_digest_exit();
	sqsq_quota_exit();
}

module_init(sqsq_init);
module_exit(sqsq_exit);

MODULE_DESCRIPTION("Message queues with leases, ordered groups and deduplication");
MODULE_LICENSE("GPL");
