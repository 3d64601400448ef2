// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "queue.h"
#include "report.h"

#define LIST_PAGE 128

/* These two only see to it that the text fits the ABI's field. The module judges the rest. */
static bool parse_group(const struct value_type *type, const char *text, uint64_t *length)
{
	(void)type;
	*length = strlen(text);
	return *length > 0 && *length < SQSQ_LABEL_SIZE;
}

bool parse_queue_name(const struct value_type *type, const char *text, uint64_t *length)
{
	return parse_group(type, text, length) && *length < SQSQ_NAME_SIZE;
}

static bool parse_id(const struct value_type *type, const char *text, uint64_t *sequence)
{
	struct sqsq_id id = {};
	int err = sqsq_parse_id(&id, text);

	(void)type;
	*sequence = id.sequence;
	return !err;
}

const struct value_type group_type = {
	.placeholder = "G",
	.expected = "a group of 1 to 128 characters",
	.parse = parse_group,
};

const struct value_type id_type = {
	.placeholder = "ID",
	.expected = "the id of a message, as 'sqsq peek' shows it",
	.parse = parse_id,
};

const struct value_type queue_name_type = {
	.placeholder = "NAME",
	.expected = "the name of a queue",
	.parse = parse_queue_name,
};

const struct named_number queue_flags[] = {
	{ "temporary", SQSQ_QUEUE_TEMPORARY }, { "paused", SQSQ_QUEUE_PAUSED },
	{ "dlq-gone", SQSQ_QUEUE_DLQ_GONE }, { "published", SQSQ_QUEUE_PUBLISHED },
	{ "stopped", SQSQ_QUEUE_STOPPED }, { "chaos", SQSQ_QUEUE_CHAOS }, {}
};

const char *kind_name(const struct sqsq_queue_info *info)
{
	return info->flags & SQSQ_QUEUE_FIFO ? "fifo" : "standard";
}

const char *state_name(enum sqsq_state state)
{
	static const char *const names[] = {
		[SQSQ_READY] = "ready", [SQSQ_LEASED] = "leased",
		[SQSQ_DELAYED] = "delayed", [SQSQ_HELD] = "held",
	};

	return state < ARRAY_SIZE(names) ? names[state] : "unknown";
}

bool report_if_stopped(const char *name)
{
	struct sqsq_stat stat;

	if (stat_by_name(name, 0, &stat) != -SQSQ_E_STOPPED)
		return false;
	report("%s: %s; waiting for it to come back", name, sqsq_strerror(SQSQ_E_STOPPED));
	return true;
}

struct queue open_named_queue(const char *name, unsigned int flags)
{
	struct queue queue = { .name = name };

	if (flags & SQSQ_REBIND)
		report_if_stopped(queue.name);
	check(sqsq_open(&queue.handle, queue.name, flags, NULL), queue.name);
	return queue;
}

struct queue open_queue(const struct invocation *call, unsigned int flags)
{
	return open_named_queue(call->operands[0], flags);
}

struct sqsq_stat stat_queue(const struct queue *queue)
{
	struct sqsq_stat stat;

	check(sqsq_get_stat(queue->handle, &stat), queue->name);
	return stat;
}

int stat_by_name(const char *name, unsigned int rights, struct sqsq_stat *stat)
{
	struct sqsq *handle;
	int error = sqsq_open(&handle, name, rights, NULL) ?: sqsq_get_stat(handle, stat);

	sqsq_close(handle);
	return error;
}

bool try_stat(const char *name, struct sqsq_stat *stat)
{
	return stat_by_name(name, 0, stat) == 0;
}

/* Under SQS's rules a standard dead letter keeps its age, so it may have little time left. */
void warn_of_short_dlq_retention(const struct queue *queue)
{
	struct sqsq_stat source = stat_queue(queue), dlq;
	char dlq_time[VALUE_TEXT_SIZE], source_time[VALUE_TEXT_SIZE];
	uint64_t retention_ns = source.settings.retention_ns;

	if (source.info.flags & (SQSQ_QUEUE_FIFO | SQSQ_QUEUE_DLQ_GONE) ||
	    !*source.settings.dlq || !try_stat(source.settings.dlq, &dlq))
		return;
	if (dlq.settings.rules != SQSQ_RULES_SQS || dlq.settings.retention_ns > retention_ns ||
	    dlq.settings.retention_ns == SQSQ_FOREVER)
		return;
	report("warning: the retention of %s (%s) is no longer than that of %s (%s), and under "
	       "its rules a dead letter keeps its age, so it may expire on arrival; "
	       "use 'sqsq set %s --retention %s'",
	       dlq.info.name,
	       format_value(&endless_duration_type, dlq.settings.retention_ns, dlq_time),
	       queue->name, format_value(&endless_duration_type, retention_ns, source_time),
	       dlq.info.name, retention_ns < SQSQ_RETENTION_MAX ? "14d" : "forever");
}

uint64_t depth_of(const struct sqsq_stat *stat)
{
	return stat->gauges.visible + stat->gauges.in_flight + stat->gauges.delayed +
	       stat->gauges.held;
}

static int try_each(int (*list)(const char *after, struct sqsq_queue_info *page, unsigned int max),
		    void (*visit)(const struct sqsq_queue_info *info, void *context), void *context)
{
	struct sqsq_queue_info page[LIST_PAGE];
	int count;

	for (const char *after = NULL; (count = list(after, page, LIST_PAGE)) > 0;
	     after = page[count - 1].name)
		for (int i = 0; i < count; i++)
			visit(&page[i], context);
	return count;
}

int try_each_queue(void (*visit)(const struct sqsq_queue_info *info, void *context), void *context)
{
	return try_each(sqsq_list, visit, context);
}

void for_each_reserved(void (*visit)(const struct sqsq_queue_info *info, void *context),
		       void *context)
{
	check(try_each(sqsq_list_reserved, visit, context), "");
}

void for_each_queue(void (*visit)(const struct sqsq_queue_info *info, void *context), void *context)
{
	check(try_each_queue(visit, context), "");
}

struct sqsq_selector make_selector(const char *group, const char *id)
{
	struct sqsq_selector selector = {};

	if (group)
		snprintf(selector.group, sizeof(selector.group), "%s", group);
	if (id)
		check(sqsq_parse_id(&selector.id, id), id);
	return selector;
}
