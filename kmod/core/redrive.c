// SPDX-License-Identifier: GPL-2.0
/*
 * Moving dead letters out of a dlq. Each message moves under both queues' locks, so
 * a redrive that is killed half way has simply moved fewer.
 */
#include <linux/cred.h>
#include <linux/sched/signal.h>

#include "core/admin.h"
#include "core/state.h"
#include "core/trace.h"

/* Returns the first message behind every lease, and tells whether one is later than @sequence. */
static struct sqsq_message *pass_leases(struct sqsq_group *group, u64 sequence, bool *later_leased)
{
	struct sqsq_message *message = sqsq_group_head(group);
	unsigned long leases = group->count[SQSQ_LEASED];

	for (; leases; message = sqsq_group_after(message)) {
		if (message == group->last_replayed)
			group->last_replayed = NULL;
		if (message->state == SQSQ_LEASED) {
			*later_leased |= sqsq_sequence(message) > sequence;
			leases--;
		}
	}
	return message;
}

/*
 * Finds the message that @sequence goes before, starting at *@next. Dead letters mostly
 * return in order, so after a few steps the search jumps to the one that was replayed
 * last. A long search saves its position in the same field, and returns -EAGAIN.
 */
static int find_place(struct sqsq_group *group, u64 sequence, struct sqsq_message **next)
{
	struct sqsq_message *hint = group->last_replayed;
	unsigned int steps;

	for (steps = 0; *next && sqsq_sequence(*next) < sequence; steps++) {
		if (steps == SQSQ_BATCH_MAX) {
			group->last_replayed = *next;
			return -EAGAIN;
		}
		if (*next == hint)
			hint = NULL;
		if (steps == SQSQ_STEP && hint && sqsq_sequence(hint) < sequence)
			*next = hint;
		else
			*next = sqsq_group_after(*next);
	}
	return 0;
}

/* A FIFO message goes in sequence, but behind every lease: its group stays with one consumer. */
static int check_order(const struct sqsq_redrive *redrive, struct sqsq_group *group, u64 sequence,
		       struct sqsq_message **next)
{
	bool strict = !(redrive->flags & SQSQ_INCLUDE_OVERTAKEN), later_leased = false;
	struct sqsq_message *waiting;

	if (strict && (!group || sequence < group->overtaken_below))
		return -SQSQ_E_OVERTAKEN;
	if (!group)
		return 0;
	waiting = pass_leases(group, sequence, &later_leased);
	if (strict && later_leased)
		return -SQSQ_E_LATER_LEASED;
	if (redrive->flags & SQSQ_DRY_RUN)
		return 0;
	*next = waiting;
	return find_place(group, sequence, next);
}

static int check_in_dlq(const struct sqsq_redrive *redrive, const struct sqsq_message *message)
{
	struct sqsq_group *group = message->group;

	if (message->state != SQSQ_READY && message->state != SQSQ_DELAYED)
		return -SQSQ_E_IN_USE;
	if (!redrive->target->fifo)
		return 0;
	if (sqsq_group_in_flight(group) || group->count[SQSQ_HELD])
		return -SQSQ_E_IN_USE;
	/*
	 * Messages that are sent as new keep the order in which they are moved. But the
	 * cursor meets a message that was replayed into this queue later than those behind
	 * it.
	 */
	if (redrive->as_new && !(redrive->flags & SQSQ_DRY_RUN) &&
	    !sqsq_selects_id(redrive->select) && message != sqsq_group_head(group))
		return -SQSQ_E_BEHIND;
	/* A mark from this redrive or a later one means that an earlier message had to stay. */
	return group->visit >= redrive->client->cursor.visit ? -SQSQ_E_BEHIND : 0;
}

/* Checks a return to the source. In a FIFO @group the message goes before *@next, if any. */
static int check_return(const struct sqsq_redrive *redrive, struct sqsq_group *group, u64 sequence,
			struct sqsq_message **next)
{
	int err = redrive->target->fifo ? check_order(redrive, group, sequence, next) : 0;

	/*
	 * If only one of the two queues was restored from a copy, the message may be in
	 * both. Two with one sequence number would confuse each other's handles.
	 */
	if (!err && ((*next && sqsq_sequence(*next) == sequence) ||
		     sqsq_message_find(redrive->target, sequence)))
		return -SQSQ_E_PRESENT;
	return err;
}

