/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Names and rights
 *
 * Each network namespace has a registry of its queues, and they end with it. A
 * descriptor pins the namespace that it was opened in, and a queue pins none. The
 * registry is used to find a queue, never to move a message.
 *
 * A published queue is also a character device of its own, so that file permissions
 * and device cgroups can grant that one queue. A grant is to a device number, and a
 * node may outlive its queue in a container, so no number is used twice while the
 * module is loaded. Nodes are global, though queue names are not.
 */
#ifndef SQSQ_NAMES_H
#define SQSQ_NAMES_H

#include "dev/file.h"

struct sqsq_registry {
	struct mutex lock;	/* guards both trees, and makes a bind one step */
	struct rb_root by_name;
	struct rb_root by_id;
};

/* registry.c */
int sqsq_registry_init(void);
void sqsq_registry_exit(void);
struct sqsq_registry *sqsq_registry_of(struct net *net);

/* These need the registry's lock, and take no reference. */
struct sqsq_queue *sqsq_registry_find(struct sqsq_registry *registry, const char *name);
struct sqsq_queue *sqsq_registry_find_after(struct sqsq_registry *registry, const char *name);
struct sqsq_queue *sqsq_registry_find_id(struct sqsq_registry *registry, u64 id);
void sqsq_registry_add(struct sqsq_registry *registry, struct sqsq_queue *q);
void sqsq_registry_remove(struct sqsq_registry *registry, struct sqsq_queue *q);

int sqsq_registry_destroy(struct net *net, struct sqsq_queue *q);
void sqsq_queue_end(struct sqsq_queue *q, enum sqsq_life death);
struct sqsq_queue *sqsq_target_by_name(struct net *net, const char *source, const char *name);
struct sqsq_queue *sqsq_target_by_id(struct net *net, const char *source, u64 id);

bool sqsq_name_is_valid(const char name[SQSQ_NAME_SIZE]);
bool sqsq_caller_is_privileged(struct net *net);
unsigned int sqsq_caller_rights(struct net *net, struct sqsq_queue *q);

/* publish.c */
int sqsq_publish_init(const struct file_operations *fops);
void sqsq_publish_exit(void);
struct sqsq_queue *sqsq_published_queue(unsigned int minor);
int sqsq_publish(struct sqsq_queue *q);
bool sqsq_unpublish(struct sqsq_queue *q);
bool sqsq_hand_device_over(struct sqsq_queue *from, struct sqsq_queue *to);

#endif
