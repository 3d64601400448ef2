/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Names and rights
 *
 * Each network namespace has a registry of its queues, and they end with it. A
 * descriptor pins the namespace that it was opened in; a queue pins none. The
 * registry is used to find a queue, never to move a message.
 */
#ifndef SQSQ_REGISTRY_H
#define SQSQ_REGISTRY_H

#include "queue.h"

struct net;

struct sqsq_registry {
	struct mutex lock;	/* guards both trees, and makes a bind one step */
	struct rb_root by_name;
	struct rb_root by_id;
};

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
struct sqsq_queue *sqsq_target_by_name(struct net *net, const char *source, const char *name);
struct sqsq_queue *sqsq_target_by_id(struct net *net, const char *source, u64 id);

bool sqsq_name_is_valid(const char name[SQSQ_NAME_SIZE]);
bool sqsq_caller_is_privileged(struct net *net);
unsigned int sqsq_caller_rights(struct net *net, struct sqsq_queue *q);

/* For a valid name, whose only dot is that of ".fifo". */
static inline bool sqsq_name_is_fifo(const char *name)
{
	return strchr(name, '.');
}

#endif
