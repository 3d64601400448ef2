// SPDX-License-Identifier: GPL-2.0
#include "child.h"
#include "programs.h"

static const struct option_spec top_options[] = {
	{ "interval", &duration_type, .help = "between two looks, from 100ms up (1s)" },
	{}
};

const struct command top_command = {
	.name = "top", .operands = "[NAME]", .max_operands = 1,
	.summary = "Watch the queues, and one queue's groups, on a terminal",
	.details = "Arrows, PgUp, PgDn, Home and End move. Enter opens a queue's groups, the\n"
		   "stuck ones first, and Esc goes back. s changes the order of the queues, and\n"
		   "q quits. With NAME it starts at that queue's groups.\n",
	.options = top_options, .run = run_own_program, .no_json = true,
};

const struct command keep_command = {
	.name = "keep", .operands = "DIR", .min_operands = 1, .max_operands = 1,
	.summary = "Restore the queues from a folder, and keep saving them (root only)",
	.details = "This is what sqsq.service runs. It saves what has changed twice a second, and\n"
		   "at once for a sync queue. On SIGTERM or SIGINT it stops the queues, saves\n"
		   "them whole and ends. Killing it in any other way disturbs no queue.\n",
	.options = (const struct option_spec[]){ {} }, .run = run_own_program, .no_json = true,
};
