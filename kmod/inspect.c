// SPDX-License-Identifier: GPL-2.0
/* The ioctls that look into a queue and change nothing: peek and the group listing. */
#include <linux/pid_namespace.h>

#include "file.h"
#include "reply.h"

static int peek_locked(struct sqsq_file *file, struct sqsq_peek_args *args,
		       struct sqsq_reply *reply)
{
	int err = sqsq_walk_begin(file->queue, &file->walk, args->call.flags, &args->select);
	struct sqsq_queue *q = file->queue;
	struct sqsq_message *message;
	unsigned int steps = 0;

	while (!err && file->walk.next && reply->count < args->max) {
		message = sqsq_walk_find(q, &file->walk, &args->select, &steps);
		if (!message) {
			err = sqsq_walk_pause(q, &steps);
			continue;
		}
		err = sqsq_reply_reserve(reply, message);
		if (err) {
			args->buffer.out_needed = sqsq_record_size(message);
			break;
		}
		sqsq_reply_add(reply, q, message)->handle = (struct sqsq_handle){};
		sqsq_walk_advance(q, &file->walk);
	}
	return reply->count ? 0 : err;
}

int sqsq_ioctl_peek(struct sqsq_file *file, struct sqsq_peek_args __user *user)
{
	struct sqsq_peek_args args;
	struct sqsq_reply reply;
	void *scratch;
	int err;

	err = sqsq_call_begin(file, &args, user, sizeof(args), SQSQ_CONTINUE, SQSQ_READ) ?:
	      sqsq_check_batch(args.max, args.reserved) ?: sqsq_selector_check(&args.select);
	if (err)
		return err;
	scratch = sqsq_scratch_get(file);
	if (!scratch)
		return -ENOMEM;
	sqsq_reply_init(&reply, scratch, SQSQ_SCRATCH_SIZE, args.buffer.len);

	sqsq_queue_lock(file->queue);
	err = peek_locked(file, &args, &reply);
	sqsq_queue_unlock(file->queue);

	if (err == -SQSQ_E_SHORT_BUFFER &&
	    put_user(args.buffer.out_needed, &user->buffer.out_needed))
		err = -EFAULT;
	err = err ?: sqsq_reply_copy(&reply, args.buffer.address, file->account);
	sqsq_reply_free(&reply);
	sqsq_scratch_put(file, scratch);
	return err ?: reply.count;
}

static bool is_stuck(const struct sqsq_queue *q, const struct sqsq_group *group,
		     const struct sqsq_message *head)
{
	const struct sqsq_receipt *receipt = head ? head->receipt : NULL;

	if (group->paused || group->count[SQSQ_HELD])
		return true;
	if (!receipt)
		return false;
	if (head->state != SQSQ_LEASED)
		return receipt->tries;
	return receipt->tries > 1 || q->now - receipt->leased_at > q->settings.visibility_ns;
}

/* A process that started after the lease did has only been given the holder's number. */
static pid_t holder_pid(const struct sqsq_receipt *receipt)
{
	struct task_struct *task;
	pid_t pid = 0;

	rcu_read_lock();
	task = pid_task(find_pid_ns(receipt->holder, &init_pid_ns), PIDTYPE_TGID);
	if (task && task->start_time <= receipt->leased_at)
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
		.in_flight = sqsq_in_flight(group->count),
		.held = group->count[SQSQ_HELD],
		.flags = (group->paused ? SQSQ_GROUP_PAUSED : 0) |
			 (sqsq_group_is_noisy(q, group) ? SQSQ_GROUP_NOISY : 0) |
			 (is_stuck(q, group, head) ? SQSQ_GROUP_STUCK : 0),
	};
	memcpy(info->name, group->name, group->name_len);
	if (!head)
		return;
	for (state = 0; state < SQSQ_STATES; state++)
		info->depth += group->count[state];
	info->age_ns = q->now - head->arrived;
	info->head_id = sqsq_message_id(q, head);
	info->head_state = sqsq_visible_state(head);
	if (head->receipt)
		info->head_receive_count = head->receipt->receive_count;
	if (head->state == SQSQ_LEASED)
		info->holder_pid = holder_pid(head->receipt);
}

/* No message leads to these, so they come last. Their number is bounded. */
static unsigned int list_empty_paused(struct sqsq_queue *q, struct sqsq_walk *walk,
				      struct sqsq_group_info *infos, unsigned int max)
{
	unsigned int position = 0, count = 0;
	struct sqsq_group *group;

	list_for_each_entry(group, &q->groups.lists[SQSQ_PAUSED], in_place) {
		if (position++ < walk->paused_seen)
			continue;
		if (count == max)
			break;
		walk->paused_seen = position;
		if (!sqsq_group_head(group))
			describe_group(q, group, &infos[count++]);
	}
	return count;
}

/* A walk in arrival order meets the groups' heads oldest first, with no sorting. */
static int list_groups_locked(struct sqsq_file *file, u32 flags, struct sqsq_group_info *infos,
			      unsigned int max)
{
	int err = sqsq_walk_begin(file->queue, &file->walk, flags, NULL);
	struct sqsq_queue *q = file->queue;
	unsigned int steps = 0, count = 0;

	while (!err && file->walk.next && count < max) {
		struct sqsq_message *message = sqsq_walk_find(q, &file->walk, NULL, &steps);

		if (!message) {
			err = sqsq_walk_pause(q, &steps);
			continue;
		}
		if (message == sqsq_group_head(message->group) &&
		    (!(flags & SQSQ_ONLY_STUCK) || is_stuck(q, message->group, message)))
			describe_group(q, message->group, &infos[count++]);
		sqsq_walk_advance(q, &file->walk);
	}
	return err ?: count + list_empty_paused(q, &file->walk, infos + count, max - count);
}

int sqsq_ioctl_groups(struct sqsq_file *file, struct sqsq_groups_args __user *user)
{
	struct sqsq_group_info __user *out;
	struct sqsq_groups_args args;
	struct sqsq_group_info *infos;
	int count, total = 0;

	count = sqsq_call_begin(file, &args, user, sizeof(args), SQSQ_CONTINUE | SQSQ_ONLY_STUCK,
				SQSQ_READ) ?: sqsq_check_batch(args.max, args.reserved);
	if (count)
		return count;
	infos = sqsq_scratch_get(file);
	if (!infos)
		return -ENOMEM;
	out = u64_to_user_ptr(args.groups);

	do {
		unsigned int max = min_t(u32, args.max - total, SQSQ_SCRATCH_SIZE / sizeof(*infos));

		sqsq_queue_lock(file->queue);
		count = list_groups_locked(file, args.call.flags, infos, max);
		sqsq_queue_unlock(file->queue);
		if (count > 0 && copy_to_user(out + total, infos, count * sizeof(*infos)))
			count = -EFAULT;
		total += count;
		args.call.flags |= SQSQ_CONTINUE;
	} while (count > 0 && total < args.max);
	sqsq_scratch_put(file, infos);
	return count < 0 ? count : total;
}
