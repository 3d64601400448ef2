// SPDX-License-Identifier: GPL-2.0
/* Whether a dead letter may go back, and where in its group. */
#include <linux/cred.h>

#include "lease.h"
#include "replay.h"
#include "trace.h"

/* Returns the first message behind every lease, and tells whether one is later than @sequence. */
static struct sqsq_message *pass_leases(struct sqsq_group *group, u64 sequence, bool *later_leased)
{
	struct sqsq_message *message = sqsq_group_head(group);
	unsigned long leases = group->count[SQSQ_LEASED];

	for (; leases; message = sqsq_group_after(message)) {
		if (message == group->last_replayed)
			group->last_replayed = NULL;
		if (message->state == SQSQ_LEASED) {
			*later_leased |= message->sequence > sequence;
			leases--;
		}
	}
	return message;
}

/*
 * Finds the entry that @sequence goes before, from @message on. Dead letters
 * mostly return in order, so if that is not near, the search jumps to the last
 * one. A long search leaves its place there too, and returns -EAGAIN.
 */
static int find_place(struct sqsq_group *group, struct sqsq_message *message, u64 sequence,
		      struct list_head **before)
{
	struct sqsq_message *hint = group->last_replayed;
	unsigned int steps;

	for (steps = 0; message && message->sequence < sequence; steps++) {
		if (steps == SQSQ_BATCH_MAX) {
			group->last_replayed = message;
			return -EAGAIN;
		}
		if (message == hint)
			hint = NULL;
		if (steps == SQSQ_STEP && hint && hint->sequence < sequence)
			message = hint;
		else
			message = sqsq_group_after(message);
	}
	*before = message ? &message->in_group : &group->messages;
	return 0;
}

/* A FIFO message goes in sequence, but behind every lease: its group stays with one consumer. */
static int check_order(const struct sqsq_replay *replay, struct sqsq_message *message,
		       struct sqsq_group *group, struct list_head **before)
{
	u64 sequence = message->receipt->origin->source.sequence;
	struct sqsq_message *waiting;
	bool later_leased = false;

	if (!replay->include_overtaken && (!group || sequence < group->overtaken_below))
		return -SQSQ_E_OVERTAKEN;
	if (!group)
		return 0;
	waiting = pass_leases(group, sequence, &later_leased);
	if (!replay->include_overtaken && later_leased)
		return -SQSQ_E_LATER_LEASED;
	return replay->dry_run ? 0 : find_place(group, waiting, sequence, before);
}

static int check_in_dlq(const struct sqsq_replay *replay, const struct sqsq_message *message)
{
	const struct sqsq_group *group = message->group;

	if (message->state != SQSQ_READY && message->state != SQSQ_DELAYED)
		return -SQSQ_E_IN_USE;
	if (!replay->dlq->fifo)
		return 0;
	if (sqsq_in_flight(group->count) || group->count[SQSQ_HELD])
		return -SQSQ_E_IN_USE;
	/* A walk meets a message that was replayed into this queue after those behind it. */
	if (replay->heads_only && !list_is_first(&message->in_group, &group->messages))
		return -SQSQ_E_BEHIND;
	/* A later redrive may have marked it since. */
	return group->visit >= replay->visit ? -SQSQ_E_BEHIND : 0;
}

/*
 * If only one of the two queues was restored from a copy, the message may be in
 * both. Two with one sequence number would confuse each other's handles.
 */
static int check_absent(struct sqsq_queue *target, const struct sqsq_message *message,
			struct sqsq_group *group, struct list_head *before)
{
	u64 sequence = message->receipt->origin->source.sequence;
	struct sqsq_handle handle = sqsq_handle_make(target, sequence, 0);

	if (before && before != &group->messages &&
	    list_entry(before, struct sqsq_message, in_group)->sequence == sequence)
		return -SQSQ_E_PRESENT;
	return sqsq_handle_find(target, &handle) ? -SQSQ_E_PRESENT : 0;
}

static int check_room(struct sqsq_queue *target, const struct sqsq_message *message,
		      const struct sqsq_group *group)
{
	if (sqsq_message_len(message) > target->settings.max_message)
		return -SQSQ_E_TOO_BIG;
	return sqsq_queue_admit(target, sqsq_message_cost(message) +
				(group ? 0 : sqsq_group_cost(message->group->name_len)));
}

