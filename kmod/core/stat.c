// SPDX-License-Identifier: GPL-2.0
/* Describing a queue and its groups. */
#include <linux/cred.h>
#include <linux/pid_namespace.h>

#include "core/admin.h"

/* Enough for the default max_in_flight. Beyond it, only the newest can count as noisy. */
#define HEAVY_SCAN_MAX 4096

void sqsq_queue_read_info(struct sqsq_queue *q, struct sqsq_queue_info *info)
{
	lockdep_assert_held(&q->lock);
	*info = q->info;
	if (q->life == SQSQ_STOPPED)
		info->flags |= SQSQ_QUEUE_STOPPED;
	else if (q->paused)
		info->flags |= SQSQ_QUEUE_PAUSED;
	if (q->dlq && sqsq_queue_is_dead(q->dlq))
		info->flags |= SQSQ_QUEUE_DLQ_GONE;
	if (q->settings.chaos)
		info->flags |= SQSQ_QUEUE_CHAOS;
	if (READ_ONCE(q->minor))
		info->flags |= SQSQ_QUEUE_PUBLISHED;
	info->uid = from_kuid_munged(current_user_ns(), q->owner);
	info->gid = from_kgid_munged(current_user_ns(), q->gid);
	info->mode = q->settings.mode;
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
		gauges->quiet_in_flight -= sqsq_group_in_flight(group);
		gauges->quiet_delayed -= group->count[SQSQ_DELAYED];
	}
}

static void read_gauges(struct sqsq_queue *q, struct sqsq_gauges *gauges)
{
	const struct sqsq_message *oldest = sqsq_queue_oldest(q);

	*gauges = (struct sqsq_gauges){
		.visible = q->count[SQSQ_READY],
		.in_flight = q->count[SQSQ_LEASED] + q->count[SQSQ_LEAVING],
		.delayed = q->count[SQSQ_DELAYED],
		.held = q->count[SQSQ_HELD],
		.oldest_age_ns = oldest ? q->now - oldest->arrived : 0,
		.active_groups = sqsq_groups_with_messages(q),
		.in_flight_groups = q->groups.with_lease,
		.available_groups = sqsq_queue_ready_groups(q),
		.held_groups = q->groups.with_hold,
		.paused_groups = q->groups.listed[SQSQ_PAUSED_LIST],
		.dedup_ids = sqsq_table_count(&q->dedup.table),
		.bytes = sqsq_queue_bytes(q),
		.dedup_bytes = q->dedup.bytes,
		.waiting_receivers = q->waiters.receiver_count,
		.waiting_senders = q->waiters.sender_count,
	};
	gauges->reserved_bytes = SQSQ_LEASE_COST *
				 (gauges->visible + gauges->held + (q->fifo ? gauges->delayed : 0));
	gauges->quiet_visible = gauges->visible;
	gauges->quiet_in_flight = gauges->in_flight;
	gauges->quiet_delayed = gauges->delayed;
	subtract_noisy_tenants(q, gauges);
}

int sqsq_queue_stat(struct sqsq_queue *q, struct sqsq_stat *stat)
{
	int err;

	sqsq_queue_lock(q);
	err = sqsq_queue_refusal(q);
	if (!err) {
		sqsq_queue_read_info(q, &stat->info);
		stat->created_ns = q->created_ns;
		stat->modified_ns = q->modified_ns;
		sqsq_settings_read(q, &stat->settings);
		read_gauges(q, &stat->gauges);
		stat->counters = q->counters;
	}
	sqsq_queue_unlock(q);
	return err;
}

static bool is_stuck(const struct sqsq_queue *q, struct sqsq_group *group)
{
	const struct sqsq_message *head = sqsq_group_head(group);

	if (group->paused || group->count[SQSQ_HELD])
		return true;
	if (!head || head->state != SQSQ_LEASED)
		return head && head->tries;
	return head->tries > 1 || q->now - head->lease->started > q->settings.visibility_ns;
}

static pid_t holder_pid(const struct sqsq_message *message)
{
	const struct sqsq_lease *lease = message->lease;
	struct task_struct *task;
	pid_t pid = 0;

	if (message->state != SQSQ_LEASED || (lease->detached & BIT(message->slot)))
		return 0;
	rcu_read_lock();
	task = pid_task(find_pid_ns(lease->pid, &init_pid_ns), PIDTYPE_TGID);
	/* A process that started after the lease did has only been given the holder's number. */
	if (task && task->start_time <= lease->started)
		pid = task_tgid_vnr(task);
	rcu_read_unlock();
	return pid;
}

static void describe_group(struct sqsq_queue *q, struct sqsq_group *group,
			   struct sqsq_group_info *info)
{
	const struct sqsq_message *head = sqsq_group_head(group);
	unsigned int state;

	*info = (struct sqsq_group_info){
		.in_flight = sqsq_group_in_flight(group),
		.held = group->count[SQSQ_HELD],
		.flags = (group->paused ? SQSQ_GROUP_PAUSED : 0) |
			 (sqsq_group_is_noisy(q, group) ? SQSQ_GROUP_NOISY : 0) |
			 (is_stuck(q, group) ? SQSQ_GROUP_STUCK : 0),
	};
	memcpy(info->name, group->name, group->name_len);
	if (!head)
		return;
	for (state = 0; state < SQSQ_STATES; state++)
		info->depth += group->count[state];
	info->age_ns = q->now - head->arrived;
	info->head_id = sqsq_message_id(q, head);
	info->head_state = sqsq_visible_state(head);
	info->head_receive_count = head->receive_count;
	info->holder_pid = holder_pid(head);
}

/* Lists the paused groups that are empty. No message leads to them, so they come last. */
static unsigned int list_empty_paused(struct sqsq_queue *q, struct sqsq_cursor *cursor,
				      struct sqsq_group_info *infos, unsigned int max)
{
	unsigned int position = 0, count = 0;
	struct sqsq_group *group;

	list_for_each_entry(group, &q->groups.lists[SQSQ_PAUSED_LIST], in_place) {
		if (position++ < cursor->paused_seen)
			continue;
		if (count == max)
			break;
		cursor->paused_seen = position;
		if (!sqsq_group_head(group))
			describe_group(q, group, &infos[count++]);
	}
	return count;
}

/* Going through the messages in the order of arrival finds the oldest groups first with no sort. */
int sqsq_list_groups(struct sqsq_client *client, u32 flags, struct sqsq_group_info *infos,
		     unsigned int max)
{
	struct sqsq_cursor *cursor = &client->cursor;
	struct sqsq_queue *q = client->queue;
	unsigned int steps = 0, count = 0;
	int err;

	sqsq_queue_lock(q);
	err = sqsq_client_begin_page(client, flags, NULL);
	while (!err && count < max) {
		struct sqsq_message *message = sqsq_cursor_next(q, cursor, NULL, &steps);

		if (IS_ERR_OR_NULL(message)) {
			err = PTR_ERR_OR_ZERO(message);
			break;
		}
		if (message == sqsq_group_head(message->group) &&
		    (!(flags & SQSQ_ONLY_STUCK) || is_stuck(q, message->group)))
			describe_group(q, message->group, &infos[count++]);
		sqsq_cursor_advance(q, cursor);
	}
	if (!err)
		count += list_empty_paused(q, cursor, infos + count, max - count);
	sqsq_queue_unlock(q);
	return err ?: count;
}
