// SPDX-License-Identifier: GPL-2.0
/* The sqsq command, moving lines from a file into a queue and back. */
#include "bench/harness/channel.h"
#include "bench/harness/lines.h"
#include "bench/harness/report.h"

/* What a case adds to the two commands. NULL ends their words. */
struct extras {
	const char *send[2], *receive;
};

static const struct extras plain = {};
static const struct extras json = { .send = { "--json" }, .receive = "--json" };
static const struct extras fields = { .send = { "--group-field=group", "--dedup-field=id" } };

static const struct contender contenders[] = {
	{ .name = "plain", .detail = &plain },
	{ .name = "--json", .detail = &json },
	{ .name = "FIFO, with fields", .detail = &fields, .fifo_dedup = SQSQ_DEDUP_ID },
	{},
};

static void measure(const struct contender *contender, const struct workload *load)
{
	const struct extras *extras = contender->detail;
	double send, receive;
	struct lines lines;

	lines_create(&lines, load, contender->fifo_dedup);
	send = lines_run(&lines, (const char *[]){ "sqsq", "send", lines.name, "--lines",
						   extras->send[0], extras->send[1], NULL });
	receive = lines_run(&lines, (const char *[]){ "sqsq", "receive", lines.name, "--follow",
						      "--delete", "--wait=0", extras->receive,
						      NULL });
	if (extras == &plain)
		lines_expect_input(&lines);
	else
		lines_expect_count(&lines, lines.count);
	lines_destroy(&lines);
	report_row(contender->name,
		   FIGURES({ "lines", lines.count }, { "send", send }, { "receive", receive }));
}

const struct suite command_suite = {
	.name = "command",
	.summary = "sqsq send --lines, and sqsq receive --follow --delete",
	.title = "time for a line, between a file in memory and a queue. Starting the command\n"
		 "is included. The fields of each JSON line give its group and dedup id.",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "lines", .heading = "lines" },
		{ .key = "send", .heading = "send --lines" },
		{ .key = "receive", .heading = "receive --follow --delete" },
		{},
	},
	.groups = "1000",
	.measure = measure,
};
