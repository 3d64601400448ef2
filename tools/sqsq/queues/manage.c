// SPDX-License-Identifier: GPL-2.0
/* create, set, purge and destroy. */
#include <stdlib.h>

#include "common/cell.h"
#include "common/queue.h"
#include "common/report.h"
#include "settings.h"

static int acknowledge(const struct invocation *call)
{
	if (call->json)
		print_json(ROW(text_cell("name", call->operands[0])));
	return EXIT_SUCCESS;
}

static int conclude_change(const struct invocation *call, const struct queue *queue,
			   const struct sqsq_settings *settings, int result)
{
	bool blame_dlq = result <= -SQSQ_E_TARGET_MISSING && result >= -SQSQ_E_TARGET_SELF;

	if (blame_dlq || (result == -SQSQ_E_NAME && *settings->dlq))
		fail("%s --dlq %s: %s", queue->name, settings->dlq, explain(result, queue->name));
	check(result, queue->name);
	if (settings->given & (SQSQ_SET_DLQ | SQSQ_SET_RETENTION))
		warn_of_short_dlq_retention(queue);
	return acknowledge(call);
}

static int run_create(const struct invocation *call)
{
	struct sqsq_settings settings = given_settings(call);
	struct queue queue = { .name = call->operands[0] };
	int result = sqsq_open(&queue.handle, queue.name, SQSQ_CREATE, &settings);

	return conclude_change(call, &queue, &settings, result);
}

static _Noreturn void refuse_loss(const struct queue *queue, uint64_t retention_ns, int count)
{
	char text[VALUE_TEXT_SIZE];

	fail("%s: a retention of %s would remove %d %s at once, so nothing was changed; "
	     "add --force to go ahead", queue->name,
	     format_value(&endless_duration_type, retention_ns, text), count,
	     count == 1 ? "message" : "messages");
}

static int run_set(const struct invocation *call)
{
	struct sqsq_settings settings = given_settings(call);
	struct queue queue;
	int result;

	if (!settings.given)
		usage_error(call, "set needs a setting to change, such as --visibility 1m");
	queue = open_queue(call, SQSQ_MANAGE);
	if (call->options[SET_FORCE].given)
		result = sqsq_set(queue.handle, &settings);
	else
		result = sqsq_set_keeping(queue.handle, &settings);
	if (result > 0)
		refuse_loss(&queue, settings.retention_ns, result);
	return conclude_change(call, &queue, &settings, result);
}

static int manage(const struct invocation *call, int (*action)(struct sqsq *queue))
{
	struct queue queue = open_queue(call, SQSQ_MANAGE);

	check(action(queue.handle), queue.name);
	return acknowledge(call);
}

static int run_purge(const struct invocation *call)
{
	return manage(call, sqsq_purge);
}

static int run_destroy(const struct invocation *call)
{
	return manage(call, sqsq_destroy);
}

static int run_publish(const struct invocation *call)
{
	return manage(call, sqsq_publish);
}

static int run_unpublish(const struct invocation *call)
{
	return manage(call, sqsq_unpublish);
}

const struct command create_command = {
	.name = "create", .operands = "NAME", .min_operands = 1, .max_operands = 1,
	.summary = "Make a queue",
	.details = "A NAME that ends in .fifo makes a FIFO queue, which keeps each group in order\n"
		   "and drops duplicates. It is no error if you have the queue already, with the\n"
		   "settings given. The defaults are in parentheses.\n",
	.options = setting_options, .run = run_create,
};

const struct command set_command = {
	.name = "set", .operands = "NAME", .min_operands = 1, .max_operands = 1,
	.summary = "Change a queue's settings",
	.details = "All the settings given change, or none does. The others stay as they are.\n"
		   "A change that would remove messages at once says how many, and needs --force.\n",
	.options = set_options, .run = run_set,
};

const struct command purge_command = {
	.name = "purge", .operands = "NAME", .min_operands = 1, .max_operands = 1,
	.summary = "Remove every message from a queue",
	.details = "Leased and held messages go too, and dedup ids are forgotten.\n",
	.run = run_purge,
};

const struct command destroy_command = {
	.name = "destroy", .operands = "NAME", .min_operands = 1, .max_operands = 1,
	.summary = "Remove a queue and its messages",
	.details = "Whoever waits on the queue gets an error. The name is free at once.\n",
	.run = run_destroy,
};

const struct command publish_command = {
	.name = "publish", .operands = "NAME", .min_operands = 1, .max_operands = 1,
	.summary = "Give a queue a device of its own (root only)",
	.details = "Whoever may read /dev/sqs/NAME may receive, and whoever may write it may send.\n"
		   "It starts as root's alone: use chown, chmod, an ACL or a container's --device.\n"
		   "Commands take that path in place of NAME.\n",
	.run = run_publish,
};

const struct command unpublish_command = {
	.name = "unpublish", .operands = "NAME", .min_operands = 1, .max_operands = 1,
	.summary = "Remove a queue's device (root only)",
	.details = "The queue stays, and programs that have the device open can go on.\n",
	.run = run_unpublish,
};
