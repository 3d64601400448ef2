// SPDX-License-Identifier: GPL-2.0
/* The ioctls with which owners and operators make and change queues. */
#include <linux/cred.h>

#include "core/trace.h"
#include "dev/names.h"

#define ONLY_WITH_CREATE (SQSQ_EXCLUSIVE | SQSQ_TEMPORARY)

/* Checks @values for the queue @name. After success, change->dlq has to be put. */
static int prepare_change(struct sqsq_change *change, struct net *net, const char *name,
			  struct sqsq_settings *values)
{
	int err = sqsq_settings_check(values, sqsq_name_is_fifo(name));

	*change = (struct sqsq_change){ .values = values };
	if (err)
		return err;
	if (values->durability > SQSQ_DURABILITY_MEMORY && !sqsq_namespace_is_kept(net))
		return -SQSQ_E_NAMESPACE;
	if (values->given & SQSQ_SET_GID) {
		change->gid = make_kgid(current_user_ns(), values->gid);
		if (!gid_valid(change->gid) ||
		    !(in_group_p(change->gid) || sqsq_caller_is_privileged(net)))
			return -SQSQ_E_GID;
	}
	if (values->dlq[0]) {
		change->dlq = sqsq_target_by_name(net, name, values->dlq);
		values->given |= SQSQ_SET_DLQ;
	}
	return PTR_ERR_OR_ZERO(change->dlq);
}

