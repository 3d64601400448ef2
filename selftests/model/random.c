// SPDX-License-Identifier: GPL-2.0
/* Random choices. A seed gives the same ones with any C library. */
#include <stdio.h>
#include <string.h>

#include "checker.h"

#define NOISE_SIZE (2 * MIB)

static uint64_t state;
static uint64_t noise[NOISE_SIZE / sizeof(uint64_t)];

/* SplitMix64 */
static uint64_t random_word(void)
{
	uint64_t word = state += 0x9e3779b97f4a7c15;

	word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
	word = (word ^ word >> 27) * 0x94d049bb133111eb;
	return word ^ word >> 31;
}

/* The first call also makes the noise, which later rounds inherit. */
void seed_random(uint64_t seed)
{
	if (!*noise)
		for (size_t i = 0; i < ARRAY_SIZE(noise); i++)
			noise[i] = random_word();
	state = seed;
}

uint64_t below(uint64_t limit)
{
	return random_word() % limit;
}

bool one_in(unsigned int odds)
{
	return !below(odds);
}

/* They start in few places, so that equal bodies are common. */
struct bytes random_bytes(size_t len)
{
	return (struct bytes){ (const char *)noise + below(16) * 1001, len };
}

unsigned int random_batch(void)
{
	return one_in(3) ? 1 : 1 + below(profile.batch);
}

int random_group(const struct queue *queue)
{
	return queue->fifo + below(profile.groups);
}

const char *group_name(int group)
{
	static const int lengths[] = { 2, 7, 8, 9, 33, SQSQ_LABEL_MAX };
	static char names[GROUPS][SQSQ_LABEL_SIZE];
	char *name = names[group];

	/* Long names differ only at their end. */
	if (group && !*name)
		snprintf(name, SQSQ_LABEL_SIZE, "%0*d", lengths[group % ARRAY_SIZE(lengths)],
			 group);
	return name;
}

struct message *random_message(struct queue *queue)
{
	unsigned int to_skip = queue->depth ? below(queue->depth) : 0;

	for_each_message(message, queue)
		if (!to_skip--)
			return message;
	return NULL;
}

struct selection select_all(void)
{
	return (struct selection){ .group = ANY_GROUP };
}

struct selection random_selection(struct queue *queue)
{
	struct selection selection = select_all();
	/* One from another queue selects nothing. */
	struct queue *owner = one_in(8) && queues[0] ? queues[0] : queue;
	struct message *message = one_in(3) ? random_message(owner) : NULL;

	if (message)
		selection.selector.id = message->id;
	if (one_in(message ? 6 : 2))
		selection.group = random_group(queue) ?: ANY_GROUP;
	if (selection.group != ANY_GROUP)
		memcpy(selection.selector.group, group_name(selection.group), SQSQ_LABEL_SIZE);
	trace("  selecting group %ld, m%ld", selection.group, message ? message->number : -1);
	return selection;
}

bool is_selected(const struct selection *selection, const struct message *message)
{
	return (selection->group == ANY_GROUP || selection->group == message->group) &&
	       (!selection->selector.id.queue || same_id(selection->selector.id, message->id));
}
