/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Published queues
 *
 * A published queue is a character device of its own, so that file permissions
 * and device cgroups can grant that one queue. A grant is to a device number,
 * and a node may outlive its queue in a container, so no number is used twice
 * while the module is loaded. Nodes are global, though queue names are not.
 */
#ifndef SQSQ_PUBLISH_H
#define SQSQ_PUBLISH_H

#include <linux/fs.h>

#include "queue.h"

int sqsq_publish_init(const struct file_operations *fops);
void sqsq_publish_exit(void);

struct sqsq_queue *sqsq_published_queue(unsigned int minor);
int sqsq_publish(struct sqsq_queue *q);
bool sqsq_unpublish(struct sqsq_queue *q);
bool sqsq_hand_device_over(struct sqsq_queue *from, struct sqsq_queue *to);

#endif
