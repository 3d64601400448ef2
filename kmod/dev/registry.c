// SPDX-License-Identifier: GPL-2.0
/* Which queues exist, and who may use them. */
#include <linux/cred.h>
#include <net/net_namespace.h>
#include <net/netns/generic.h>

#include "core/trace.h"
#include "dev/names.h"

static unsigned int registry_id;

struct sqsq_registry *sqsq_registry_of(struct net *net)
{
	return net_generic(net, registry_id);
}

bool sqsq_name_is_valid(const char name[SQSQ_NAME_SIZE])
{
	size_t stem;

	if (strnlen(name, SQSQ_NAME_SIZE) > SQSQ_NAME_MAX)
		return false;
	stem = strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_");
	return stem && (!name[stem] || !strcmp(name + stem, ".fifo"));
}

bool sqsq_caller_is_privileged(struct net *net)
{
	return ns_capable_noaudit(net->user_ns, CAP_IPC_OWNER);
}

unsigned int sqsq_caller_rights(struct net *net, struct sqsq_queue *q)
{
	unsigned int rights = 0, mode;
	kgid_t gid;

	if (sqsq_caller_is_privileged(net))
		return SQSQ_READ | SQSQ_WRITE | SQSQ_MANAGE;

	spin_lock(&q->lock);
	mode = q->settings.mode;
	gid = q->gid;
	spin_unlock(&q->lock);

	if (uid_eq(current_fsuid(), q->owner)) {
		rights = SQSQ_MANAGE;
		mode >>= 6;
	} else if (in_group_p(gid)) {
		mode >>= 3;
	}
	return rights | (mode & MAY_READ ? SQSQ_READ : 0) | (mode & MAY_WRITE ? SQSQ_WRITE : 0);
}

static struct sqsq_queue *named(const struct rb_node *node)
{
	return rb_entry_safe((struct rb_node *)node, struct sqsq_queue, by_name);
}

static struct sqsq_queue *numbered(const struct rb_node *node)
{
	return rb_entry_safe((struct rb_node *)node, struct sqsq_queue, by_id);
}

static int compare_name(const void *name, const struct rb_node *node)
{
	return strcmp(name, named(node)->info.name);
}

/* Matches every later name, so that the first match is the next one. */
static int compare_later_name(const void *name, const struct rb_node *node)
{
	return compare_name(name, node) >= 0;
}

static bool name_before(struct rb_node *a, const struct rb_node *b)
{
	return compare_name(named(a)->info.name, b) < 0;
}

static int compare_id(const void *id, const struct rb_node *node)
{
	return memcmp(id, &numbered(node)->info.id, sizeof(u64));
}

static bool id_before(struct rb_node *a, const struct rb_node *b)
{
	return compare_id(&numbered(a)->info.id, b) < 0;
}

struct sqsq_queue *sqsq_registry_find(struct sqsq_registry *registry, const char *name)
{
	lockdep_assert_held(&registry->lock);
	return named(rb_find(name, &registry->by_name, compare_name));
}

struct sqsq_queue *sqsq_registry_find_after(struct sqsq_registry *registry, const char *name)
{
	lockdep_assert_held(&registry->lock);
	return named(rb_find_first(name, &registry->by_name, compare_later_name));
}

struct sqsq_queue *sqsq_registry_find_id(struct sqsq_registry *registry, u64 id)
{
	lockdep_assert_held(&registry->lock);
	return numbered(rb_find(&id, &registry->by_id, compare_id));
}

/* Takes over the reference from sqsq_queue_create(). */
void sqsq_registry_add(struct sqsq_registry *registry, struct sqsq_queue *q)
{
	lockdep_assert_held(&registry->lock);
	rb_add(&q->by_name, &registry->by_name, name_before);
	rb_add(&q->by_id, &registry->by_id, id_before);
	trace_sqsq_create(q);
}

/* Hands that reference back. */
void sqsq_registry_remove(struct sqsq_registry *registry, struct sqsq_queue *q)
{
	lockdep_assert_held(&registry->lock);
	rb_erase(&q->by_name, &registry->by_name);
	rb_erase(&q->by_id, &registry->by_id);
	trace_sqsq_destroy(q);
}

