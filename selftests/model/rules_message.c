// SPDX-License-Identifier: GPL-2.0
/* How messages come into a queue and leave it. */
#include "model.h"

uint64_t stamp(void)
{
	static uint64_t last;

	return ++last;
}

size_t payload(const struct message *message)
{
	return message->attributes.len + message->body.len;
}

struct message *find_message(struct queue *queue, struct sqsq_id id)
{
	for_each_message(message, queue)
		if (message->id.sequence == id.sequence && message->id.queue == id.queue)
			return message;
	return NULL;
}

static struct message *first_of_group(struct message *from, int group)
{
	while (from && from->group != group)
		from = TAILQ_NEXT(from, link);
	return from;
}

struct message *head_of(struct queue *queue, int group)
{
	return first_of_group(TAILQ_FIRST(&queue->messages), group);
}

struct message *next_in_group(const struct message *message)
{
	return first_of_group(TAILQ_NEXT(message, link), message->group);
}

unsigned int count_in_state(struct queue *queue, int group, enum sqsq_state state)
{
	unsigned int count = 0;

	for_each_message(message, queue)
		count += message->state == state && (group == ANY_GROUP || message->group == group);
	return count;
}

void mark(struct message *message, unsigned int flag)
{
	message->flags |= flag;
	message->open_flags &= ~flag;
}

/* Not once all that the group lost is back, unless the queue has lost count. */
bool may_have_gap(const struct queue *queue, int group)
{
	return queue->groups[group].lost || (queue->fifo && queue->was_small);
}

unsigned int open_flags(const struct message *message)
{
	if (!may_have_gap(message->queue, message->group))
		return message->open_flags & ~SQSQ_MSG_AFTER_GAP;
	return message->open_flags;
}

/* Puts @message ahead of @before, or at the tail. */
void enter(struct queue *queue, struct message *message, struct message *before)
{
	if (before)
		TAILQ_INSERT_BEFORE(before, message, link);
	else
		TAILQ_INSERT_TAIL(&queue->messages, message, link);
	queue->depth++;
	message->queue = queue;
	message->state = SQSQ_READY;
	message->deliveries = 0;
	message->follows_queue_delay = false;
	message->entered = now;
	message->retained_from = now;
	message->spared_until = 0;
	message->recalled = false;
	message->renewed = stamp();
	message->earliest_place = message->renewed;
	message->latest_place = message->renewed;
}

void append(struct queue *queue, struct message *message)
{
	struct group *group = &queue->groups[message->group];

	enter(queue, message, NULL);
	if (group->gap && !queue->was_small)
		mark(message, SQSQ_MSG_AFTER_GAP);
	else if (group->gap || group->gap_is_open)
		message->open_flags |= SQSQ_MSG_AFTER_GAP;
	group->gap = false;
	group->gap_is_open = false;
}

void leave(struct queue *queue, struct message *message)
{
	TAILQ_REMOVE(&queue->messages, message, link);
	queue->depth--;
	queue->may_have_higher |= !message->sequence;
	message->queue = NULL;
	if (message->state == SQSQ_HELD)
		restart_retention(queue, message);
}

/* For a message that leaves without having been deleted. */
void lose(struct queue *queue, struct message *message)
{
	struct group *group = &queue->groups[message->group];
	struct message *next = next_in_group(message);

	leave(queue, message);
	if (!queue->fifo)
		return;
	group->lost++;
	if (next) {
		mark(next, SQSQ_MSG_AFTER_GAP);
	} else {
		group->gap = true;
		group->gap_is_open = false;
	}
}

void delete_message(struct queue *queue, struct message *deleted)
{
	struct group *group = &queue->groups[deleted->group];

	leave(queue, deleted);
	queue->counters.deleted++;
	if (!queue->fifo)
		return;
	if (deleted->sequence > group->last_deleted)
		group->last_deleted = deleted->sequence;
	for_each_message(message, queue)
		if (message->group == deleted->group && message->sequence < deleted->sequence)
			mark(message, SQSQ_MSG_OVERTAKEN);
}

/* Retention spares a FIFO group until its last hold ends, and then starts again. */
void restart_retention(struct queue *queue, struct message *unheld)
{
	if (!queue->fifo || count_in_state(queue, unheld->group, SQSQ_HELD))
		return;
	reprieve(queue, unheld->group);
}

void reprieve(struct queue *queue, int group)
{
	for_each_message(message, queue)
		if (message->group == group)
			message->spared_until = now;
}

void purge(struct queue *queue)
{
	queue->counters.purged += queue->depth;
	for_each_message(message, queue)
		leave(queue, message);
	TAILQ_INIT(&queue->dedup_entries);
	for (struct group *group = queue->groups; group < queue->groups + GROUPS; group++)
		*group = (struct group){ .paused = group->paused };
	queue->purged_sequence = queue->last_sequence;
}
