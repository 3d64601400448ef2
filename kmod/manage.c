// SPDX-License-Identifier: GPL-2.0
/* The ioctls that act on a queue as a whole: bind, set, purge and destroy. */
#include <linux/cred.h>

#include "file.h"
#include "registry.h"
#include "retention.h"
#include "settings.h"
#include "trace.h"

#define ONLY_WITH_CREATE	(SQSQ_EXCLUSIVE | SQSQ_TEMPORARY)
#define OPTIONS			(SQSQ_RELEASE_ON_CLOSE | SQSQ_NO_SPIN)
#define BIND_FLAGS		(SQSQ_RIGHTS | SQSQ_CREATE | ONLY_WITH_CREATE | OPTIONS)

/* Returns how many messages the change would remove at once, or an error. */
static int count_losses(struct sqsq_queue *q, const struct sqsq_settings *values)
{
	struct sqsq_walk walk = {};
	unsigned int steps = 0;
	int err, count = 0;

	if (!(values->given & SQSQ_SET_RETENTION) ||
	    values->retention_ns >= q->settings.retention_ns)
		return 0;
	err = sqsq_walk_begin(q, &walk, SQSQ_WALK_IN_ONE_CALL, NULL);
	while (!err && walk.next) {
		if (!sqsq_walk_find(q, &walk, NULL, &steps)) {
			err = sqsq_walk_pause(q, &steps);
			continue;
		}
		count += count < INT_MAX &&
			 sqsq_retention_would_remove(q, walk.next, values->retention_ns);
		sqsq_walk_advance(q, &walk);
	}
	sqsq_walk_stop(q, &walk);
	return err ?: count;
}

static int apply(struct sqsq_queue *q, const struct sqsq_change *change, bool keep_messages)
{
	int err;

	sqsq_queue_lock(q);
	err = keep_messages ? count_losses(q, change->values) : 0;
	err = err ?: q->refusal ?: sqsq_settings_apply(q, change);
	/* Does the work that the change has caused, and rearms the timer. */
	sqsq_queue_relock(q);
	sqsq_queue_unlock(q);
	return err;
}

static void set_options(struct sqsq_file *file, u32 flags)
{
	if (flags & SQSQ_RELEASE_ON_CLOSE)
		WRITE_ONCE(file->release_on_close, true);
	if (flags & SQSQ_NO_SPIN)
		WRITE_ONCE(file->no_spin, true);
}

/* Returns the rights granted. */
static int attach(struct sqsq_file *file, struct sqsq_queue *q, u32 flags)
{
	unsigned int allowed = sqsq_caller_rights(file->net, q);
	unsigned int rights = flags & SQSQ_RIGHTS ?: allowed;

	if (!rights || (rights & ~allowed))
		return -SQSQ_E_DENIED;
	file->rights = rights;
	file->destroy_on_close = flags & SQSQ_TEMPORARY;
	set_options(file, flags);
	/* Pairs with sqsq_file_queue(). */
	smp_store_release(&file->queue, sqsq_queue_get(q));
	return rights;
}

/* Whether a create may hand back @q, which exists already. */
static int check_existing(struct sqsq_queue *q, u32 flags, const struct sqsq_change *change)
{
	bool same;

	if (flags & ONLY_WITH_CREATE)
		return -SQSQ_E_EXISTS;
	if (!uid_eq(q->owner, current_fsuid()))
		return -SQSQ_E_OTHER_OWNER;
	/* Not sqsq_queue_lock(): one queue's catch-up must not hold up the registry. */
	spin_lock(&q->lock);
	same = sqsq_settings_match(q, change);
	spin_unlock(&q->lock);
	return same ? 0 : -SQSQ_E_DIFFERENT;
}