static void set_options(struct sqsq_file *file, u32 flags)
{
	if (flags & SQSQ_RELEASE_ON_CLOSE)
		WRITE_ONCE(file->client.release_on_close, true);
	if (flags & SQSQ_NO_SPIN)
		WRITE_ONCE(file->client.no_spin, true);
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
	smp_store_release(&file->client.queue, sqsq_queue_get(q));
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
	if (file->client.queue) {
		result = -SQSQ_E_BOUND;
	} else if (q) {
		result = sqsq_queue_refusal(q);
		if (!result && (flags & SQSQ_CREATE))
			result = check_existing(q, flags, change);
		result = result ?: attach(file, q, flags);
	} else if (sqsq_name_is_reserved(registry, args->name)) {
		result = -SQSQ_E_STOPPED;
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
	bool temporary = args->call.flags & SQSQ_TEMPORARY;
	struct sqsq_queue *q;
	int result;

	if (!temporary && !args->settings.durability && !sqsq_namespace_is_kept(file->net))
		return -SQSQ_E_NAMESPACE;
	q = sqsq_queue_create(args->name, temporary, current_fsuid(), sqsq_paying_user(), true);
	if (IS_ERR(q))
		return PTR_ERR(q);
	result = sqsq_settings_change(q, change, false) ?: bind(file, args, change, &q);
	if (q)
		sqsq_queue_end(q, SQSQ_DESTROYED);
	return result;
}

int sqsq_ioctl_bind(struct sqsq_file *file, union sqsq_args *call, union sqsq_args __user *user)
{
	struct sqsq_bind_args *args = &call->bind;
	u32 flags = args->call.flags;
	struct sqsq_change change;
	int result;

	if (!(flags & SQSQ_CREATE)) {
		if (flags & ONLY_WITH_CREATE)
			return -SQSQ_E_FLAGS;
		if (memchr_inv(&args->settings, 0, sizeof(args->settings)))
			return -SQSQ_E_RESERVED;
	}
	if (!file->net && !args->name[0] && !(flags & ~SQSQ_BIND_OPTIONS)) {
		set_options(file, flags);
		return file->rights;
	}
	if (sqsq_file_queue(file))
		return -SQSQ_E_BOUND;
	if (!sqsq_name_is_valid(args->name))
		return -SQSQ_E_NAME;
	result = prepare_change(&change, file->net, args->name, &args->settings);
	if (result)
		return result;

	result = bind(file, args, &change, NULL);
	if (result == -SQSQ_E_NO_QUEUE && (flags & SQSQ_CREATE))
		result = create_and_bind(file, args, &change);
	sqsq_queue_put(change.dlq);
	return result;
}

int sqsq_ioctl_set(struct sqsq_file *file, union sqsq_args *args, union sqsq_args __user *user)
{
	struct sqsq_queue *q = file->client.queue;
	struct sqsq_change change;
	int result = prepare_change(&change, file->net, q->info.name, &args->set.settings);

	if (result)
		return result;
	result = sqsq_settings_change(q, &change, args->call.flags & SQSQ_KEEP_MESSAGES);
	sqsq_queue_put(change.dlq);
	if (!result)
		trace_sqsq_set(q);
	return result;
}

int sqsq_ioctl_purge(struct sqsq_file *file, union sqsq_args *args, union sqsq_args __user *user)
{
	struct sqsq_queue *q = file->client.queue;
	int err;

	sqsq_queue_lock(q);
	sqsq_follow_prepare_purge(q);
	err = sqsq_queue_refusal(q);
	if (err) {
		sqsq_queue_unlock(q);
		return err;
	}
	trace_sqsq_purge(q);
	sqsq_queue_purge_and_unlock(q);
	return 0;
}

int sqsq_ioctl_destroy(struct sqsq_file *file, union sqsq_args *args, union sqsq_args __user *user)
{
	return sqsq_registry_destroy(file->net, file->client.queue);
}

int sqsq_ioctl_tag(struct sqsq_file *file, union sqsq_args *call, union sqsq_args __user *user)
{
	const struct sqsq_tag_args *args = &call->tag;
	u64 len = (u64)args->remove_len + args->set_len;
	unsigned long transit = sqsq_transit_cost(len);
	char *remove, *set;
	int err;

	if (len > SQSQ_TAGS_SIZE_MAX)
		return -SQSQ_E_TAGS;
	err = transit ? sqsq_account_charge(file->client.account, transit) : 0;
	if (err)
		return err;

	remove = kmalloc(len, SQSQ_GFP);
	set = remove + args->remove_len;
	if (!remove)
		err = -ENOMEM;
	else if (copy_from_user(remove, u64_to_user_ptr(args->remove), args->remove_len) ||
		 copy_from_user(set, u64_to_user_ptr(args->set), args->set_len))
		err = -EFAULT;
	else
		err = sqsq_tags_change(file->client.queue, (struct sqsq_strings){ remove, set },
				       (struct sqsq_strings){ set, remove + len });
	kfree(remove);
	sqsq_account_adjust(file->client.account, -transit);
	return err;
}

int sqsq_ioctl_control(struct sqsq_file *file, union sqsq_args *call, union sqsq_args __user *user)
{
	const struct sqsq_control_args *args = &call->control;

	if (args->reserved)
		return -SQSQ_E_RESERVED;
	if (args->action < SQSQ_CONTROL_PAUSE || args->action > SQSQ_CONTROL_DROP)
		return -SQSQ_E_FLAGS;
	return sqsq_selector_check(&args->select) ?:
	       sqsq_control(file->client.queue, args->action, &args->select);
}

static void look_up_source(struct sqsq_file *file, struct sqsq_redrive *redrive)
{
	struct sqsq_queue *source = ERR_PTR(-SQSQ_E_NO_SOURCE);

	if (redrive->target_id)
		source = sqsq_target_by_id(file->net, file->client.queue->info.name,
					   redrive->target_id);
	sqsq_queue_put(redrive->target);
	redrive->target = IS_ERR(source) ? NULL : source;
	redrive->target_error = PTR_ERR_OR_ZERO(source);
}

static int redrive_page(struct sqsq_file *file, struct sqsq_redrive *redrive,
			const struct sqsq_redrive_args *args)
{
	struct sqsq_redrive_result __user *out = u64_to_user_ptr(args->results);
	struct sqsq_redrive_result result;
	int count = 0, outcome;

	sqsq_queue_lock(file->client.queue);
	outcome = sqsq_client_begin_page(&file->client, args->call.flags, &args->select);
	sqsq_queue_unlock(file->client.queue);
	if (outcome)
		return outcome;

	while (count < args->max) {
		outcome = sqsq_redrive_one(redrive, &result);
		if (outcome == -EAGAIN)
			look_up_source(file, redrive);
		else if (outcome < 0)
			return count || outcome == -ENOENT ? count : outcome;
		else if (copy_to_user(&out[count++], &result, sizeof(result)))
			return -EFAULT;
	}
	return count;
}

int sqsq_ioctl_redrive(struct sqsq_file *file, union sqsq_args *call, union sqsq_args __user *user)
{
	const struct sqsq_redrive_args *args = &call->redrive;
	struct sqsq_redrive redrive = {
		.client = &file->client,
		.select = &args->select,
		.flags = args->call.flags,
		.as_new = args->to[0],
		.target_error = -SQSQ_E_NO_SOURCE,
	};
	int result = sqsq_check_batch(args->max, args->reserved) ?:
		     sqsq_selector_check(&args->select);

	if (result)
		return result;
	if (redrive.as_new) {
		redrive.target = sqsq_target_by_name(file->net, file->client.queue->info.name,
						     args->to);
		if (IS_ERR(redrive.target))
			return PTR_ERR(redrive.target);
		redrive.target_id = redrive.target->info.id;
	}
	result = redrive_page(file, &redrive, args);
	sqsq_queue_put(redrive.target);
	return result;
}