/* Returns -EAGAIN if it has made some room. */
static int check_room(const struct sqsq_redrive *redrive, const struct sqsq_message *message,
		      struct sqsq_group *group)
{
	const struct sqsq_body *body = sqsq_message_body(message);
	u32 len = body ? body->attributes_len + body->body_len :
			 message->attributes_len + message->body_len;
	unsigned long cost = sqsq_message_cost(message) +
			     (group ? 0 : sqsq_group_cost(message->group->name_len));
	struct sqsq_queue *target = redrive->target;
	int err;

	if (len > target->settings.max_message)
		return -SQSQ_E_TOO_BIG;
	err = sqsq_queue_admit(target, cost);
	if (err != -SQSQ_E_FULL)
		return err;
	if (redrive->flags & SQSQ_DRY_RUN)
		return sqsq_queue_has_room(target, cost) ? 0 : err;
	return sqsq_group_make_room(target, cost, group) ? -EAGAIN : err;
}

static struct sqsq_message *copy_as_new(struct sqsq_queue *target,
					const struct sqsq_message *message)
{
	struct sqsq_message *copy = sqsq_message_clone(target, message, NULL);

	if (copy) {
		copy->node.key = target->last_sequence + 1;
		copy->sent_ns = ktime_mono_to_real(target->now);
		/* The first sender never sent it here. */
		copy->sender = current_euid();
	}
	return copy;
}

static struct sqsq_message *copy_to_source(struct sqsq_queue *target,
					   const struct sqsq_message *message)
{
	const struct sqsq_origin *origin = sqsq_message_origin(message);
	bool is_home = origin->id.queue == target->info.id;
	u64 sequence = origin->source.sequence;
	struct sqsq_message *copy;
	/* If it was a dead letter here too, it can go on to where it was first sent. */
	struct sqsq_origin onward = {
		.id = origin->id,
		.source = is_home ? (struct sqsq_id){} : origin->id,
		.payer = origin->payer,
		.sent.at = target->now,
	};

	/*
	 * The target was restored from a copy, and may have this message already. One that
	 * was never received cannot be looked up, so take a new sequence number to be
	 * safe.
	 */
	if (!target->fifo && sequence <= target->last_copied)
		sequence = target->last_sequence + 1;
	copy = sqsq_message_clone(target, message,
				  is_home && origin->id.sequence == sequence ? NULL : &onward);
	if (copy) {
		copy->node.key = sequence;
		copy->flags |= (message->flags & SQSQ_MSG_OVERTAKEN) |
			       (origin->after_gap ? SQSQ_MSG_AFTER_GAP : 0) |
			       (is_home ? 0 : SQSQ_MSG_DEAD_LETTER);
	}
	return copy;
}

/* Updates the gap for a FIFO message that is about to return before @next, which may be NULL. */
static void fill_gap(struct sqsq_queue *q, struct sqsq_group *group, struct sqsq_message *message,
		     struct sqsq_message *next)
{
	group->last_replayed = message;
	sqsq_follow_group(q, group);
	if (sqsq_sequence(message) < group->known_from || !group->missing || --group->missing)
		return;
	group->gap = false;
	message->flags &= ~SQSQ_MSG_AFTER_GAP;
	if (!next || !sqsq_is_after_gap(next))
		return;
	sqsq_follow_gap(q, group, next);
	next->flags &= ~SQSQ_MSG_AFTER_GAP;
	/* A save finds the messages that have changed through the index. */
	if (sqsq_message_is_followed(q, next))
		sqsq_message_index(q, next);
	sqsq_follow_change(q, next);
}