/* Binds to the queue of that name, or if there is none, to *@fresh, which it then takes. */
static int bind(struct sqsq_file *file, const struct sqsq_bind_args *args,
		const struct sqsq_change *change, struct sqsq_queue **fresh)
{
	struct sqsq_registry *registry = sqsq_registry_of(file->net);
	u32 flags = args->call.flags;
	struct sqsq_queue *q;
	int result;

	mutex_lock(&registry->lock);
	q = sqsq_registry_find(registry, args->name);
	if (file->queue) {
		result = -SQSQ_E_BOUND;
	} else if (q) {
		result = READ_ONCE(q->refusal);
		if (!result && (flags & SQSQ_CREATE))
			result = check_existing(q, flags, change);
		result = result ?: attach(file, q, flags);
	} else {
		result = fresh ? attach(file, *fresh, flags) : -SQSQ_E_NO_QUEUE;
		if (result >= 0) {
			sqsq_registry_add(registry, *fresh);
			*fresh = NULL;
		}
	}
	mutex_unlock(&registry->lock);
	return result;
}

/* The queue is made without the registry's lock, as allocating can stall. */
static int create_and_bind(struct sqsq_file *file, const struct sqsq_bind_args *args,
			   const struct sqsq_change *change)
{
	struct sqsq_queue *q = sqsq_queue_create(args->name, args->call.flags & SQSQ_TEMPORARY);
	int result;

	if (IS_ERR(q))
		return PTR_ERR(q);
	result = apply(q, change, false) ?: bind(file, args, change, &q);
	if (q) {
		sqsq_queue_kill(q);
		sqsq_queue_tear_down(q);
	}
	return result;
}

int sqsq_ioctl_bind(struct sqsq_file *file, struct sqsq_bind_args __user *user)
{
	struct sqsq_bind_args args;
	struct sqsq_change change;
	int result;

	result = sqsq_call_begin(file, &args, user, sizeof(args), BIND_FLAGS, 0);
	if (result)
		return result;
	if (!(args.call.flags & SQSQ_CREATE)) {
		if (args.call.flags & ONLY_WITH_CREATE)
			return -SQSQ_E_FLAGS;
		if (memchr_inv(&args.settings, 0, sizeof(args.settings)))
			return -SQSQ_E_RESERVED;
	}
	if (!file->net && !args.name[0] && !(args.call.flags & ~OPTIONS)) {
		set_options(file, args.call.flags);
		return file->rights;
	}
	if (sqsq_file_queue(file))
		return -SQSQ_E_BOUND;
	if (!sqsq_name_is_valid(args.name))
		return -SQSQ_E_NAME;
	result = sqsq_change_prepare(&change, file->net, args.name, &args.settings);
	if (result)
		return result;

	result = bind(file, &args, &change, NULL);
	if (result == -SQSQ_E_NO_QUEUE && (args.call.flags & SQSQ_CREATE))
		result = create_and_bind(file, &args, &change);
	sqsq_change_finish(&change);
	return result;
}

int sqsq_ioctl_set(struct sqsq_file *file, struct sqsq_set_args __user *user)
{
	struct sqsq_change change;
	struct sqsq_set_args args;
	int err;

	err = sqsq_call_begin(file, &args, user, sizeof(args), SQSQ_KEEP_MESSAGES, SQSQ_MANAGE) ?:
	      sqsq_change_prepare(&change, file->net, file->queue->info.name, &args.settings);
	if (err)
		return err;
	err = apply(file->queue, &change, args.call.flags & SQSQ_KEEP_MESSAGES);
	sqsq_change_finish(&change);
	if (!err)
		trace_sqsq_set(file->queue);
	return err;
}

int sqsq_ioctl_purge(struct sqsq_file *file, struct sqsq_call __user *user)
{
	struct sqsq_queue *q;
	struct sqsq_call call;
	int err;

	err = sqsq_call_begin(file, &call, user, sizeof(call), 0, SQSQ_MANAGE);
	if (err)
		return err;
	q = file->queue;
	sqsq_queue_lock(q);
	err = q->refusal;
	if (!err) {
		trace_sqsq_purge(q);
		sqsq_queue_start_purge(q);
		sqsq_queue_relock(q);
	}
	sqsq_queue_unlock(q);
	return err;
}

int sqsq_ioctl_destroy(struct sqsq_file *file, struct sqsq_call __user *user)
{
	struct sqsq_call call;

	return sqsq_call_begin(file, &call, user, sizeof(call), 0, SQSQ_MANAGE) ?:
	       sqsq_registry_destroy(file->net, file->queue);
}
