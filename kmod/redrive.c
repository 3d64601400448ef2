// SPDX-License-Identifier: GPL-2.0
/*
 * The redrive ioctl. Each message moves under both queues' locks, so a redrive
 * that is killed half way has simply moved fewer.
 */
#include "file.h"
#include "message.h"
#include "registry.h"
#include "replay.h"

#define REDRIVE_FLAGS (SQSQ_CONTINUE | SQSQ_INCLUDE_OVERTAKEN | SQSQ_DRY_RUN)

struct redrive {
	struct sqsq_file *file;
	const struct sqsq_selector *select;
	struct sqsq_replay replay;	/* its target holds a reference, or is NULL */
	u64 target_id;			/* what was last looked up */
	int target_error;		/* why that gave no target */
};

/* Takes the dlq's lock, and the target's if there is one. Sparse counts that as one. */
static void lock(const struct sqsq_replay *replay)
	__acquires(&replay->dlq->lock)
{
	if (replay->target) {
		sqsq_queue_lock_pair(replay->dlq, replay->target);
		__release(&replay->target->lock);
	} else {
		sqsq_queue_lock(replay->dlq);
	}
}

static void unlock(const struct sqsq_replay *replay)
	__releases(&replay->dlq->lock)
{
	if (replay->target) {
		__acquire(&replay->target->lock);
		sqsq_queue_unlock_pair(replay->dlq, replay->target);
	} else {
		sqsq_queue_unlock(replay->dlq);
	}
}

static void look_up_source(struct redrive *redrive, u64 id)
{
	struct sqsq_queue *source = ERR_PTR(-SQSQ_E_NO_SOURCE);

	if (id)
		source = sqsq_target_by_id(redrive->file->net, redrive->replay.dlq->info.name, id);
	sqsq_queue_put(redrive->replay.target);
	redrive->replay.target = IS_ERR(source) ? NULL : source;
	redrive->target_error = PTR_ERR_OR_ZERO(source);
	redrive->target_id = id;
}

static u64 target_of(const struct redrive *redrive, const struct sqsq_message *message)
{
	const struct sqsq_origin *origin = sqsq_message_origin(message);

	if (redrive->replay.as_new)
		return redrive->target_id;
	return origin ? origin->source.queue : 0;
}

/* A later message of the group that went ahead of this one would overtake it. */
static bool must_keep_order(int status)
{
	return status != -SQSQ_E_OVERTAKEN && status != -SQSQ_E_NO_SOURCE &&
	       status != -SQSQ_E_TARGET_MISSING && status != -SQSQ_E_TARGET_DENIED &&
	       status != -SQSQ_E_LATER_LEASED && status != -SQSQ_E_BEHIND &&
	       status != -SQSQ_E_PRESENT;
}

/* With the locks. Returns false, and leaves the walk, if the message is worth another try. */
static bool deal_with(struct redrive *redrive, struct sqsq_message *message, bool may_refill,
		      struct sqsq_redrive_result *result)
{
	struct sqsq_walk *walk = &redrive->file->walk;
	struct sqsq_replay *replay = &redrive->replay;

	*result = (struct sqsq_redrive_result){
		.id = sqsq_message_id(replay->dlq, message),
		.target = redrive->target_id,
	};
	memcpy(result->group, message->group->name, message->group->name_len);
	replay->visit = walk->visit;
	result->status = replay->target ? sqsq_replay(replay, message) : redrive->target_error;
	if (result->status == -EAGAIN || (result->status == -ENOMEM && may_refill))
		return false;
	if (result->status < 0 && replay->dlq->fifo && must_keep_order(result->status))
		message->group->visit = max(message->group->visit, walk->visit);
	/* If the message has moved, that took the walk past it. */
	if (walk->next == message)
		sqsq_walk_advance(replay->dlq, walk);
	return true;
}

static bool refill(struct sqsq_queue *q, unsigned int *refills)
{
	bool worth_retrying;

	sqsq_queue_lock(q);
	worth_retrying = sqsq_queue_refill(q, refills);
	sqsq_queue_unlock(q);
	return worth_retrying;
}

/* Returns 1 with the next message's @result, 0 at the end, or an error. */
static int redrive_one(struct redrive *redrive, struct sqsq_redrive_result *result)
{
	struct sqsq_walk *walk = &redrive->file->walk;
	struct sqsq_replay *replay = &redrive->replay;
	unsigned int refills = 0;
	bool may_refill = true;

	while (!fatal_signal_pending(current)) {
		bool at_end, tried = false, done = false;
		struct sqsq_message *message;
		unsigned int steps = 0;
		u64 target_id;
		int err;

		lock(replay);
		err = replay->dlq->refusal;
		message = err ? NULL : sqsq_walk_find(replay->dlq, walk, redrive->select, &steps);
		target_id = message ? target_of(redrive, message) : redrive->target_id;
		tried = message && target_id == redrive->target_id;
		if (tried)
			done = deal_with(redrive, message, may_refill, result);
		at_end = !walk->next;
		unlock(replay);
		cond_resched();

		if (done)
			return 1;
		if (err || at_end)
			return err;
		if (tried && result->status == -ENOMEM)
			may_refill = refill(replay->target, &refills);
		else if (target_id != redrive->target_id)
			look_up_source(redrive, target_id);
	}
	return -EINTR;
}

static int redrive_page(struct redrive *redrive, const struct sqsq_redrive_args *args)
{
	struct sqsq_redrive_result __user *out = u64_to_user_ptr(args->results);
	struct sqsq_queue *dlq = redrive->replay.dlq;
	struct sqsq_redrive_result result;
	int count, err;

	sqsq_queue_lock(dlq);
	err = sqsq_walk_begin(dlq, &redrive->file->walk, args->call.flags, &args->select);
	sqsq_queue_unlock(dlq);
	if (err)
		return err;

	for (count = 0; count < args->max; count++) {
		err = redrive_one(redrive, &result);
		if (err <= 0)
			return count ?: err;
		if (copy_to_user(&out[count], &result, sizeof(result)))
			return -EFAULT;
	}
	return count;
}

int sqsq_ioctl_redrive(struct sqsq_file *file, struct sqsq_redrive_args __user *user)
{
	struct sqsq_redrive_args args;
	struct redrive redrive;
	int result;

	result = sqsq_call_begin(file, &args, user, sizeof(args), REDRIVE_FLAGS, SQSQ_READ) ?:
		 sqsq_check_batch(args.max, args.reserved) ?: sqsq_selector_check(&args.select);
	if (result)
		return result;
	if (!file->net)
		return -SQSQ_E_DENIED;
	redrive = (struct redrive){
		.file = file,
		.select = &args.select,
		.replay = {
			.dlq = file->queue,
			.as_new = args.to[0],
			.include_overtaken = args.call.flags & SQSQ_INCLUDE_OVERTAKEN,
			.dry_run = args.call.flags & SQSQ_DRY_RUN,
		},
		.target_error = -SQSQ_E_NO_SOURCE,
	};
	if (args.to[0]) {
		struct sqsq_queue *target;

		target = sqsq_target_by_name(file->net, file->queue->info.name, args.to);
		if (IS_ERR(target))
			return PTR_ERR(target);
		redrive.replay.target = target;
		redrive.replay.heads_only = !redrive.replay.dry_run &&
					    !sqsq_selects_id(&args.select);
		redrive.target_id = target->info.id;
	}
	result = redrive_page(&redrive, &args);
	sqsq_queue_put(redrive.replay.target);
	return result;
}
