// SPDX-License-Identifier: GPL-2.0
/* Random settings, with at most one fault, so that the error to expect is certain. */
#include <stdio.h>

#include "checker.h"

#define FIFO_SETTINGS (SQSQ_SET_DEDUP | SQSQ_SET_DEDUP_WINDOW | SQSQ_SET_DEDUP_SCOPE)

static uint64_t random_value(unsigned int which)
{
	switch (which) {
	case SQSQ_SET_VISIBILITY:
		return one_in(12) ? 0 : random_period(6);
	case SQSQ_SET_WAIT:
		return one_in(3) ? BRIEF_WAIT : 0;
	case SQSQ_SET_DELAY:
		return one_in(3) ? random_period(3) : 0;
	case SQSQ_SET_RETENTION:
		return one_in(3) ? one_of(SQSQ_FOREVER, SQSQ_RETENTION_MAX) : random_period(12);
	case SQSQ_SET_DEDUP:
		return one_of(SQSQ_DEDUP_ID, SQSQ_DEDUP_BODY, SQSQ_DEDUP_OFF);
	case SQSQ_SET_DEDUP_WINDOW:
		return random_period(6);
	case SQSQ_SET_DEDUP_SCOPE:
		return one_of(SQSQ_SCOPE_QUEUE, SQSQ_SCOPE_GROUP);
	case SQSQ_SET_MAX_RECEIVES:
		return one_of(0, 1, 1, 2, 2, 3, 5, SQSQ_MAX_RECEIVES_MAX);
	case SQSQ_SET_ON_POISON:
		return one_of(0, SQSQ_POISON_DEAD_LETTER, SQSQ_POISON_HOLD);
	case SQSQ_SET_MAX_MESSAGE:
		return one_of(100, 2000, MIB, MIB, SQSQ_MAX_MESSAGE_MAX);
	case SQSQ_SET_MAX_IN_FLIGHT:
		return one_in(3) ? 1 + below(profile.depth) : 120000;
	case SQSQ_SET_MAX_BYTES:
		return profile.small_queues ? 4 * KIB << below(6) : 200 * MIB;
	case SQSQ_SET_MODE:
		return below(01000) & 0666;
	case SQSQ_SET_RULES:
		return one_of(SQSQ_RULES_NATIVE, SQSQ_RULES_SQS);
	default:
		return 0;
	}
}

static void give(struct sqsq_settings *change, unsigned int which, uint64_t value)
{
	*setting(change, __builtin_ctz(which)) = value;
	if (!value || one_in(2))
		change->given |= which;
	trace("  setting %#lx to %ld", which, value);
}

static int add_fault(struct sqsq_settings *change, bool fifo)
{
	static const struct {
		unsigned int which;
		int error;
		uint64_t value;
	} faults[] = {
		{ SQSQ_SET_VISIBILITY, SQSQ_E_VISIBILITY, SQSQ_VISIBILITY_MAX + 1 },
		{ SQSQ_SET_DELAY, SQSQ_E_DELAY, SQSQ_RETENTION_MAX + 1 },
		{ SQSQ_SET_RETENTION, SQSQ_E_RETENTION, SQSQ_RETENTION_MAX + 1 },
		{ SQSQ_SET_DEDUP, SQSQ_E_DEDUP, SQSQ_DEDUP_OFF + 1 },
		{ SQSQ_SET_DEDUP_WINDOW, SQSQ_E_DEDUP_WINDOW, SQSQ_MSEC - 1 },
		{ SQSQ_SET_DEDUP_SCOPE, SQSQ_E_DEDUP_SCOPE, SQSQ_SCOPE_GROUP + 1 },
		{ SQSQ_SET_MAX_RECEIVES, SQSQ_E_MAX_RECEIVES, SQSQ_MAX_RECEIVES_MAX + 1 },
		{ SQSQ_SET_ON_POISON, SQSQ_E_ON_POISON, SQSQ_POISON_HOLD + 1 },
		{ SQSQ_SET_MAX_MESSAGE, SQSQ_E_MAX_MESSAGE, 0 },
		{ SQSQ_SET_MAX_IN_FLIGHT, SQSQ_E_MAX_IN_FLIGHT, 0 },
		{ SQSQ_SET_MAX_BYTES, SQSQ_E_MAX_BYTES, SQSQ_MAX_BYTES_MIN - 1 },
		{ SQSQ_SET_MODE, SQSQ_E_MODE, 0700 },
		{ SQSQ_SET_RULES, SQSQ_E_RULES, SQSQ_RULES_SQS + 1 },
	};
	unsigned int i = below(ARRAY_SIZE(faults));

	if (!fifo && faults[i].which & FIFO_SETTINGS) {
		give(change, faults[i].which, random_value(faults[i].which));
		return -SQSQ_E_FIFO_ONLY;
	}
	give(change, faults[i].which, faults[i].value);
	return -faults[i].error;
}

static int add_dlq_change(struct sqsq_settings *change, const char *name, bool is_new)
{
	int slot = one_in(8) ? -1 : (int)below(profile.queues);

	/* A new queue that names itself has two faults: it is also missing. */
	if (slot >= 0 && is_new && queue_name(slot) == name)
		slot = -1;
	trace("  setting the dlq to q%ld", slot);
	change->given |= SQSQ_SET_DLQ;
	if (slot < 0)
		return 0;
	snprintf(change->dlq, sizeof(change->dlq), "%s", queue_name(slot));
	return target_error(name, change->dlq);
}

int random_change(struct sqsq_settings *change, const char *name, const struct queue *queue)
{
	bool fifo = is_fifo_name(name);
	struct sqsq_settings merged = queue ? queue->settings : default_settings(fifo, false);

	for_each_setting(i)
		if ((fifo || !(1U << i & FIFO_SETTINGS)) && one_in(queue ? 6 : 2))
			give(change, 1U << i, random_value(1U << i));
	merge_settings(&merged, change);
	if (merged.delay_ns >= merged.retention_ns) {
		give(change, SQSQ_SET_DELAY, one_in(4) ? merged.delay_ns : 0);
		return change->delay_ns ? -SQSQ_E_DELAY : 0;
	}
	if (one_in(12))
		return add_fault(change, fifo);
	return !queue || one_in(queue->dlq ? 6 : 2) ? add_dlq_change(change, name, !queue) : 0;
}

static int count_losses(struct queue *queue, uint64_t retention)
{
	int count = 0;

	for_each_message(message, queue)
		count += has_expired(queue, message, retention);
	return count;
}

void step_set(struct client *client)
{
	struct queue *queue = client->queue;
	struct sqsq_settings change = {};
	int expected = random_change(&change, queue->name, queue), result;
	bool keep = !expected && one_in(3);

	if (change.rules && change.rules != queue->settings.rules &&
	    count_in_state(queue, ANY_GROUP, SQSQ_LEASED) &&
	    (!expected || (expected == -SQSQ_E_DELAY && change.delay_ns <= SQSQ_RETENTION_MAX)))
		expected = -SQSQ_E_RULES;
	if (keep && change.retention_ns)
		expected = count_losses(queue, change.retention_ns) ?: expected;
	result = (keep ? sqsq_set_keeping : sqsq_set)(client->descriptor, &change);
	trace("set q%ld, keeping messages %ld: %ld", queue->slot, keep, result);
	expect_equal(result, expected);
	if (!result)
		apply_settings(queue, &change, queue_named(change.dlq));
}
