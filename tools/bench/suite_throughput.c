// SPDX-License-Identifier: GPL-2.0
/* Producers and consumers that share one queue and run flat out. */
#include <sys/param.h>

#include "report.h"
#include "workers.h"

static const struct contender contenders[] = {
	{ .name = POSIX_MQ, &mq_transport },
	{ .name = SYSV_MSG, &sysv_transport },
	{ .name = "Unix socket", &socket_transport },
	{ .name = "sqsq standard", &sqsq_transport },
	{ .name = "sqsq FIFO", &sqsq_transport, .fifo_dedup = SQSQ_DEDUP_ID },
};

/* Every consumer takes as many as one producer sends, so none has to be told to stop. */
static void produce_or_consume(const struct job *job, unsigned int index)
{
	struct channel *channel = job->channels[0];

	if (index % 2)
		channel_receive(channel, channel->load.messages);
	else
		channel_send(channel, channel->load.messages);
}

static void run(const struct workload *load)
{
	struct job job = { .workers = 2 * load->pairs, .work = produce_or_consume };
	double total = (double)load->pairs * load->messages;

	for (size_t i = 0; i < ARRAY_SIZE(contenders); i++) {
		struct job_cost cost;

		job.channels[0] = channel_create(&contenders[i], load, MAX(load->depth, 1), true);
		if (!job.channels[0])
			continue;
		cost = run_job(&job);
		channel_destroy(job.channels[0]);
		report_row(contenders[i].name,
			   json_pack("{sf sf sf}", "per_second", total * SQSQ_SEC / cost.wall_ns,
				     "time", cost.wall_ns / total,
				     "cpu_time", cost.cpu_ns / total));
	}
}

const struct suite throughput_suite = {
	.name = "throughput",
	.title = "producers to as many consumers, spread over the CPUs.\n"
		 "Times are for a message. A peer has room for --depth of them, and sqsq its\n"
		 "default max-bytes. Over 1x is faster.",
	.columns = (const struct column[]){
		{ .key = "per_second", .heading = "a second" },
		{ .key = "time", .heading = "time" },
		{ .key = "cpu_time", .heading = "CPU time" },
		PEER_COLUMNS("time"),
		{},
	},
	.groups = "1000",
	.depth = "1000",
	.pairs = "1,4",
	.batch = "10",
	.run = run,
};
