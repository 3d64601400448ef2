// SPDX-License-Identifier: GPL-2.0
/* Peeks, whose pages other steps come between, and what all walks have in common. */
#include "checker.h"

static _Alignas(8) char buffer[RECORDS_ROOM];

void start_walk(const struct client *client)
{
	for_each_message(message, client->queue)
		message->seen_by &= ~(1U << client->slot);
}

struct message *visit(const struct client *client, const struct selection *selection,
		      struct sqsq_id id)
{
	struct message *message = find_message(client->queue, id);

	focus_on(client->queue, message);
	expect(message);
	expect(is_selected(selection, message));
	expect(!(message->seen_by & 1U << client->slot));
	message->seen_by |= 1U << client->slot;
	return message;
}

void check_walk_is_complete(const struct client *client, const struct selection *selection,
			    uint64_t began)
{
	for_each_message(message, client->queue) {
		focus_on(client->queue, message);
		if (is_selected(selection, message) && message->renewed < began)
			expect(message->seen_by & 1U << client->slot);
	}
	focus_on(client->queue, NULL);
}

static int peek_page(const struct client *client, const struct selection *selection,
		     unsigned int flags, unsigned int max, size_t offset)
{
	struct sqsq_peek_args args = {
		.call = CALL(args, flags),
		.select = selection->selector,
		.buffer = { .address = (uintptr_t)buffer + offset, .len = sizeof(buffer) - offset },
		.max = max,
	};
	int count = call(client, SQSQ_IOC_PEEK, &args.call);

	expect(count >= 0 && count <= (int)max);
	return count;
}

const struct sqsq_record *peek_at_all(struct queue *queue, int *count)
{
	const struct sqsq_record *end = (const struct sqsq_record *)buffer;
	struct selection all = select_all();
	int page;

	*count = 0;
	while ((page = peek_page(queue->observer, &all, *count ? SQSQ_CONTINUE : 0, SQSQ_BATCH_MAX,
				 (const char *)end - buffer)))
		for (*count += page; page--;)
			end = next_record(end);
	return (const struct sqsq_record *)buffer;
}

struct message *selected_head(struct queue *queue, const struct selection *selection)
{
	struct message *head = head_of(queue, selection->group);

	/* A tenant's order is the module's choice. */
	if (head && !queue->fifo && peek_page(queue->observer, selection, 0, 1, 0))
		head = find_message(queue, ((const struct sqsq_record *)buffer)->id);
	return head;
}

static const struct message *next_in_walk(const struct message *message, uint64_t began)
{
	do
		message = next_in_group(message);
	while (message && message->renewed > began);
	return message;
}

static void check_records(const struct client *client, const struct selection *selection,
			  uint64_t began, int count)
{
	const struct sqsq_record *record = (const struct sqsq_record *)buffer;
	const struct message *previous = NULL;

	for (; count--; record = next_record(record)) {
		struct message *message = visit(client, selection, record->id);

		expect(message->renewed < began);
		expect(is_zero(&record->handle, sizeof(record->handle)));
		if (previous && selection->group == ANY_GROUP)
			expect(previous->entered <= message->entered);
		else if (previous && client->queue->fifo)
			expect(message == next_in_walk(previous, began));
		check_record(client->queue, message, record);
		previous = message;
	}
}

void check_contents(struct queue *queue)
{
	struct selection all = select_all();
	int count;

	start_walk(queue->observer);
	peek_at_all(queue, &count);
	check_records(queue->observer, &all, stamp(), count);
	check_walk_is_complete(queue->observer, &all, stamp());
}

static struct message *first_unnumbered(struct queue *queue)
{
	for_each_message(message, queue)
		if (!message->sequence)
			return message;
	return NULL;
}

void learn_arrivals(struct queue *queue)
{
	const struct sqsq_record *record;
	uint64_t known = queue->last_sequence;
	int count;

	if (!first_unnumbered(queue))
		return;
	focus_on(queue, NULL);
	for (record = peek_at_all(queue, &count); count--; record = next_record(record)) {
		struct message *message;

		if (record->sequence <= known)
			continue;
		/* Those that were sent anew have new ids, and came in order. */
		message = find_message(queue, record->id) ?: first_unnumbered(queue);
		expect(message && !message->sequence);
		if (!message->id.queue)
			message->id = (struct sqsq_id){ queue->id, record->sequence };
		expect(same_id(record->id, message->id));
		message->sequence = record->sequence;
		if (record->sequence > queue->last_sequence)
			queue->last_sequence = record->sequence;
	}
	expect(!first_unnumbered(queue));
}

void step_peek(struct client *client)
{
	unsigned int flags = client->peek_began && !one_in(4) ? SQSQ_CONTINUE : 0;
	bool to_the_end = one_in(3), may_stray;
	int count;

	if (!flags) {
		client->peeking = random_selection(client->queue);
		client->peek_began = stamp();
	}
	/* A tenant's order may have changed since the last page. */
	may_stray = flags && !client->queue->fifo && client->peeking.group != ANY_GROUP;
	if (!flags || may_stray)
		start_walk(client);
	do {
		count = peek_page(client, &client->peeking, flags, random_batch(), 0);
		trace("peek c%ld q%ld, flags %#lx: %ld", client->slot, client->queue->slot, flags,
		      count);
		check_records(client, &client->peeking, client->peek_began, count);
		flags = SQSQ_CONTINUE;
	} while (count && to_the_end);
	if (count)
		return;
	if (!may_stray)
		check_walk_is_complete(client, &client->peeking, client->peek_began);
	client->peek_began = 0;
}
