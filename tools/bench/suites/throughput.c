// SPDX-License-Identifier: GPL-2.0
/* Producers and consumers that share one queue. */
#include <sys/param.h>
#include <unistd.h>

#include "bench/harness/report.h"
#include "bench/harness/workers.h"

static const struct contender contenders[] = {
	{ .name = POSIX_MQ, &mq_transport },
	{ .name = SYSV_MSG, &sysv_transport },
	{ .name = "Unix socket", &socket_transport },
	{ .name = "sqsq standard", &sqsq_transport },
	{ .name = "sqsq standard, no spin", &sqsq_transport, .bind_flags = SQSQ_NO_SPIN },
	{ .name = "sqsq standard, epoll", &sqsq_transport, .waiting = WAIT_IN_EPOLL },
	{ .name = "sqsq FIFO", &sqsq_transport, .fifo_dedup = SQSQ_DEDUP_ID },
	{},
};

static void produce_slowly(struct channel *channel)
{
	for (unsigned int sent = 0; sent < channel->load.messages; sent += channel->load.batch) {
		usleep(channel->load.pause_us);
		channel_send(channel, channel->load.batch);
	}
}

/* Every consumer takes as many as one producer sends, so none has to be told to stop. */
static void produce_or_consume(const struct job *job, unsigned int index)
{
	struct channel *channel = job->channels[0];

	if (index % 2)
		channel_receive(channel, channel->load.messages);
	else if (channel->load.pause_us)
		produce_slowly(channel);
	else
		channel_send(channel, channel->load.messages);
}

static void measure(const struct contender *contender, const struct workload *load)
{
	struct job job = { .workers = 2 * load->pairs, .channel_count = 1,
			   .work = produce_or_consume };
	double total = (double)load->pairs * load->messages;
	struct job_cost cost;

	if (!job_create_channels(&job, contender, load, MAX(load->depth, 1), true))
		return;
	cost = run_job(&job);
	job_destroy_channels(&job);
	report_row(contender->name,
		   FIGURES({ "per_second", total * SQSQ_SEC / cost.wall_ns },
			   { "time", cost.wall_ns / total }, { "cpu_time", cost.cpu_ns / total }));
}

const struct suite throughput_suite = {
	.name = "throughput",
	.summary = "producers to consumers, across CPUs",
	.title = "producers of --messages each to as many consumers, spread over the CPUs.\n"
		 "Times are for a message. A peer has room for --depth of them, and sqsq its\n"
		 "default max-bytes. Over 1x is faster.",
	.contenders = contenders,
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
	.pause = "0",
	.batch = "10",
	.measure = measure,
};