/* Returns SQSQ_DONE, why the message stays, or -EAGAIN. -ENOMEM is for the target's pool. */
static int move(const struct sqsq_redrive *redrive, struct sqsq_message *message)
{
	struct sqsq_queue *dlq = redrive->client->queue, *target = redrive->target;
	struct sqsq_label name = sqsq_group_name(message->group);
	struct sqsq_group *group = sqsq_group_find(target, name);
	struct sqsq_message *next = NULL, *copy;
	int err;

	if (sqsq_queue_is_dead(target))
		return -SQSQ_E_TARGET_MISSING;
	err = sqsq_queue_refusal(target) ?: check_in_dlq(redrive, message);
	if (!err && !redrive->as_new)
		err = check_return(redrive, group, sqsq_message_origin(message)->source.sequence,
				   &next);
	err = err ?: check_room(redrive, message, group);
	if (err || (redrive->flags & SQSQ_DRY_RUN))
		return err ?: SQSQ_DONE;
	group = sqsq_group_get(target, name);
	if (!group)
		return -ENOMEM;
	copy = redrive->as_new ? copy_as_new(target, message) : copy_to_source(target, message);
	if (!copy)
		return -ENOMEM;

	copy->flags |= SQSQ_MSG_REPLAYED;
	/* The target may have been restored from before the message was sent. */
	target->last_sequence = max(target->last_sequence, sqsq_sequence(copy));
	if (target->fifo && !redrive->as_new)
		fill_gap(target, group, copy, next);

	dlq->counters.redriven_out++;
	target->counters.redriven_in++;
	trace_sqsq_redrive(dlq, message);
	sqsq_message_move_in(target, group, copy, next ? &next->in_group : &group->messages);
	sqsq_message_remove(dlq, message);
	return SQSQ_DONE;
}

/* Whether a message that stays for this reason must keep the rest of its group back too. */
static bool must_keep_order(int status)
{
	return status != -SQSQ_E_OVERTAKEN && status != -SQSQ_E_NO_SOURCE &&
	       status != -SQSQ_E_TARGET_MISSING && status != -SQSQ_E_TARGET_DENIED &&
	       status != -SQSQ_E_LATER_LEASED && status != -SQSQ_E_BEHIND &&
	       status != -SQSQ_E_PRESENT;
}

/* With the locks. Returns 1 with a @result, 0 if the caller should try again, or an error. */
static int try_next(struct sqsq_redrive *redrive, struct sqsq_redrive_result *result,
		    bool may_refill)
{
	struct sqsq_cursor *cursor = &redrive->client->cursor;
	struct sqsq_queue *dlq = redrive->client->queue;
	const struct sqsq_origin *origin;
	struct sqsq_message *message;
	unsigned int steps = 0;

	if (sqsq_queue_refusal(dlq))
		return sqsq_queue_refusal(dlq);
	message = sqsq_cursor_find(dlq, cursor, redrive->select, &steps);
	if (!message)
		return cursor->next ? 0 : -ENOENT;
	origin = sqsq_message_origin(message);
	if (!redrive->as_new && redrive->target_id != (origin ? origin->source.queue : 0)) {
		redrive->target_id = origin ? origin->source.queue : 0;
		return -EAGAIN;
	}
	*result = (struct sqsq_redrive_result){ sqsq_message_id(dlq, message), redrive->target_id };
	memcpy(result->group, message->group->name, message->group->name_len);
	result->status = redrive->target ? move(redrive, message) : redrive->target_error;
	if (result->status == -EAGAIN || (result->status == -ENOMEM && may_refill))
		return 0;
	if (result->status < 0 && dlq->fifo && must_keep_order(result->status))
		message->group->visit = max(message->group->visit, cursor->visit);
	/* If the message has moved, that took the cursor past it. */
	if (result->status < 0 || (redrive->flags & SQSQ_DRY_RUN))
		sqsq_cursor_advance(dlq, cursor);
	return 1;
}

/*
 * Returns 1 with the next message's @result, -ENOENT at the end, or another error. After
 * -EAGAIN the caller has to look up the queue that redrive->target_id now names.
 */
int sqsq_redrive_one(struct sqsq_redrive *redrive, struct sqsq_redrive_result *result)
{
	struct sqsq_queue *dlq = redrive->client->queue, *target = redrive->target;
	struct sqsq_lock_set locks = { 1, { dlq } };
	unsigned int refills = 0;
	bool may_refill = true;
	int outcome = 0;

	if (target) {
		sqsq_queue_take_posts(target);
		sqsq_lock_set_add(&locks, target);
	}
	while (!outcome && !fatal_signal_pending(current)) {
		result->status = 0;
		sqsq_lock_all(&locks);
		outcome = try_next(redrive, result, target && may_refill);
		sqsq_unlock_all(&locks);
		if (!outcome && result->status == -ENOMEM)
			may_refill = sqsq_queue_lock_and_refill(target, &refills);
		cond_resched();
	}
	return outcome ?: -EINTR;
}
