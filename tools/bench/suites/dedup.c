// SPDX-License-Identifier: GPL-2.0
/* What deduplication costs, as the number of remembered ids grows. */
#include <err.h>

#include "bench/harness/channel.h"
#include "bench/harness/report.h"

static const struct contender contenders[] = {
	{ .name = "dedup off", &sqsq_transport, .fifo_dedup = SQSQ_DEDUP_OFF },
	{ .name = "dedup by id", &sqsq_transport, .fifo_dedup = SQSQ_DEDUP_ID },
	{ .name = "dedup by body", &sqsq_transport, .fifo_dedup = SQSQ_DEDUP_BODY },
	{},
};

/* Bodies and dedup ids both follow from the serial number, so going back repeats them. */
static void measure_duplicates(struct channel *channel, struct figures *figures)
{
	unsigned int count = channel->load.messages;
	struct sqsq_stat stat;
	uint64_t start;
	double time;

	channel->payloads.next_serial -= count;
	start = now_ns();
	channel_send(channel, count);
	time = (double)(now_ns() - start) / count;

	stat = channel_stat(channel);
	if (stat.counters.duplicates != count)
		errx(1, "%s: only %llu of %u duplicates were dropped", channel->contender->name,
		     stat.counters.duplicates, count);
	add_figure(figures, "duplicate", time);
	add_figure(figures, "ids", (double)stat.gauges.dedup_ids);
}

static void measure(const struct contender *contender, const struct workload *load)
{
	struct channel *channel = channel_create(contender, load, load->batch, false);
	struct figures figures;

	channel_cycle(channel, load->batch, load->depth);
	figures = FIGURES({ "time", channel_cycle(channel, load->batch, load->messages) });
	if (contender->fifo_dedup != SQSQ_DEDUP_OFF)
		measure_duplicates(channel, &figures);
	channel_destroy(channel);
	report_row(contender->name, figures);
}

const struct suite dedup_suite = {
	.name = "dedup",
	.summary = "new messages and duplicates, by id and by body",
	.title = "time for a new FIFO message's whole cycle, and to send a duplicate,\n"
		 "after --depth messages have passed and left their ids behind.",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "time", .heading = "new" },
		{ .key = "duplicate", .heading = "duplicate" },
		{ .key = "ids", .heading = "ids at the end" },
		{},
	},
	.groups = "1000",
	.depth = "0,200000",
	.batch = "10",
	.measure = measure,
};
