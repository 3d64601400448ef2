// SPDX-License-Identifier: GPL-2.0
/* The control ioctl: pause, resume, retry, skip and drop. */
#include "file.h"
#include "lease.h"
#include "poison.h"
#include "retention.h"
#include "trace.h"
#include "wait.h"

static int pause_queue(struct sqsq_queue *q, bool paused)
{
	if (q->paused == paused)
		return 0;
	q->paused = paused;
	if (!paused) {
		q->retention.resumed = q->now;
		/* Leases that ended during the pause were passed over, so start from the oldest. */
		q->retention.next = sqsq_queue_oldest(q);
		q->timer.due = 0;
	}
	return 1;
}

/* A group can be paused before it has a message. */
static int pause_group(struct sqsq_queue *q, struct sqsq_label name, bool paused)
{
	u32 hash;
	struct sqsq_group *group = sqsq_group_find(q, name, &hash);

	if (paused == (group && group->paused))
		return 0;
	if (paused && q->groups.listed[SQSQ_PAUSED] == SQSQ_PAUSED_GROUPS_MAX)
		return -SQSQ_E_PAUSES;
	if (!group) {
		int err = sqsq_queue_admit(q, sqsq_group_cost(name.len));

		if (err)
			return err;
		group = sqsq_group_create(q, name, hash);
		if (!group)
			return -ENOMEM;
	}
	group->paused = paused;
	if (!paused)
		sqsq_retention_reprieve(q, group);
	sqsq_group_update(q, group);
	return 1;
}

static int pause(struct sqsq_queue *q, const struct sqsq_selector *select, bool paused)
{
	unsigned int refills = 0;
	int result;

	if (sqsq_selects_id(select))
		return -SQSQ_E_RESERVED;
	do {
		if (q->refusal)
			return q->refusal;
		result = select->group[0] ? pause_group(q, sqsq_selected_name(select), paused) :
					    pause_queue(q, paused);
	} while (result == -ENOMEM && sqsq_queue_refill(q, &refills));
	if (result > 0) {
		sqsq_announce_all(q);
		trace_sqsq_pause(q, select->group, paused);
		/* Notes the deadlines afresh. */
		sqsq_queue_relock(q);
	}
	return result;
}

static void retry(struct sqsq_queue *q, struct sqsq_message *message)
{
	message->receipt->tries = 0;
	message->receipt->recalled = false;
	message->receipt->receive_count = 0;
	message->receipt->first_received_ns = 0;
	/* A FIFO message's retention starts again with that of its group. */
	if (!q->fifo)
		sqsq_message_rejoin(q, message);
	sqsq_message_make_ready(q, message, SQSQ_BEFORE_FRESH);
	q->counters.retried++;
	trace_sqsq_retry(q, message);
}

static int skip(struct sqsq_queue *q, struct sqsq_message *message)
{
	if (!sqsq_receipt_ensure(q, message))
		return -ENOMEM;
	sqsq_receipt_set_reason(message->receipt, SQSQ_MSG_SKIPPED);
	sqsq_poison_send_away(q, message);
	return 0;
}

static void drop(struct sqsq_queue *q, struct sqsq_message *message)
{
	q->counters.dropped++;
	trace_sqsq_drop(q, message);
	sqsq_message_note_gap(q, message);
	sqsq_message_remove(q, message);
}

/* Fails only with -ENOMEM. */
static int act_on(struct sqsq_queue *q, struct sqsq_message *message, enum sqsq_action action)
{
	if (action == SQSQ_CONTROL_SKIP)
		return skip(q, message);
	if (action == SQSQ_CONTROL_RETRY)
		retry(q, message);
	else
		drop(q, message);
	return 0;
}

/* Whether the action is for one message in any state, rather than for those that are held. */
static bool takes_any_state(struct sqsq_queue *q, const struct sqsq_control_args *args)
{
	struct sqsq_group *group;

	if (args->action == SQSQ_CONTROL_RETRY)
		return false;
	if (sqsq_selects_id(&args->select))
		return true;
	group = args->select.group[0] ? sqsq_selected_group(q, &args->select) : NULL;
	return group && !group->count[SQSQ_HELD];
}

/*
 * A replayed message arrived after those behind it, and must reach the dlq before
 * them. Held messages were leased once, so they are near the head.
 */
static struct sqsq_message *first_held_of_group(struct sqsq_message *held)
{
	struct sqsq_message *message = sqsq_group_head(held->group);
	unsigned int steps;

	for (steps = 0; steps < SQSQ_BATCH_MAX; steps++, message = sqsq_group_after(message))
		if (message->state == SQSQ_HELD)
			return message;
	return held;
}

static int mend(struct sqsq_queue *q, const struct sqsq_control_args *args)
{
	bool any_state = takes_any_state(q, args);
	unsigned int steps = 0, refills = 0;
	struct sqsq_walk walk = {};
	int err, count = 0;

	err = sqsq_walk_begin(q, &walk, SQSQ_WALK_IN_ONE_CALL, &args->select);
	if (!err && args->action == SQSQ_CONTROL_SKIP && !sqsq_live_dlq(q))
		err = -SQSQ_E_NO_DLQ;

	while (!err && walk.next && (any_state ? !count : q->count[SQSQ_HELD])) {
		struct sqsq_message *message = sqsq_walk_find(q, &walk, &args->select, &steps);

		if (!message) {
			err = sqsq_walk_pause(q, &steps);
			continue;
		}
		if (any_state || message->state == SQSQ_HELD) {
			if (q->fifo && !any_state && args->action == SQSQ_CONTROL_SKIP)
				message = first_held_of_group(message);
			if (act_on(q, message, args->action)) {
				err = sqsq_queue_refill(q, &refills) ? q->refusal : -ENOMEM;
				continue;
			}
			count += count < INT_MAX;
		}
		/* Unless another was taken first, or moving it took the walk past it. */
		if (walk.next == message)
			sqsq_walk_advance(q, &walk);
	}
	sqsq_walk_stop(q, &walk);
	sqsq_poison_move_now(q);
	return count ?: err;
}

int sqsq_ioctl_control(struct sqsq_file *file, struct sqsq_control_args __user *user)
{
	struct sqsq_control_args args;
	int result;

	result = sqsq_call_begin(file, &args, user, sizeof(args), 0, SQSQ_MANAGE) ?:
		 sqsq_selector_check(&args.select);
	if (result)
		return result;
	if (args.reserved)
		return -SQSQ_E_RESERVED;
	if (args.action < SQSQ_CONTROL_PAUSE || args.action > SQSQ_CONTROL_DROP)
		return -SQSQ_E_FLAGS;

	sqsq_queue_lock(file->queue);
	if (args.action <= SQSQ_CONTROL_RESUME)
		result = pause(file->queue, &args.select, args.action == SQSQ_CONTROL_PAUSE);
	else
		result = mend(file->queue, &args);
	sqsq_queue_unlock(file->queue);
	return result;
}
