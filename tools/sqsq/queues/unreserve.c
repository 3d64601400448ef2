// SPDX-License-Identifier: GPL-2.0
/* unreserve. */
#include <stdlib.h>

#include "common/queue.h"
#include "common/report.h"

enum { ALL };

static void unreserve_listed(const struct sqsq_queue_info *info, void *context)
{
	(void)context;
	check(sqsq_unreserve(info->name), info->name);
}

static int run_unreserve(const struct invocation *call)
{
	const char *name = call->operands[0];

	if (!name == !call->options[ALL].given)
		usage_error(call, "give either a name or --all");
	if (!name) {
		check(sqsq_unreserve(NULL), "");
		for_each_reserved(unreserve_listed, NULL);
	} else if (!check(sqsq_unreserve(name), name)) {
		fail("%s: it has no reservation of its own; see 'sqsq doctor'", name);
	}
	return EXIT_SUCCESS;
}

static const struct option_spec unreserve_options[] = {
	[ALL] = { "all", .help = "give up every name, and stop waiting for a keeper" },
	{},
};

const struct command unreserve_command = {
	.name = "unreserve", .operands = "[NAME]", .max_operands = 1,
	.summary = "Free a name that is reserved for a saved queue (root only)",
	.details = "A new queue can then take the name. What was saved stays on disk.\n",
	.options = unreserve_options, .run = run_unreserve, .no_json = true,
};
