// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "common/queue.h"
#include "settings.h"

#define CHOICE(choices, ...) (&(const struct value_type){ \
	.placeholder = (choices), .expected = (choices), \
	.words = (const struct named_number[]){ __VA_ARGS__, {} } })

#define SETTING(option, member, given_bit, value_type, text) { \
	.name = (option), .type = (value_type), .help = (text), .field = #member, \
	.offset = offsetof(struct sqsq_settings, member), .bit = (given_bit) }

/* A name stands for its length, so none is the empty name. */
static const struct value_type dlq_type = {
	.placeholder = "NAME|none",
	.expected = "the name of a queue, or none",
	.words = (const struct named_number[]){ { "none", 0 }, {} },
	.parse = parse_queue_name,
};

const struct option_spec set_options[OPTIONS_MAX] = {
	[SET_FORCE] = { .name = "force", .help = "go ahead even if that removes messages" },
	SETTING("visibility", visibility_ns, SQSQ_SET_VISIBILITY, &duration_type,
		"length of a lease, up to 12h (30s)"),
	SETTING("wait", wait_ns, SQSQ_SET_WAIT, &endless_duration_type,
		"how long a receive waits for a message (0)"),
	SETTING("delay", delay_ns, SQSQ_SET_DELAY, &duration_type,
		"before a new message can be received (0)"),
	SETTING("retention", retention_ns, SQSQ_SET_RETENTION, &endless_duration_type,
		"how long a message is kept, 1ms to 14d (forever)"),
	SETTING("dedup", dedup, SQSQ_SET_DEDUP,
		CHOICE("id|body|off", { "id", SQSQ_DEDUP_ID }, { "body", SQSQ_DEDUP_BODY },
		       { "off", SQSQ_DEDUP_OFF }),
		"FIFO: what makes a send a duplicate (id)"),
	SETTING("dedup-window", dedup_window_ns, SQSQ_SET_DEDUP_WINDOW, &duration_type,
		"FIFO: how long an id is known, 1ms to 24h (5m)"),
	SETTING("dedup-scope", dedup_scope, SQSQ_SET_DEDUP_SCOPE,
		CHOICE("queue|group", { "queue", SQSQ_SCOPE_QUEUE }, { "group", SQSQ_SCOPE_GROUP }),
		"FIFO: where an id must be unique (queue)"),
	SETTING("dlq", dlq, SQSQ_SET_DLQ, &dlq_type,
		"the dead-letter queue, of the same kind (none)"),
	SETTING("max-receives", max_receives, SQSQ_SET_MAX_RECEIVES, &optional_count_type,
		"deliveries before on-poison (none; 10 with a dlq)"),
	SETTING("on-poison", on_poison, SQSQ_SET_ON_POISON,
		CHOICE("dead-letter|hold|default", { "dead-letter", SQSQ_POISON_DEAD_LETTER },
		       { "hold", SQSQ_POISON_HOLD }, { "default", 0 }),
		"what then (dead-letter with a dlq, else hold)"),
	SETTING("max-message", max_message, SQSQ_SET_MAX_MESSAGE, &size_type,
		"body plus attributes, up to 16MiB (1MiB)"),
	SETTING("max-in-flight", max_in_flight, SQSQ_SET_MAX_IN_FLIGHT, &count_type,
		"leases at a time (120000)"),
	SETTING("max-bytes", max_bytes, SQSQ_SET_MAX_BYTES, &size_type,
		"all the memory that the queue holds (1/16 of RAM)"),
	SETTING("mode", mode, SQSQ_SET_MODE, &mode_type,
		"read is receive, write is send (0600)"),
	SETTING("gid", gid, SQSQ_SET_GID, &gid_type,
		"the group of users that the mode speaks of (yours)"),
	SETTING("rules", rules, SQSQ_SET_RULES,
		CHOICE("native|sqs", { "native", SQSQ_RULES_NATIVE }, { "sqs", SQSQ_RULES_SQS }),
		"sqs: as there, even where that is unsafe (native)"),
	SETTING("durability", durability, SQSQ_SET_DURABILITY,
		CHOICE("memory|lazy|sync", { "memory", SQSQ_DURABILITY_MEMORY },
		       { "lazy", SQSQ_DURABILITY_LAZY }, { "sync", SQSQ_DURABILITY_SYNC }),
		"a crash takes all, a second, or no send (lazy)"),
	SETTING("chaos", chaos, SQSQ_SET_CHAOS, &chaos_type,
		"for tests: duplicate, reorder, redeliver, empty; seed (none)"),
};

void put_setting(struct sqsq_settings *settings, const struct option_spec *setting,
		 const char *text, uint64_t number)
{
	char *field = (char *)settings + setting->offset;

	settings->given |= setting->bit;
	if (setting->type == &dlq_type)
		memcpy(field, text, number);
	else
		memcpy(field, &number, sizeof(number));
}

struct sqsq_settings given_settings(const struct invocation *call)
{
	struct sqsq_settings settings = {};

	for (size_t i = 0; call->command->options[i].name; i++) {
		const struct option_spec *setting = &call->command->options[i];
		const struct option_value *value = &call->options[i];

		if (value->given && setting->bit)
			put_setting(&settings, setting, value->text, value->number);
	}
	return settings;
}

struct sqsq_settings pick_settings(const struct sqsq_settings *settings, uint64_t bits)
{
	struct sqsq_settings picked = { .given = bits };

	for (const struct option_spec *setting = setting_options; setting->name; setting++)
		if (setting->bit & bits)
			memcpy((char *)&picked + setting->offset,
			       (const char *)settings + setting->offset,
			       setting->type == &dlq_type ? sizeof(picked.dlq) : sizeof(uint64_t));
	return picked;
}

struct cell setting_cell(const struct option_spec *setting, const struct sqsq_settings *settings)
{
	const uint64_t fifo_only = SQSQ_SET_DEDUP | SQSQ_SET_DEDUP_WINDOW | SQSQ_SET_DEDUP_SCOPE;
	const char *field = (const char *)settings + setting->offset;
	char text[VALUE_TEXT_SIZE];
	uint64_t number;

	if (setting->type == &dlq_type)
		return *field ? word_cell(setting->field, field) : null_cell(setting->field);
	memcpy(&number, field, sizeof(number));
	if (!number && (setting->bit & fifo_only || word_for(setting->type, 0)))
		return null_cell(setting->field);
	if (setting->type == &mode_type || setting->type == &chaos_type ||
	    word_for(setting->type, number))
		return word_cell(setting->field, format_value(setting->type, number, text));
	return number_cell(setting->field, number);
}
