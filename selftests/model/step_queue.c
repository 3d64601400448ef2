// SPDX-License-Identifier: GPL-2.0
/* Steps that make, find and end queues and descriptors. */
#include <string.h>

#include "checker.h"

#define RIGHTS (SQSQ_READ | SQSQ_WRITE | SQSQ_MANAGE)

struct queue *queues[QUEUES];
struct client clients[CLIENTS];

const char *queue_name(unsigned int slot)
{
	static const char *const names[QUEUES][2] = {
		{ PREFIX "-q0", PREFIX "-q0.fifo" }, { PREFIX "-q1", PREFIX "-q1.fifo" },
		{ PREFIX "-q2", PREFIX "-q2.fifo" }, { PREFIX "-q3", PREFIX "-q3.fifo" },
	};

	return names[slot][slot < profile.fifo_queues];
}

struct queue *queue_named(const char *name)
{
	for (int slot = 0; slot < QUEUES; slot++)
		if (queues[slot] && strcmp(queues[slot]->name, name) == 0)
			return queues[slot];
	return NULL;
}

bool is_fifo_name(const char *name)
{
	return strchr(name, '.');
}

int target_error(const char *from, const char *name)
{
	if (strcmp(from, name) == 0)
		return -SQSQ_E_TARGET_SELF;
	if (!queue_named(name))
		return -SQSQ_E_TARGET_MISSING;
	return is_fifo_name(from) == is_fifo_name(name) ? 0 : -SQSQ_E_TARGET_KIND;
}

void check_queue_info(const struct queue *queue, const struct sqsq_queue_info *info)
{
	expect(strcmp(info->name, queue->name) == 0);
	expect_equal(info->id, queue->id);
	expect_equal(info->flags, (queue->fifo ? SQSQ_QUEUE_FIFO : 0) |
				  (queue->creator ? SQSQ_QUEUE_TEMPORARY : 0) |
				  (queue->paused ? SQSQ_QUEUE_PAUSED : 0) |
				  (queue->dlq && !has_dlq(queue) ? SQSQ_QUEUE_DLQ_GONE : 0));
	expect_equal(info->mode, queue->settings.mode);
}

static void add_queue(int slot, const struct client *client, struct sqsq_settings *change)
{
	struct queue *queue = zeroed(1, sizeof(*queue));
	struct sqsq_stat stat = stat_of(client->descriptor);

	queue->slot = slot;
	queue->name = queue_name(slot);
	queue->id = stat.info.id;
	queue->fifo = is_fifo_name(queue->name);
	queue->creator = client->flags & SQSQ_TEMPORARY ? client : NULL;
	queue->created = now;
	queue->settings = default_settings(queue->fifo, queue->creator);
	TAILQ_INIT(&queue->messages);
	TAILQ_INIT(&queue->dedup_entries);
	apply_settings(queue, change, queue_named(change->dlq));
	if (!queue->settings.max_bytes)
		queue->settings.max_bytes = stat.settings.max_bytes;

	queue->observer = zeroed(1, sizeof(*queue->observer));
	*queue->observer = (struct client){
		.slot = CLIENTS,
		.descriptor = open_with(queue->name, 0, NULL),
		.queue = queue,
	};
	if (profile.epoll)
		watch_for_edges(queue);
	queues[slot] = queue;
}

static void remove_queue(struct queue *queue)
{
	purge(queue);
	queue->destroyed = true;
	queues[queue->slot] = NULL;
	sqsq_close(queue->observer->descriptor);
}

/* Asks for one setting, as it is or otherwise. Returns what a create then gives. */
static int pick_setting_to_match(const struct queue *queue, struct sqsq_settings *wanted)
{
	bool differs = one_in(4);

	wanted->max_in_flight = queue->settings.max_in_flight + differs;
	return differs ? -SQSQ_E_DIFFERENT : 0;
}

void step_bind(struct client *client)
{
	unsigned int slot = below(profile.queues), flags = 0;
	const char *name = queue_name(slot);
	struct sqsq_settings settings = {};
	int expected, result;

	flags |= one_in(10) ? below(RIGHTS + 1) : 0;
	flags |= one_in(2) ? SQSQ_RELEASE_ON_CLOSE : 0;
	flags |= one_in(2) ? SQSQ_NO_SPIN : 0;
	flags |= one_in(4) ? 0 : SQSQ_CREATE;
	if (flags & SQSQ_CREATE && one_in(8))
		flags |= one_of(SQSQ_EXCLUSIVE, SQSQ_TEMPORARY);

	if (!(flags & SQSQ_CREATE))
		expected = queues[slot] ? 0 : -SQSQ_E_NO_QUEUE;
	else if (!queues[slot])
		expected = random_change(&settings, name, NULL);
	else if (flags & (SQSQ_EXCLUSIVE | SQSQ_TEMPORARY))
		expected = -SQSQ_E_EXISTS;
	else
		expected = pick_setting_to_match(queues[slot], &settings);

	result = sqsq_open(&client->descriptor, name, flags, &settings);
	trace("bind c%ld q%ld, flags %#lx: %ld", client->slot, slot, flags, result);
	expect_equal(result, expected);
	if (result)
		return;
	client->flags = flags & RIGHTS ? flags : flags | RIGHTS;
	if (!queues[slot])
		add_queue(slot, client, &settings);
	client->queue = queues[slot];
}

void step_close(struct client *client)
{
	struct queue *queue = client->queue;

	trace("close c%ld q%ld", client->slot, queue->slot);
	sqsq_close(client->descriptor);
	for_each_message(message, queue) {
		if (message->state != SQSQ_LEASED || message->holder != client)
			continue;
		message->holder = NULL;
		if (client->flags & SQSQ_RELEASE_ON_CLOSE)
			end_lease(queue, message, SQSQ_MSG_HOLDER_CLOSED);
	}
	if (queue->creator == client && !queue->destroyed)
		remove_queue(queue);
	*client = (struct client){ .slot = client->slot };
}

void step_purge(struct client *client)
{
	trace("purge q%ld", client->queue->slot);
	expect_equal(sqsq_purge(client->descriptor), 0);
	purge(client->queue);
}

void step_destroy(struct client *client)
{
	trace("destroy q%ld", client->queue->slot);
	expect_equal(sqsq_destroy(client->descriptor), 0);
	remove_queue(client->queue);
}

/* The slots are in the order of their names. */
void step_list(struct client *client)
{
	struct sqsq_queue_info infos[QUEUES];
	int after = client->queue->slot - one_in(2), listed = 0;
	int count = sqsq_list(after < 0 ? PREFIX : queue_name(after), infos, QUEUES);

	trace("list after q%ld: %ld", after, count);
	for (int slot = after + 1; slot < QUEUES; slot++) {
		if (queues[slot]) {
			expect(listed < count);
			check_queue_info(queues[slot], &infos[listed++]);
		}
	}
	expect(listed == count || strncmp(infos[listed].name, PREFIX, strlen(PREFIX)) != 0);
}
