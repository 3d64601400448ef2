// SPDX-License-Identifier: GPL-2.0
/*
 * top. The screen is a program of its own, in tools/top: if this one loaded
 * ncurses, every command would take a seventh longer to start.
 */
#include "child.h"

static const struct option_spec options[] = {
	{ "interval", &duration_type, .help = "between two looks, from 100ms up (1s)" },
	{}
};

const struct command top_command = {
	.name = "top", .operands = "[NAME]", .max_operands = 1,
	.summary = "Watch the queues, and one queue's groups, on a terminal",
	.details = "Arrows, PgUp, PgDn, Home and End move. Enter opens a queue's groups, the\n"
		   "stuck ones first, and Esc goes back. s changes the order of the queues, and\n"
		   "q quits. With NAME it starts at that queue's groups.\n",
	.options = options, .run = run_own_program, .no_json = true,
};