static void renew(struct sqsq_queue *target, struct sqsq_message *message)
{
	sqsq_message_drop_origin(target, message);
	message->marks &= SQSQ_MARK_LARGE;
	message->sequence = ++target->last_sequence;
	message->sent_ns = ktime_mono_to_real(target->now);
	/* The first sender never sent it here. */
	message->sender = current_euid();
}

/* For a FIFO message that is about to go back in @before that entry. */
static void fill_gap(struct sqsq_group *group, struct sqsq_message *message,
		     struct list_head *before)
{
	bool after_gap = message->receipt->origin->after_gap;

	group->last_replayed = message;
	if (message->sequence >= group->known_from && group->missing && !--group->missing) {
		after_gap = false;
		group->gap = false;
		if (before != &group->messages)
			list_entry(before, struct sqsq_message, in_group)->marks &=
				~SQSQ_MARK_AFTER_GAP;
	}
	message->marks &= ~SQSQ_MARK_AFTER_GAP;
	if (after_gap)
		message->marks |= SQSQ_MARK_AFTER_GAP;
}

static void restore(struct sqsq_queue *target, struct sqsq_group *group,
		    struct sqsq_message *message, struct list_head *before)
{
	struct sqsq_origin *origin = message->receipt->origin;

	message->sequence = origin->source.sequence;
	/* A copy that was never received cannot be found, so this one steps aside for it. */
	if (!target->fifo && message->sequence <= target->last_copied)
		message->sequence = target->last_sequence + 1;
	/* The target may have been restored from before the message was sent. */
	target->last_sequence = max(target->last_sequence, message->sequence);
	if (target->fifo)
		fill_gap(group, message, before);
	if (origin->id.queue == target->info.id && origin->id.sequence == message->sequence) {
		sqsq_message_drop_origin(target, message);
		return;
	}
	/* It was a dead letter here too, and can go on to where it was first sent. */
	origin->source = origin->id.queue == target->info.id ? (struct sqsq_id){} : origin->id;
	if (origin->source.queue)
		message->receipt->flags |= SQSQ_MSG_DEAD_LETTER;
	origin->after_gap = false;
	origin->sent.at = target->now;
}

static void move(const struct sqsq_replay *replay, struct sqsq_message *message,
		 struct sqsq_group *group, struct list_head *before)
{
	struct sqsq_receipt *receipt = message->receipt;

	replay->dlq->counters.redriven_out++;
	trace_sqsq_redrive(replay->dlq, message);
	sqsq_message_move_out(replay->dlq, message);

	receipt->flags = SQSQ_MSG_REPLAYED;
	receipt->receive_count = 0;
	receipt->first_received_ns = 0;
	if (replay->as_new)
		renew(replay->target, message);
	else
		restore(replay->target, group, message, before);
	sqsq_message_move_in(replay->target, group, message, before);
	replay->target->counters.redriven_in++;
	trace_sqsq_move_in(replay->target, message);
}

/* Returns SQSQ_DONE, why the message stays, or -EAGAIN. -ENOMEM is for the target's pool. */
int sqsq_replay(const struct sqsq_replay *replay, struct sqsq_message *message)
{
	struct sqsq_label name = sqsq_group_name(message->group);
	struct sqsq_queue *target = replay->target;
	struct list_head *before = NULL;
	struct sqsq_group *group;
	u32 hash;
	int err;

	if (target->refusal)
		return target->dead ? -SQSQ_E_TARGET_MISSING : target->refusal;
	err = check_in_dlq(replay, message);
	if (err)
		return err;
	group = sqsq_group_find(target, name, &hash);
	if (target->fifo && !replay->as_new)
		err = check_order(replay, message, group, &before);
	if (!err && !replay->as_new)
		err = check_absent(target, message, group, before);
	err = err ?: check_room(target, message, group);
	if (err || replay->dry_run)
		return err ?: SQSQ_DONE;

	/* Only one that was sent straight to the dlq lacks a receipt. */
	if (!sqsq_receipt_ensure(replay->dlq, message)) {
		target->pool.missed_class = SQSQ_RECEIPT_CLASS;
		return -ENOMEM;
	}
	group = group ?: sqsq_group_create(target, name, hash);
	if (!group)
		return -ENOMEM;
	move(replay, message, group, before ?: &group->messages);
	return SQSQ_DONE;
}
