// SPDX-License-Identifier: GPL-2.0
/*
 * Posts, which go through the library since that has to know what a send would refuse. To
 * the model a post is a send. The module may still have it in a ring when the next step comes.
 */
#include "checker.h"

static bool is_a_dlq(const struct queue *queue)
{
	for (int slot = 0; slot < QUEUES; slot++)
		if (queues[slot] && queues[slot]->dlq == queue)
			return true;
	return false;
}

static void settle(struct queue *queue)
{
	stat_of(queue->observer->descriptor);
	queue->poster = NULL;
}

/* A dead letter's arrival is no call on its dlq, so it need not wait for earlier posts. */
void settle_posts(const struct client *client, bool may_change_a_dlq)
{
	for (int slot = 0; slot < QUEUES; slot++) {
		struct queue *queue = queues[slot];

		if (queue && queue->poster &&
		    (is_a_dlq(queue) || (may_change_a_dlq && queue != client->queue)))
			settle(queue);
	}
}

static int post(const struct client *client, const struct entry *entry)
{
	const struct message *message = entry->message;
	struct sqsq_outgoing outgoing = {
		.body = message->body.start,
		.body_len = message->body.len,
		.group = message->group ? group_name(message->group) : NULL,
		.dedup_id = *message->dedup_id ? message->dedup_id : NULL,
		.attributes = (const struct sqsq_attribute *)message->attributes.start,
		.attribute_count = message->attributes.len,
		.flags = (entry->header.flags & SQSQ_DELAY_GIVEN) |
			 (message->attributes.len ? SQSQ_ENCODED_ATTRIBUTES : 0),
		.delay_ns = entry->header.delay_ns,
	};

	return sqsq_post(client->descriptor, &outgoing, 0);
}

/* A post tells neither its id nor of a duplicate. Later steps show whether this was right. */
static struct sqsq_send_result presume_result(struct queue *queue, struct message *message)
{
	const struct dedup_entry *original = find_original(queue, message);
	struct sqsq_id id = { queue->id, queue->last_sequence + 1 };

	if (original)
		id = original->id;
	return (struct sqsq_send_result){
		.id = id, .sequence = id.sequence, .status = original ? SQSQ_DUPLICATE : SQSQ_DONE,
	};
}

void step_post(struct client *client)
{
	struct queue *queue = client->queue;

	/* Only a send could tell which number comes next. */
	if (queue->may_have_higher) {
		step_send(client);
		return;
	}
	/* Two rings of a standard queue have no order between them. */
	if (!queue->fifo && queue->poster && queue->poster != client)
		settle(queue);
	queue->poster = client;
	queue->posted = now;
	/* It takes two to open a ring. */
	for (unsigned int left = (queue->depth < profile.depth ? 2 : 0) + random_batch(); left--;) {
		struct entry entry = random_entry(queue);
		struct sqsq_send_result result = { .status = post(client, &entry) };

		trace("post c%ld q%ld m%ld, group %ld, %ld bytes: %ld", client->slot, queue->slot,
		      entry.message->number, entry.message->group, payload(entry.message),
		      result.status);
		if (!result.status)
			result = presume_result(queue, entry.message);
		check_entry(queue, &entry, &result);
	}
}
