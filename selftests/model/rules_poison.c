// SPDX-License-Identifier: GPL-2.0
/* What becomes of a message that keeps failing: holds, dead letters and redrive. */
#include "model.h"

/* For flags that were true of another place or time. */
static void leave_open(struct message *message, unsigned int flags)
{
	message->open_flags |= message->flags & flags;
	message->flags &= ~flags;
}

bool has_dlq(const struct queue *queue)
{
	return queue->dlq && !queue->dlq->destroyed;
}

void dead_letter(struct queue *queue, struct message *message)
{
	uint64_t retained_from = message->retained_from;
	struct queue *dlq = queue->dlq;

	lose(queue, message);
	message->source = queue;
	message->source_sequence = message->sequence;
	message->sequence = 0;
	message->after_gap_at_source = (message->flags | message->open_flags) & SQSQ_MSG_AFTER_GAP;
	message->flags = (message->flags & ~SQSQ_MSG_AFTER_GAP) | SQSQ_MSG_DEAD_LETTER;
	message->open_flags &= ~SQSQ_MSG_AFTER_GAP;
	append(dlq, message);
	/* Of several that one call moves, any may be first. */
	message->earliest_place = 0;
	if (!dlq->fifo && dlq->settings.rules == SQSQ_RULES_SQS &&
	    !(message->flags & SQSQ_MSG_SKIPPED))
		message->retained_from = retained_from;
	queue->counters.dead_lettered++;
	dlq->counters.dead_letters_in++;
}

void apply_poison_policy(struct queue *queue, struct message *message)
{
	if (has_dlq(queue) && queue->settings.on_poison != SQSQ_POISON_HOLD)
		dead_letter(queue, message);
	else
		message->state = SQSQ_HELD;
}

void reject_message(struct queue *queue, struct message *message)
{
	if (queue->fifo)
		recall_later_leases(queue, message);
	queue->counters.rejected++;
	set_reason(message, SQSQ_MSG_REJECTED);
	apply_poison_policy(queue, message);
}

void retry_message(struct queue *queue, struct message *message)
{
	queue->counters.retried++;
	message->recalled = false;
	message->first_received = 0;
	message->state = SQSQ_READY;
	message->receive_count = 0;
	message->deliveries = 0;
	restart_retention(queue, message);
	if (queue->fifo)
		return;
	message->entered = now;
	message->retained_from = now;
	message->renewed = stamp();
	message->earliest_place = 0;
	message->latest_place = message->renewed;
}

/* A purge makes the source forget, and unknown counts as overtaken. */
bool is_overtaken_at_source(const struct message *message)
{
	const struct queue *source = message->source;

	return message->source_sequence < source->groups[message->group].last_deleted ||
	       message->source_sequence <= source->purged_sequence;
}

bool has_later_lease_at_source(const struct message *message)
{
	for_each_message(other, message->source)
		if (other->group == message->group && other->state == SQSQ_LEASED &&
		    other->sequence > message->source_sequence)
			return message->source->fifo;
	return false;
}

/* In sequence among the waiting messages, but behind all that are leased. */
static struct message *place_for_replay(struct queue *queue, const struct message *replayed)
{
	struct message *before = NULL;

	for_each_message(message, queue) {
		if (message->group != replayed->group)
			continue;
		if (message->state == SQSQ_LEASED)
			before = NULL;
		else if (!before && message->sequence > replayed->sequence)
			before = message;
	}
	return before;
}

static void fill_gap(struct queue *queue, struct message *replayed)
{
	struct group *group = &queue->groups[replayed->group];

	group->lost -= replayed->sequence > queue->purged_sequence;
	/* A gap at the tail may now be ahead of the replayed message, or still behind it. */
	group->gap_is_open = may_have_gap(queue, replayed->group) &&
			     (group->gap || group->gap_is_open);
	group->gap = false;
	if (group->gap_is_open || replayed->after_gap_at_source)
		replayed->open_flags |= SQSQ_MSG_AFTER_GAP;
	replayed->after_gap_at_source = false;
	if (group->lost && !queue->was_small)
		return;
	for_each_message(message, queue)
		if (message->group == replayed->group)
			leave_open(message, SQSQ_MSG_AFTER_GAP);
}

static void take_for_replay(struct queue *dlq, struct message *message, struct queue *target)
{
	leave(dlq, message);
	dlq->counters.redriven_out++;
	target->counters.redriven_in++;
	message->receive_count = 0;
	message->first_received = 0;
	leave_open(message, SQSQ_MSG_OVERTAKEN);
	message->open_flags &= SQSQ_MSG_OVERTAKEN;
	message->flags = SQSQ_MSG_REPLAYED;
	message->source = NULL;
}

void return_to_source(struct queue *dlq, struct message *message)
{
	bool overtaken = is_overtaken_at_source(message);
	struct queue *source = message->source;

	take_for_replay(dlq, message, source);
	message->sequence = message->source_sequence;
	if (source != message->home) {
		message->source = message->home;
		message->source_sequence = message->id.sequence;
		message->flags |= SQSQ_MSG_DEAD_LETTER;
	}
	enter(source, message, source->fifo ? place_for_replay(source, message) : NULL);
	message->earliest_place = 0;
	if (!source->fifo)
		return;
	if (overtaken)
		mark(message, SQSQ_MSG_OVERTAKEN);
	else if (source->was_small)
		message->open_flags |= SQSQ_MSG_OVERTAKEN;
	fill_gap(source, message);
}

void resend(struct queue *dlq, struct message *message, struct queue *target)
{
	take_for_replay(dlq, message, target);
	message->id = (struct sqsq_id){};
	message->sequence = 0;
	message->open_flags = 0;
	message->home = target;
	message->sent = now;
	append(target, message);
}
