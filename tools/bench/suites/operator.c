// SPDX-License-Identifier: GPL-2.0
/* What an operator does to a whole queue: list it, redrive it, save it, work it off. */
#include <err.h>
#include <stdio.h>
#include <unistd.h>

#include "bench/harness/channel.h"
#include "bench/harness/lines.h"
#include "bench/harness/report.h"

#define PAGE SQSQ_BATCH_MAX

/* Each works on a FIFO queue with a group for each message, and returns the time for one. */
struct task {
	double (*run)(struct lines *lines);
	bool needs_root;
};

static void expect_all(const struct lines *lines, uint64_t count, const char *what)
{
	if (count != lines->count)
		errx(1, "%s: %llu of %u", what, (unsigned long long)count, lines->count);
}

static double list_groups(struct lines *lines)
{
	static struct sqsq_group_info groups[PAGE];
	uint64_t start = now_ns(), listed = 0;
	int count;

	while ((count = sqsq_groups(lines->queue, listed ? SQSQ_CONTINUE : 0, groups, PAGE)))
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

static double print_groups(struct lines *lines)
{
	return print_table(lines, (const char *[]){ "sqsq", "groups", lines->name, NULL });
}

static double print_messages(struct lines *lines)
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

static void reject_all(const struct lines *lines)
{
	static struct sqsq_message messages[PAGE];
	static struct sqsq_lease_op ops[PAGE];
	int count;

	while ((count = lines_must(lines, sqsq_receive(lines->queue, messages, PAGE, NULL)))) {
		for (int i = 0; i < count; i++)
			ops[i].handle = messages[i].handle;
		lines_must(lines, sqsq_reject_batch(lines->queue, ops, count));
	}
}

static double redrive(struct lines *lines)
{
	struct sqsq_settings link = {};
	struct sqsq *dlq;
	double time;

	snprintf(link.dlq, sizeof(link.dlq), "dead-%.40s", lines->name);
	lines_must(lines, sqsq_open(&dlq, link.dlq, SQSQ_CREATE | SQSQ_TEMPORARY, NULL));
	lines_must(lines, sqsq_set(lines->queue, &link));
	reject_all(lines);
	expect_visible(lines, dlq, "dead letters");
	time = lines_run(lines, (const char *[]){ "sqsq", "redrive", link.dlq, NULL });
	expect_visible(lines, lines->queue, "messages redriven");
	sqsq_close(dlq);
	return time;
}

static double dump_and_restore(struct lines *lines, double *restore_time)
{
	char path[PRIVATE_PATH_SIZE];
	double dump_time;

	private_path_choose(path);
	dump_time = lines_run(lines, (const char *[]){ "sqsq", "dump", path, lines->name, NULL });
	lines_must(lines, sqsq_destroy(lines->queue));
	sqsq_close(lines->queue);
	*restore_time = lines_run(lines, (const char *[]){ "sqsq", "restore", path, NULL });
	private_path_remove(path);
	lines_must(lines, sqsq_open(&lines->queue, lines->name, 0, NULL));
	expect_visible(lines, lines->queue, "messages restored");
	return dump_time;
}

static double dump(struct lines *lines)
{
	double restore_time;

	return dump_and_restore(lines, &restore_time);
}

static double restore(struct lines *lines)
{
	double time;

	dump_and_restore(lines, &time);
	return time;
}

static double work(struct lines *lines)
{
	double time = lines_run(lines, (const char *[]){ "sqsq", "work", lines->name,
							 "--until-empty", "--", "true", NULL });
	struct sqsq_stat stat;

	lines_must(lines, sqsq_get_stat(lines->queue, &stat));
	expect_all(lines, stat.counters.deleted, "jobs done");
	return time;
}

#define TASK(...) .detail = &(const struct task){ .run = __VA_ARGS__ }

static const struct contender contenders[] = {
	{ .name = "sqsq_groups()", TASK(list_groups) },
	{ .name = "sqsq groups", TASK(print_groups) },
	{ .name = "sqsq peek", TASK(print_messages) },
	{ .name = "sqsq redrive", TASK(redrive) },
	{ .name = "sqsq dump", TASK(dump, .needs_root = true) },
	{ .name = "sqsq restore", TASK(restore, .needs_root = true) },
	{ .name = "sqsq work -- true", TASK(work), .slowness = 100 },
	{},
};

static void measure(const struct contender *contender, const struct workload *load)
{
	const struct task *task = contender->detail;
	struct workload own = *load;
	struct lines lines;
	double time;

	if (task->needs_root && geteuid()) {
		report_skipped(contender->name, "only root may");
		return;
	}
	own.groups = load->messages;
	lines_create(&lines, &own, true);
	lines_run(&lines, (const char *[]){ "sqsq", "send", lines.name, "--lines",
					    "--group-field=group", "--dedup-field=id", NULL });
	time = task->run(&lines);
	lines_destroy(&lines);
	report_row(contender->name, FIGURES({ "count", lines.count }, { "time", time }));
}

const struct suite operator_suite = {
	.name = "operator",
	.summary = "the group listing, peek, redrive, dump, restore and work",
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
