// SPDX-License-Identifier: GPL-2.0
/* What an operator does to a whole queue: list it, and bring its dead letters back. */
#include <err.h>
#include <stdio.h>

#include "channel.h"
#include "lines.h"
#include "report.h"

#define PAGE SQSQ_BATCH_MAX

/* Each works on a FIFO queue with a group for each message, and returns the time for one. */
struct task {
	double (*run)(struct lines *lines, struct sqsq *queue);
};

static void expect_all(const struct lines *lines, uint64_t count, const char *what)
{
	if (count != lines->count)
		errx(1, "%s: %llu of %u", what, (unsigned long long)count, lines->count);
}

static double list_groups(struct lines *lines, struct sqsq *queue)
{
	static struct sqsq_group_info groups[PAGE];
	uint64_t start = now_ns(), listed = 0;
	int count;

	while ((count = sqsq_groups(queue, listed ? SQSQ_CONTINUE : 0, groups, PAGE)))
		listed += lines_must(lines, count);
	expect_all(lines, listed, "groups listed");
	return (double)(now_ns() - start) / listed;
}

static double print_table(struct lines *lines, const char *const argv[])
{
	double time = lines_run(lines, argv);

	lines_expect_count(lines, 1 + lines->count);
	return time;
}

static double print_groups(struct lines *lines, struct sqsq *queue __attribute__((unused)))
{
	return print_table(lines, (const char *[]){ "sqsq", "groups", lines->name, NULL });
}

static double print_messages(struct lines *lines, struct sqsq *queue __attribute__((unused)))
{
	char max[32];

	snprintf(max, sizeof(max), "--max=%u", lines->count);
	return print_table(lines, (const char *[]){ "sqsq", "peek", lines->name, max, NULL });
}

static void expect_visible(const struct lines *lines, struct sqsq *queue, const char *what)
{
	struct sqsq_stat stat;

	lines_must(lines, sqsq_get_stat(queue, &stat));
	expect_all(lines, stat.gauges.visible, what);
}

static void reject_all(const struct lines *lines, struct sqsq *queue)
{
	static struct sqsq_message messages[PAGE];
	static struct sqsq_lease_op ops[PAGE];
	int count;

	while ((count = lines_must(lines, sqsq_receive(queue, messages, PAGE, NULL)))) {
		for (int i = 0; i < count; i++)
			ops[i].handle = messages[i].handle;
		lines_must(lines, sqsq_reject_batch(queue, ops, count));
	}
}

static double redrive(struct lines *lines, struct sqsq *queue)
{
	struct sqsq_settings link = {};
	struct sqsq *dlq;
	double time;

	snprintf(link.dlq, sizeof(link.dlq), "dead-%.40s", lines->name);
	lines_must(lines, sqsq_open(&dlq, link.dlq, SQSQ_CREATE | SQSQ_TEMPORARY, NULL));
	lines_must(lines, sqsq_set(queue, &link));
	reject_all(lines, queue);
	expect_visible(lines, dlq, "dead letters");
	time = lines_run(lines, (const char *[]){ "sqsq", "redrive", link.dlq, NULL });
	expect_visible(lines, queue, "messages redriven");
	sqsq_close(dlq);
	return time;
}

static const struct contender contenders[] = {
	{ .name = "sqsq_groups()", .detail = &(const struct task){ list_groups } },
	{ .name = "sqsq groups", .detail = &(const struct task){ print_groups }, .slowness = 10 },
	{ .name = "sqsq peek", .detail = &(const struct task){ print_messages }, .slowness = 10 },
	{ .name = "sqsq redrive", .detail = &(const struct task){ redrive } },
	{},
};

static void measure(const struct contender *contender, const struct workload *load)
{
	const struct task *task = contender->detail;
	struct workload own = *load;
	struct lines lines;
	struct sqsq *queue;
	double time;

	own.groups = load->messages;
	lines_create(&lines, &own, true);
	lines_run(&lines, (const char *[]){ "sqsq", "send", lines.name, "--lines",
					    "--group-field=group", "--dedup-field=id", NULL });
	lines_must(&lines, sqsq_open(&queue, lines.name, 0, NULL));
	time = task->run(&lines, queue);
	sqsq_close(queue);
	lines_destroy(&lines);
	report_row(contender->name, json_pack("{si sf}", "count", lines.count, "time", time));
}

const struct suite operator_suite = {
	.name = "operator",
	.summary = "the group listing, peek and redrive",
	.title = "time for a message of a FIFO queue, each with its own group and dedup id.\n"
		 "Starting the command is included.",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "count", .heading = "messages" },
		{ .key = "time", .heading = "time" },
		{},
	},
	.measure = measure,
};