/* Returns -EAGAIN for a frozen queue, since waiting here would hold up the registry. */
static int remove_and_kill(struct sqsq_registry *registry, struct sqsq_queue *q)
{
	int err;

	mutex_lock(&registry->lock);
	spin_lock(&q->lock);
	err = q->life == SQSQ_FROZEN ? -EAGAIN : sqsq_queue_refusal(q);
	if (!err) {
		sqsq_registry_remove(registry, q);
		sqsq_queue_set_life(q, SQSQ_DESTROYED);
	}
	spin_unlock(&q->lock);
	mutex_unlock(&registry->lock);
	return err;
}

int sqsq_registry_destroy(struct net *net, struct sqsq_queue *q)
{
	int err;

	while ((err = remove_and_kill(sqsq_registry_of(net), q)) == -EAGAIN)
		wait_event_idle(q->thawed, READ_ONCE(q->life) != SQSQ_FROZEN);
	if (err)
		return err;
	sqsq_unpublish(q);
	sqsq_queue_tear_down(q);
	return 0;
}

/* Ends the life of a queue that is in no registry, and is running or stopped. */
void sqsq_queue_end(struct sqsq_queue *q, enum sqsq_life death)
{
	spin_lock(&q->lock);
	sqsq_queue_set_life(q, death);
	spin_unlock(&q->lock);
	sqsq_unpublish(q);
	sqsq_queue_tear_down(q);
}

/* Ends a stopped queue that is safely on disk, and keeps its name for it. */
void sqsq_registry_evacuate(struct net *net, struct sqsq_queue *q)
{
	struct sqsq_registry *registry = sqsq_registry_of(net);

	/* The device first, as a restore may want its name next. */
	sqsq_unpublish(q);
	mutex_lock(&registry->lock);
	sqsq_registry_remove(registry, q);
	sqsq_reserve(registry, q->info.name);
	mutex_unlock(&registry->lock);
	sqsq_queue_end(q, SQSQ_EVACUATED);
}

static struct sqsq_queue *get_target(struct net *net, const char *source, struct sqsq_queue *target)
{
	if (!target)
		return ERR_PTR(-SQSQ_E_TARGET_MISSING);
	if (target->fifo != sqsq_name_is_fifo(source))
		return ERR_PTR(-SQSQ_E_TARGET_KIND);
	if (!(sqsq_caller_rights(net, target) & SQSQ_WRITE))
		return ERR_PTR(-SQSQ_E_TARGET_DENIED);
	return sqsq_queue_get(target);
}

/* Returns a reference to a queue that the caller may move messages of @source to. */
struct sqsq_queue *sqsq_target_by_name(struct net *net, const char *source, const char *name)
{
	struct sqsq_registry *registry = sqsq_registry_of(net);
	struct sqsq_queue *target;

	if (!sqsq_name_is_valid(name))
		return ERR_PTR(-SQSQ_E_NAME);
	if (!strcmp(name, source))
		return ERR_PTR(-SQSQ_E_TARGET_SELF);
	mutex_lock(&registry->lock);
	target = get_target(net, source, sqsq_registry_find(registry, name));
	if (target == ERR_PTR(-SQSQ_E_TARGET_MISSING) && sqsq_name_is_reserved(registry, name))
		target = ERR_PTR(-SQSQ_E_STOPPED);
	mutex_unlock(&registry->lock);
	return target;
}

/* Likewise, for the queue that a dead letter in @source came from. */
struct sqsq_queue *sqsq_target_by_id(struct net *net, const char *source, u64 id)
{
	struct sqsq_registry *registry = sqsq_registry_of(net);
	struct sqsq_queue *target;

	mutex_lock(&registry->lock);
	target = get_target(net, source, sqsq_registry_find_id(registry, id));
	mutex_unlock(&registry->lock);
	return target;
}

static int __net_init init_namespace(struct net *net)
{
	mutex_init(&sqsq_registry_of(net)->lock);
	sqsq_reservations_init(net);
	return 0;
}

/* No descriptor that can bind or destroy is left, so nothing else can change the tree. */
static void __net_exit exit_namespace(struct net *net)
{
	struct sqsq_registry *registry = sqsq_registry_of(net);

	while (registry->by_name.rb_node)
		sqsq_registry_destroy(net, named(registry->by_name.rb_node));
	sqsq_reservations_clear(registry);
}

static struct pernet_operations pernet_operations = {
	.init = init_namespace,
	.exit = exit_namespace,
	.id = &registry_id,
	.size = sizeof(struct sqsq_registry),
};

int __init sqsq_registry_init(void)
{
	return register_pernet_subsys(&pernet_operations);
}

void sqsq_registry_exit(void)
{
	unregister_pernet_subsys(&pernet_operations);
}
