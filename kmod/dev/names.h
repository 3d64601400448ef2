/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Names and rights
 *
 * Each network namespace has a registry of its queues, and they end with it. A
 * descriptor pins the namespace that it was opened in, and a queue pins none. The
 * registry is used to find a queue, never to move a message.
 *
 * The name of a queue that is in a file is reserved, so that no program makes a new
 * queue in its place. A reservation is no queue, and does not keep the module loaded.
 *
 * A published queue is also a character device of its own, so that file permissions
 * and device cgroups can grant that one queue. A grant is to a device number, and a
 * node may outlive its queue in a container, so no number is used twice while the
 * module is loaded. Nodes are global, though queue names are not.
 */
#ifndef SQSQ_NAMES_H
#define SQSQ_NAMES_H

#include <net/net_namespace.h>

#include "dev/file.h"

struct sqsq_registry {
	struct mutex lock;	/* guards all the rest, and makes a bind one step */
	struct rb_root by_name;
	struct rb_root by_id;
	struct rb_root reserved;
	unsigned long reserved_count;
	bool all_reserved;	/* until a keeper has said which names it needs */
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
void sqsq_registry_evacuate(struct net *net, struct sqsq_queue *q);
struct sqsq_queue *sqsq_target_by_name(struct net *net, const char *source, const char *name);
struct sqsq_queue *sqsq_target_by_id(struct net *net, const char *source, u64 id);

bool sqsq_name_is_valid(const char name[SQSQ_NAME_SIZE]);
bool sqsq_caller_is_privileged(struct net *net);
unsigned int sqsq_caller_rights(struct net *net, struct sqsq_queue *q);

/* reserve.c. All but the first two need the registry's lock. */
void sqsq_reservations_init(struct net *net);
void sqsq_reservations_clear(struct sqsq_registry *registry);
bool sqsq_name_is_reserved(struct sqsq_registry *registry, const char *name);
const char *sqsq_reserved_after(struct sqsq_registry *registry, const char *name);
bool sqsq_reserve(struct sqsq_registry *registry, const char *name);
bool sqsq_unreserve(struct sqsq_registry *registry, const char *name);

/* publish.c */
int sqsq_publish_init(const struct file_operations *fops);
void sqsq_publish_exit(void);
struct sqsq_queue *sqsq_published_queue(unsigned int minor);
int sqsq_publish(struct sqsq_queue *q);
void sqsq_unpublish(struct sqsq_queue *q);
bool sqsq_hand_device_over(struct sqsq_queue *from, struct sqsq_queue *to);

/* The queue after @q by name, or the first if that is NULL. Needs the registry's lock. */
static inline struct sqsq_queue *sqsq_registry_next(struct sqsq_registry *registry,
						    struct sqsq_queue *q)
{
	return rb_entry_safe(q ? rb_next(&q->by_name) : rb_first(&registry->by_name),
			     struct sqsq_queue, by_name);
}

/* A keeper saves the queues of one namespace. Any other may end at any time, with its queues. */
static inline bool sqsq_namespace_is_kept(const struct net *net)
{
	return net_eq(net, &init_net);
}

#endif
