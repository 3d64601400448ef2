// SPDX-License-Identifier: GPL-2.0
/* An operator's actions: pause, resume, retry, skip and drop. */
#include "core/admin.h"
#include "core/trace.h"

static int pause_queue(struct sqsq_queue *q, bool paused)
{
	if (q->paused == paused)
		return 0;
	q->paused = paused;
	if (!paused) {
		q->expiry.resumed = q->now;
		sqsq_expiry_start_over(q);
	}
	return 1;
}

/* A group can be paused before it has a message. */
static int pause_group(struct sqsq_queue *q, struct sqsq_label name, bool paused)
{
	struct sqsq_group *group = sqsq_group_find(q, name);

	if (paused == (group && group->paused))
		return 0;
	if (paused && q->groups.listed[SQSQ_PAUSED_LIST] == SQSQ_PAUSED_GROUPS_MAX)
		return -SQSQ_E_PAUSES;
	if (!group) {
		unsigned long cost = sqsq_group_cost(name.len);
		int err;

		/* Forgetting any one group makes nearly enough room, so this loop is short. */
		do {
			err = sqsq_queue_admit(q, cost);
		} while (err == -SQSQ_E_FULL && sqsq_group_make_room(q, cost, NULL));
		if (err)
			return err;
		group = sqsq_group_get(q, name);
		if (!group)
			return -ENOMEM;
	}
	group->paused = paused;
	group->notable = true;
	if (!paused)
		sqsq_retention_restart(q, group, q->now);
	sqsq_group_update(q, group);
	return 1;
}

static int set_paused(struct sqsq_queue *q, const struct sqsq_selector *select, bool paused)
{
	unsigned int refills = 0;
	int result;

	if (sqsq_selects_id(select))
		return -SQSQ_E_RESERVED;
	do {
		if (sqsq_queue_refusal(q))
			return sqsq_queue_refusal(q);
		result = select->group[0] ? pause_group(q, sqsq_selected_name(select), paused) :
					    pause_queue(q, paused);
	} while (result == -ENOMEM && sqsq_queue_refill(q, &refills));
	if (result > 0) {
		sqsq_announce_all(q);
		trace_sqsq_pause(q, select->group, paused);
		/* Taking the lock again recomputes the deadlines. */
		sqsq_queue_relock(q);
	}
	return result;
}

static void retry(struct sqsq_queue *q, struct sqsq_message *message)
{
	sqsq_follow_poison(q, message);
	message->tries = 0;
	message->receive_count = 0;
	message->first_received_ns = 0;
	message->flags &= ~SQSQ_RECALLED;
	/* A FIFO message's retention starts again with that of its group. */
	if (!q->fifo)
		sqsq_message_rejoin(q, message);
	sqsq_message_make_ready(q, message, SQSQ_BEFORE_FRESH);
	q->counters.retried++;
	trace_sqsq_retry(q, message);
}

/* Fails only with -ENOMEM. */
static int act_on(struct sqsq_queue *q, struct sqsq_message *message, enum sqsq_action action)
{
	if (action == SQSQ_CONTROL_RETRY) {
		retry(q, message);
	} else if (action == SQSQ_CONTROL_SKIP) {
		if (sqsq_poison_send_away(q, message))
			return -ENOMEM;
		sqsq_message_set_reason(message, SQSQ_MSG_SKIPPED);
	} else {
		q->counters.dropped++;
		trace_sqsq_drop(q, message);
		sqsq_message_lose(q, message);
	}
	return 0;
}

/* Whether the action is for one message in any state, rather than for those that are held. */
static bool takes_any_state(struct sqsq_queue *q, enum sqsq_action action,
			    const struct sqsq_selector *select)
{
	struct sqsq_group *group;

	if (action == SQSQ_CONTROL_RETRY)
		return false;
	if (sqsq_selects_id(select))
		return true;
	group = select->group[0] ? sqsq_group_find(q, sqsq_selected_name(select)) : NULL;
	return group && !group->count[SQSQ_HELD];
}

/*
 * A replayed message arrived later than the messages behind it in its group, yet it must
 * reach the dlq before them. A held message was leased once, so it is near the head.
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

static int act_on_selected(struct sqsq_queue *q, enum sqsq_action action,
			   const struct sqsq_selector *select)
{
	bool any_state = takes_any_state(q, action, select);
	unsigned int steps = 0, refills = 0;
	int err = sqsq_queue_refusal(q), count = 0;
	struct sqsq_cursor cursor = {};

	if (!err && action == SQSQ_CONTROL_SKIP && !sqsq_live_dlq(q))
		err = -SQSQ_E_NO_DLQ;
	sqsq_cursor_begin(q, &cursor, select);
	while (!err && (any_state ? !count : q->count[SQSQ_HELD])) {
		struct sqsq_message *message = sqsq_cursor_next(q, &cursor, select, &steps);

		if (IS_ERR_OR_NULL(message)) {
			err = PTR_ERR_OR_ZERO(message);
			break;
		}
		if (any_state || message->state == SQSQ_HELD) {
			if (q->fifo && !any_state && action == SQSQ_CONTROL_SKIP)
				message = first_held_of_group(message);
			if (act_on(q, message, action)) {
				err = sqsq_queue_refill(q, &refills) ? 0 : -ENOMEM;
				continue;
			}
			refills = 0;
			count += count < INT_MAX;
		}
		/* The cursor may be elsewhere: it steps over a message that leaves. */
		if (cursor.next == message)
			sqsq_cursor_advance(q, &cursor);
	}
	sqsq_cursor_stop(q, &cursor);
	sqsq_poison_move(q);
	return count ?: err;
}

/* Returns how many messages it acted on, or whether a pause or resume changed anything. */
int sqsq_control(struct sqsq_queue *q, enum sqsq_action action, const struct sqsq_selector *select)
{
	int result;

	sqsq_queue_lock(q);
	if (action <= SQSQ_CONTROL_RESUME)
		result = set_paused(q, select, action == SQSQ_CONTROL_PAUSE);
	else
		result = act_on_selected(q, action, select);
	sqsq_queue_unlock(q);
	return result;
}
