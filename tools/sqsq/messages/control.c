// SPDX-License-Identifier: GPL-2.0
/* pause, resume, retry and skip: an operator's actions on a queue. */
#include <stdio.h>
#include <stdlib.h>

#include "common/cell.h"
#include "common/queue.h"
#include "common/report.h"

/* Each command's options are the first few of these. */
enum { OPT_GROUP, OPT_ID, OPT_ALL, OPT_DROP };

static const struct option_spec pause_options[] = {
	[OPT_GROUP] = { "group", &group_type, .help = "this group, and not the whole queue" },
	{}
};

static const struct option_spec retry_options[] = {
	[OPT_GROUP] = { "group", &group_type, .help = "the held messages of this group" },
	[OPT_ID] = { "id", &id_type, .help = "this held message" },
	[OPT_ALL] = { "all", .help = "every held message" },
	{}
};

static const struct option_spec skip_options[] = {
	[OPT_GROUP] = { "group", &group_type, .help = "its held messages, or else its first" },
	[OPT_ID] = { "id", &id_type, .help = "this message, in any state" },
	[OPT_ALL] = { "all", .help = "every held message" },
	[OPT_DROP] = { "drop", .help = "discard them, and do not move them to the dlq" },
	{}
};

static int control(const struct invocation *call, enum sqsq_action action)
{
	const struct option_value *given = call->options;
	struct sqsq_selector select = make_selector(given[OPT_GROUP].text, given[OPT_ID].text);
	struct queue queue = open_queue(call, SQSQ_MANAGE);

	return check(sqsq_control(queue.handle, action, &select), queue.name);
}

static int switch_delivery(const struct invocation *call, enum sqsq_action action)
{
	const char *group = call->options[OPT_GROUP].text, *name = call->operands[0];
	bool changed = control(call, action);

	if (call->json)
		print_json(ROW(boolean_cell("changed", changed)));
	else if (!changed)
		report("%s%s%s was %s", name, group ? ": group " : "", group ? group : "",
		       action == SQSQ_CONTROL_PAUSE ? "paused already" : "not paused");
	return EXIT_SUCCESS;
}

static int act_on_messages(const struct invocation *call, enum sqsq_action action, const char *done)
{
	const struct option_value *given = call->options;
	int count;

	if (given[OPT_GROUP].given + given[OPT_ID].given + !!given[OPT_ALL].given != 1)
		usage_error(call, "%s needs exactly one of --group, --id and --all",
			    call->command->name);
	count = control(call, action);
	if (call->json)
		print_json(ROW(number_cell(done, count)));
	if (!count && !given[OPT_ALL].given)
		fail("%s has no %smessage %s %s; see 'sqsq peek %s'", call->operands[0],
		     action == SQSQ_CONTROL_RETRY ? "held " : "",
		     given[OPT_ID].given ? "with the id" : "in group",
		     given[given[OPT_ID].given ? OPT_ID : OPT_GROUP].text, call->operands[0]);
	if (!call->json)
		printf("%s " COUNT_FORMAT "\n", done, COUNT_OF(count, "message"));
	return EXIT_SUCCESS;
}

static int run_pause(const struct invocation *call)
{
	return switch_delivery(call, SQSQ_CONTROL_PAUSE);
}

static int run_resume(const struct invocation *call)
{
	return switch_delivery(call, SQSQ_CONTROL_RESUME);
}

static int run_retry(const struct invocation *call)
{
	return act_on_messages(call, SQSQ_CONTROL_RETRY, "retried");
}

static int run_skip(const struct invocation *call)
{
	if (call->options[OPT_DROP].given)
		return act_on_messages(call, SQSQ_CONTROL_DROP, "dropped");
	return act_on_messages(call, SQSQ_CONTROL_SKIP, "skipped");
}

const struct command pause_command = {
	.name = "pause", .operands = "NAME", .min_operands = 1, .max_operands = 1,
	.summary = "Stop delivery from a queue or a group",
	.details = "Sends and running leases go on. 'sqsq resume' undoes it.\n",
	.options = pause_options, .run = run_pause,
};

const struct command resume_command = {
	.name = "resume", .operands = "NAME", .min_operands = 1, .max_operands = 1,
	.summary = "Restart delivery from a queue or a group",
	.details = "A group that was paused by itself stays so when the queue is resumed.\n",
	.options = pause_options, .run = run_resume,
};

const struct command retry_command = {
	.name = "retry", .operands = "NAME --group G|--id ID|--all", .min_operands = 1,
	.max_operands = 1,
	.summary = "Deliver held messages again",
	.details = "They keep their place, and their receive counts start again.\n",
	.options = retry_options, .run = run_retry,
};

const struct command skip_command = {
	.name = "skip", .operands = "NAME --group G|--id ID|--all", .min_operands = 1,
	.max_operands = 1,
	.summary = "Move messages out of the way, to the dlq",
	.details = "A FIFO group then goes on, and its next message is flagged after-gap.\n",
	.options = skip_options, .run = run_skip,
};
