// SPDX-License-Identifier: GPL-2.0
/* The defaults, and what a change of settings does to a queue. */
#include <string.h>

#include "model.h"

/* Far more than a round can queue. */
#define AMPLE_BYTES (64 << 20)

__u64 *setting(struct sqsq_settings *settings, int index)
{
	if (1U << index == SQSQ_SET_RULES)
		return &settings->rules;
	return (__u64 *)((char *)settings + offsetof(struct sqsq_settings, visibility_ns)) + index;
}

uint64_t given_in(struct sqsq_settings *change)
{
	uint64_t given = change->given | (*change->dlq ? SQSQ_SET_DLQ : 0);

	for_each_setting(i)
		if (*setting(change, i))
			given |= 1U << i;
	return given;
}

/* Leaves max_bytes zero where it depends on the machine. */
struct sqsq_settings default_settings(bool fifo, bool temporary)
{
	return (struct sqsq_settings){
		.visibility_ns = 30 * SQSQ_SEC,
		.retention_ns = SQSQ_FOREVER,
		.dedup = fifo ? SQSQ_DEDUP_ID : 0,
		.dedup_window_ns = fifo ? 5 * SQSQ_MINUTE : 0,
		.dedup_scope = fifo ? SQSQ_SCOPE_QUEUE : 0,
		.max_message = 1 << 20,
		.max_in_flight = 120000,
		.max_bytes = temporary ? 4 << 20 : 0,
		.mode = 0600,
		.rules = SQSQ_RULES_NATIVE,
		.durability = SQSQ_DURABILITY_LAZY,
	};
}

unsigned int max_receives(const struct queue *queue)
{
	return queue->settings.max_receives ?: queue->dlq ? 10 : 0;
}

struct sqsq_settings settings_in_force(const struct queue *queue)
{
	struct sqsq_settings settings = queue->settings;

	settings.max_receives = max_receives(queue);
	if (!settings.on_poison)
		settings.on_poison = queue->dlq ? SQSQ_POISON_DEAD_LETTER : SQSQ_POISON_HOLD;
	return settings;
}

void merge_settings(struct sqsq_settings *settings, struct sqsq_settings *change)
{
	uint64_t given = given_in(change);

	settings->given |= given;
	for_each_setting(i)
		if (given & 1U << i)
			*setting(settings, i) = *setting(change, i);
	if (given & SQSQ_SET_DLQ)
		memcpy(settings->dlq, change->dlq, sizeof(settings->dlq));
}

/* @dlq is the queue that @change names, if it names one. */
void apply_settings(struct queue *queue, struct sqsq_settings *change, struct queue *dlq)
{
	merge_settings(&queue->settings, change);
	queue->modified = now;
	if (given_in(change) & SQSQ_SET_DLQ)
		queue->dlq = dlq;
	if (queue->settings.max_bytes && queue->settings.max_bytes < AMPLE_BYTES)
		queue->was_small = true;
	for_each_message(message, queue) {
		if (message->follows_queue_delay) {
			message->until = message->sent + queue->settings.delay_ns;
			message->state = message->until > now ? SQSQ_DELAYED : SQSQ_READY;
		}
	}
}
