// SPDX-License-Identifier: GPL-2.0
/* The ioctls that describe queues: list and stat. */
#include <linux/cred.h>

#include "file.h"
#include "message.h"
#include "registry.h"
#include "settings.h"

/* Enough for the default max_in_flight. Beyond it, only the newest can count as noisy. */
#define HEAVY_SCAN_MAX 4096

static void read_info(struct sqsq_queue *q, struct sqsq_queue_info *info)
{
	lockdep_assert_held(&q->lock);
	*info = q->info;
	if (q->halt.stopped)
		info->flags |= SQSQ_QUEUE_STOPPED;
	else if (q->paused)
		info->flags |= SQSQ_QUEUE_PAUSED;
	if (q->dlq && READ_ONCE(q->dlq->dead))
		info->flags |= SQSQ_QUEUE_DLQ_GONE;
	if (READ_ONCE(q->minor))
		info->flags |= SQSQ_QUEUE_PUBLISHED;
	info->uid = from_kuid_munged(current_user_ns(), q->owner);
	info->gid = from_kgid_munged(current_user_ns(), q->gid);
	info->mode = q->settings.mode;
}

/* Replaces @info with that of the next queue by name, if there is one. */
static bool read_next_info(struct sqsq_registry *registry, struct sqsq_queue_info *info)
{
	struct sqsq_queue *q;

	mutex_lock(&registry->lock);
	q = sqsq_registry_find_after(registry, info->name);
	if (q) {
		spin_lock(&q->lock);
		read_info(q, info);
		spin_unlock(&q->lock);
	}
	mutex_unlock(&registry->lock);
	return q;
}

int sqsq_ioctl_list(struct sqsq_file *file, struct sqsq_list_args __user *user)
{
	struct sqsq_queue_info __user *out;
	struct sqsq_queue_info info;
	struct sqsq_list_args args;
	int err, count;

	err = sqsq_call_begin(file, &args, user, sizeof(args), 0, 0) ?:
	      sqsq_check_batch(args.max, args.reserved);
	if (err)
		return err;
	if (!file->net)
		return -SQSQ_E_DENIED;
	if (args.after[0] && !sqsq_name_is_valid(args.after))
		return -SQSQ_E_NAME;

	out = u64_to_user_ptr(args.queues);
	memcpy(info.name, args.after, sizeof(info.name));
	for (count = 0; count < args.max; count++) {
		if (!read_next_info(sqsq_registry_of(file->net), &info))
			break;
		if (copy_to_user(&out[count], &info, sizeof(info)))
			return -EFAULT;
	}
	return count;
}

static void subtract_noisy_tenants(struct sqsq_queue *q, struct sqsq_gauges *gauges)
{
	struct sqsq_group *group;
	unsigned int seen = 0;

	hlist_for_each_entry(group, &q->groups.heavy, in_heavy) {
		if (++seen > HEAVY_SCAN_MAX)
			break;
		if (!sqsq_group_is_noisy(q, group))
			continue;
		gauges->noisy_groups++;
		gauges->quiet_visible -= group->count[SQSQ_READY];
		gauges->quiet_in_flight -= sqsq_in_flight(group->count);
		gauges->quiet_delayed -= group->count[SQSQ_DELAYED];
	}
}

static void read_gauges(struct sqsq_queue *q, struct sqsq_gauges *gauges)
{
	const struct sqsq_message *oldest = sqsq_queue_oldest(q);
	unsigned long messages;

	*gauges = (struct sqsq_gauges){
		.visible = q->count[SQSQ_READY],
		.in_flight = sqsq_in_flight(q->count),
		.delayed = q->count[SQSQ_DELAYED],
		.held = q->count[SQSQ_HELD],
		.oldest_age_ns = oldest ? q->now - oldest->arrived : 0,
		.active_groups = q->groups.active,
		.in_flight_groups = q->groups.with[SQSQ_LEASED],
		.available_groups = sqsq_queue_available_groups(q),
		.held_groups = q->groups.with[SQSQ_HELD],
		.paused_groups = q->groups.listed[SQSQ_PAUSED],
		.dedup_ids = q->dedup.table.count,
		.bytes = q->budget.used,
		.dedup_bytes = q->dedup.bytes,
		.waiting_receivers = q->wait.receiver_count,
		.waiting_senders = q->wait.sender_count,
	};
	messages = gauges->visible + gauges->in_flight + gauges->delayed + gauges->held;
	gauges->reserved_bytes = (messages - q->receipts.count) * SQSQ_RECEIPT_COST;
	gauges->quiet_visible = gauges->visible;
	gauges->quiet_in_flight = gauges->in_flight;
	gauges->quiet_delayed = gauges->delayed;
	subtract_noisy_tenants(q, gauges);
}

static int read_stat(struct sqsq_queue *q, struct sqsq_stat *stat)
{
	if (q->refusal)
		return q->refusal;
	read_info(q, &stat->info);
	stat->created_ns = q->created_ns;
	stat->modified_ns = q->modified_ns;
	sqsq_settings_read(q, &stat->settings);
	read_gauges(q, &stat->gauges);
	stat->counters = q->counters;
	return 0;
}

int sqsq_ioctl_stat(struct sqsq_file *file, struct sqsq_stat_args __user *user)
{
	struct sqsq_stat_args args;
	struct sqsq_stat *stat;
	int err;

	err = sqsq_call_begin(file, &args, user, sizeof(args), 0, SQSQ_RIGHTS);
	if (err)
		return err;
	stat = kzalloc(sizeof(*stat), SQSQ_GFP);
	if (!stat)
		return -ENOMEM;
	sqsq_queue_lock(file->queue);
	err = read_stat(file->queue, stat);
	sqsq_queue_unlock(file->queue);
	if (!err && copy_to_user(u64_to_user_ptr(args.stat), stat, sizeof(*stat)))
		err = -EFAULT;
	kfree(stat);
	return err;
}
