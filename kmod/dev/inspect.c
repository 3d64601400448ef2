// SPDX-License-Identifier: GPL-2.0
/* The ioctls that look at queues and change nothing. */
#include "dev/names.h"
#include "dev/sync.h"

/* Replaces @info with that of the next queue by name, if there is one. */
static bool read_next_info(struct sqsq_registry *registry, struct sqsq_queue_info *info)
{
	struct sqsq_queue *q;

	mutex_lock(&registry->lock);
	q = sqsq_registry_find_after(registry, info->name);
	if (q) {
		spin_lock(&q->lock);
		sqsq_queue_read_info(q, info);
		spin_unlock(&q->lock);
	}
	mutex_unlock(&registry->lock);
	return q;
}

static bool read_next_reserved(struct sqsq_registry *registry, struct sqsq_queue_info *info)
{
	const char *name;

	mutex_lock(&registry->lock);
	name = sqsq_reserved_after(registry, info->name);
	if (name) {
		*info = (struct sqsq_queue_info){};
		strscpy(info->name, name, sizeof(info->name));
	}
	mutex_unlock(&registry->lock);
	return name;
}

int sqsq_ioctl_list(struct sqsq_file *file, union sqsq_args *call, union sqsq_args __user *user)
{
	const struct sqsq_list_args *args = &call->list;
	struct sqsq_queue_info __user *out = u64_to_user_ptr(args->queues);
	int count, err = sqsq_check_batch(args->max, args->reserved);
	struct sqsq_queue_info info;

	if (err)
		return err;
	if (args->after[0] && !sqsq_name_is_valid(args->after))
		return -SQSQ_E_NAME;
	memcpy(info.name, args->after, sizeof(info.name));
	for (count = 0; count < args->max; count++) {
		struct sqsq_registry *registry = sqsq_registry_of(file->net);

		if (args->call.flags & SQSQ_LIST_RESERVED ? !read_next_reserved(registry, &info) :
							    !read_next_info(registry, &info))
			break;
		if (copy_to_user(&out[count], &info, sizeof(info)))
			return -EFAULT;
	}
	return count;
}

int sqsq_ioctl_stat(struct sqsq_file *file, union sqsq_args *call, union sqsq_args __user *user)
{
	const struct sqsq_stat_args *args = &call->stat;
	size_t size = args->stat_size ?: SQSQ_STAT_SIZE_FIRST, known;
	void __user *out = u64_to_user_ptr(args->stat);
	struct sqsq_stat *stat;
	int err;

	if (args->reserved)
		return -SQSQ_E_RESERVED;
	if (size < SQSQ_STAT_SIZE_FIRST || size > U16_MAX)
		return -SQSQ_E_SIZE;
	stat = kzalloc(sizeof(*stat), SQSQ_GFP);
	if (!stat)
		return -ENOMEM;
	known = min(size, sizeof(*stat));
	err = sqsq_queue_stat(file->client.queue, stat);
	if (READ_ONCE(file->client.queue->follow.saved))
		stat->gauges.save_age_ns = sqsq_sync_save_age();
	if (!err && (copy_to_user(out, stat, known) || clear_user(out + known, size - known)))
		err = -EFAULT;
	kfree(stat);
	return err;
}

int sqsq_ioctl_tags(struct sqsq_file *file, union sqsq_args *args, union sqsq_args __user *user)
{
	const struct sqsq_buffer *buffer = &args->read.buffer;
	unsigned long transit;
	struct sqsq_tags *tags;
	int result = sqsq_tags_get(file->client.queue, &tags);

	if (result || !tags)
		return result;
	transit = sqsq_transit_cost(tags->len);
	sqsq_account_adjust(file->client.account, transit);
	if (tags->len > buffer->len)
		result = put_user(tags->len, &user->read.buffer.out_needed) ?: -SQSQ_E_SHORT_BUFFER;
	else if (copy_to_user(u64_to_user_ptr(buffer->address), tags->pairs, tags->len))
		result = -EFAULT;
	else
		result = tags->count;
	sqsq_account_adjust(file->client.account, -transit);
	sqsq_tags_put(tags);
	return result;
}

int sqsq_ioctl_peek(struct sqsq_file *file, union sqsq_args *call, union sqsq_args __user *user)
{
	const struct sqsq_peek_args *args = &call->peek;
	int result = sqsq_check_batch(args->max, args->reserved) ?:
		     sqsq_selector_check(&args->select);
	struct sqsq_reply reply;
	void *scratch;

	if (result)
		return result;
	scratch = sqsq_scratch_get(file);
	if (!scratch)
		return -ENOMEM;
	sqsq_reply_init(&reply, scratch, SQSQ_SCRATCH_SIZE, args->buffer.len);
	result = sqsq_peek(&file->client, &args->select, args->call.flags, args->max, &reply) ?:
		 sqsq_reply_to_user(file, &reply, &args->buffer) ?: reply.count;
	if (result == -SQSQ_E_SHORT_BUFFER)
		result = put_user(reply.needed, &user->peek.buffer.out_needed) ?: result;
	sqsq_reply_clear(&reply);
	sqsq_scratch_put(file, scratch);
	return result;
}

int sqsq_ioctl_groups(struct sqsq_file *file, union sqsq_args *call, union sqsq_args __user *user)
{
	struct sqsq_groups_args *args = &call->groups;
	struct sqsq_group_info __user *out = u64_to_user_ptr(args->groups);
	int total = 0, count = sqsq_check_batch(args->max, args->reserved);
	struct sqsq_group_info *infos;

	if (count)
		return count;
	infos = sqsq_scratch_get(file);
	if (!infos)
		return -ENOMEM;
	do {
		count = sqsq_list_groups(&file->client, args->call.flags, infos,
					 min_t(u32, args->max - total,
					       SQSQ_SCRATCH_SIZE / sizeof(*infos)));
		if (count > 0 && copy_to_user(out + total, infos, count * sizeof(*infos)))
			count = -EFAULT;
		total += count;
		args->call.flags |= SQSQ_CONTINUE;
	} while (count > 0 && total < args->max);
	sqsq_scratch_put(file, infos);
	return count < 0 ? count : total;
}
