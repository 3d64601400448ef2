// SPDX-License-Identifier: GPL-2.0
/* Queues that have nothing to do with each other should not slow each other down. */
#include "bench/harness/report.h"
#include "bench/harness/workers.h"

static const struct contender contenders[] = {
	{ .name = POSIX_MQ, &mq_transport, .slowness = 4 },
	{ .name = SYSV_MSG, &sysv_transport, .slowness = 4 },
	{ .name = "sqsq standard", &sqsq_transport },
	{ .name = "sqsq FIFO", &sqsq_transport, .slowness = 4, .fifo_dedup = SQSQ_DEDUP_ID },
	{},
};

static void cycle(const struct job *job, unsigned int index)
{
	struct channel *channel = job->channels[index];

	channel_cycle(channel, channel->load.batch, channel->load.messages);
}

static void measure(const struct contender *contender, const struct workload *load)
{
	struct job job = { .workers = load->queues, .channel_count = load->queues, .work = cycle };
	double total = (double)load->queues * load->messages;
	struct job_cost cost;

	if (!job_create_channels(&job, contender, load, load->batch, false))
		return;
	cost = run_job(&job);
	job_destroy_channels(&job);
	report_row(contender->name, FIGURES({ "per_second", total * SQSQ_SEC / cost.wall_ns }));
}

const struct suite parallel_suite = {
	.name = "parallel",
	.summary = "separate queues on separate CPUs",
	.title = "whole cycles a second, in all, with a process and a CPU for each queue.",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "per_second", .heading = "a second" },
		{},
	},
	.groups = "1000",
	.queues = "1,2",
	.batch = "10",
	.measure = measure,
};
