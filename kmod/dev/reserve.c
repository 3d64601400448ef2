// SPDX-License-Identifier: GPL-2.0
/* The names that are kept free for queues that are on disk. */
#include <linux/moduleparam.h>

#include "dev/names.h"

struct reservation {
	struct rb_node node;
	char name[SQSQ_NAME_SIZE];
};

static bool await_keeper;
module_param(await_keeper, bool, 0444);
MODULE_PARM_DESC(await_keeper, "Reserve every name until a keeper has started (default: no)");

static struct reservation *reservation_of(const struct rb_node *node)
{
	return rb_entry_safe((struct rb_node *)node, struct reservation, node);
}

static int compare(const void *name, const struct rb_node *node)
{
	return strcmp(name, reservation_of(node)->name);
}

/* Matches every later name, so that the first match is the next one. */
static int compare_later(const void *name, const struct rb_node *node)
{
	return compare(name, node) >= 0;
}

static bool is_before(struct rb_node *a, const struct rb_node *b)
{
	return compare(reservation_of(a)->name, b) < 0;
}

void sqsq_reservations_init(struct net *net)
{
	sqsq_registry_of(net)->all_reserved = await_keeper && sqsq_namespace_is_kept(net);
}

void sqsq_reservations_clear(struct sqsq_registry *registry)
{
	struct reservation *reservation, *next;

	rbtree_postorder_for_each_entry_safe(reservation, next, &registry->reserved, node)
		kfree(reservation);
}

bool sqsq_name_is_reserved(struct sqsq_registry *registry, const char *name)
{
	lockdep_assert_held(&registry->lock);
	return registry->all_reserved || rb_find(name, &registry->reserved, compare);
}

/* Returns NULL after the last. */
const char *sqsq_reserved_after(struct sqsq_registry *registry, const char *name)
{
	struct rb_node *node = rb_find_first(name, &registry->reserved, compare_later);

	return node ? reservation_of(node)->name : NULL;
}

/* Returns whether that changed anything. It cannot fail, as it ends an evacuation. */
bool sqsq_reserve(struct sqsq_registry *registry, const char *name)
{
	struct reservation *reservation;

	if (sqsq_registry_find(registry, name) || rb_find(name, &registry->reserved, compare))
		return false;
	reservation = kmalloc(sizeof(*reservation), GFP_KERNEL | __GFP_NOFAIL);
	strscpy(reservation->name, name, sizeof(reservation->name));
	rb_add(&reservation->node, &registry->reserved, is_before);
	registry->reserved_count++;
	return true;
}

bool sqsq_unreserve(struct sqsq_registry *registry, const char *name)
{
	struct rb_node *node = rb_find(name, &registry->reserved, compare);

	lockdep_assert_held(&registry->lock);
	if (!node)
		return false;
	rb_erase(node, &registry->reserved);
	kfree(reservation_of(node));
	registry->reserved_count--;
	return true;
}

int sqsq_ioctl_reserve(struct sqsq_file *file, union sqsq_args *args, union sqsq_args __user *user)
{
	struct sqsq_registry *registry = sqsq_registry_of(file->net);
	bool give_up = args->call.flags & SQSQ_UNRESERVE, changed;
	const char *name = args->reserve.name;

	if (!sqsq_name_is_valid(name) && (*name || !give_up))
		return -SQSQ_E_NAME;
	mutex_lock(&registry->lock);
	if (*name) {
		changed = give_up ? sqsq_unreserve(registry, name) : sqsq_reserve(registry, name);
	} else {
		changed = registry->all_reserved;
		registry->all_reserved = false;
	}
	mutex_unlock(&registry->lock);
	return changed;
}
