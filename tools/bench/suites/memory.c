// SPDX-License-Identifier: GPL-2.0
/* The memory behind a message and a dedup id, by the kernel's own accounts and not by sqsq's. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "bench/harness/channel.h"
#include "bench/harness/report.h"

/* A busy queue keeps spare objects until it has been idle for a second or two. */
#define SPARES_GONE_SECONDS 3

static const struct contender contenders[] = {
	{ .name = "standard", &sqsq_transport },
	{ .name = "FIFO", &sqsq_transport, .fifo_dedup = SQSQ_DEDUP_ID },
	{},
};

/* Bytes of kernel memory. */
struct usage {
	double charged;		/* to our cgroup */
	double machine;		/* in all slabs and vmalloc areas, with their unused room */
};

/* Returns what follows @key in the line that starts with it, until the next call. Or NULL. */
static const char *look_up(const char *path, const char *key)
{
	static char line[PATH_MAX];
	FILE *file = fopen(path, "re");
	bool found = false;

	if (!file)
		return NULL;
	while (!found && fgets(line, sizeof(line), file))
		found = !strncmp(line, key, strlen(key));
	fclose(file);
	line[strcspn(line, "\n")] = '\0';
	return found ? line + strlen(key) : NULL;
}

static double figure(const char *path, const char *key)
{
	return strtod(look_up(path, key) ?: "0", NULL);
}

/* The root cgroup is charged for no kernel memory. */
static bool find_accounts(char path[PATH_MAX])
{
	const char *cgroup = look_up("/proc/self/cgroup", "0::");

	if (!cgroup)
		return false;
	snprintf(path, PATH_MAX, "/sys/fs/cgroup%s/memory.current", cgroup);
	if (!look_up(path, ""))
		return false;
	memcpy(strrchr(path, '.'), ".stat", sizeof(".stat"));
	return look_up(path, "kernel ");
}

static struct usage usage_beyond(const char *accounts, struct usage base)
{
	double machine_kib;

	settle();
	machine_kib = figure("/proc/meminfo", "Slab:") + figure("/proc/meminfo", "VmallocUsed:");
	return (struct usage){
		.charged = figure(accounts, "kernel ") - base.charged,
		.machine = machine_kib * 1024 - base.machine,
	};
}

/* As five minutes would. A call on the queue catches up with the clock. */
static void let_ids_expire(struct channel *channel)
{
	const struct sqsq_settings brief = { .dedup_window_ns = SQSQ_MSEC };

	channel_must(channel, sqsq_set(channel_queue(channel), &brief));
	do
		settle();
	while (channel_stat(channel).gauges.dedup_ids);
}

static void measure(const struct contender *contender, const struct workload *load)
{
	unsigned int count = MAX(load->depth, 1);
	unsigned int own_bytes = load->size + (contender->fifo_dedup ? DEDUP_ID_LEN : 0);
	struct usage empty, full, drained, left;
	char accounts[PATH_MAX];
	struct channel *channel;
	struct figures figures;

	if (!find_accounts(accounts)) {
		report_skipped(contender->name, "not in a memory cgroup");
		return;
	}
	channel = channel_create(contender, load, load->batch, false);
	channel_must(channel, sqsq_purge(channel_queue(channel)));
	empty = usage_beyond(accounts, (struct usage){});
	channel_send(channel, count);
	full = usage_beyond(accounts, empty);
	channel_receive(channel, count);
	channel_flush(channel);
	expect_balanced(channel->payloads.balance);
	sleep(SPARES_GONE_SECONDS);
	drained = usage_beyond(accounts, empty);

	figures = FIGURES({ "message", (full.charged - drained.charged) / count - own_bytes },
			  { "message_machine",
			    (full.machine - drained.machine) / count - own_bytes });
	if (contender->fifo_dedup) {
		add_figure(&figures, "id", drained.charged / count);
		add_figure(&figures, "id_machine", drained.machine / count);
		let_ids_expire(channel);
	}
	left = usage_beyond(accounts, empty);
	add_figure(&figures, "full", full.charged);
	add_figure(&figures, "left", left.charged);
	channel_destroy(channel);
	report_row(contender->name, figures);
}

const struct suite memory_suite = {
	.name = "memory",
	.summary = "bytes for a message and a dedup id; needs a memory cgroup",
	.title = "bytes of kernel memory charged to this cgroup, with --depth messages: for\n"
		 "each beyond its body and dedup id, for each remembered id, in all, and once\n"
		 "they have gone. \"by slab\" is the growth of all slabs and vmalloc areas.",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "message", .heading = "a message", .decimals = 1 },
		{ .key = "message_machine", .heading = "by slab", .decimals = 1 },
		{ .key = "id", .heading = "an id", .decimals = 1 },
		{ .key = "id_machine", .heading = "by slab", .decimals = 1 },
		{ .key = "full", .heading = "in all" },
		{ .key = "left", .heading = "left" },
		{},
	},
	.groups = "1000",
	.depth = "300000",
	.batch = "64",
	.measure = measure,
};
