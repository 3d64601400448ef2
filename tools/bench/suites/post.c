// SPDX-License-Identifier: GPL-2.0
/* A producer that has one message at a time, and a consumer that takes what there is. */
#include <sys/param.h>

#include "bench/harness/report.h"
#include "bench/harness/workers.h"

static const struct contender contenders[] = {
	{ .name = POSIX_MQ, &mq_transport },
	{ .name = SYSV_MSG, &sysv_transport },
	{ .name = "sqsq standard, sends", &sqsq_transport, .sending = SEND_SINGLY },
	{ .name = "sqsq standard", &sqsq_transport, .sending = POST },
	{ .name = "sqsq FIFO", &sqsq_transport, .sending = POST, .fifo_dedup = SQSQ_DEDUP_ID },
	{},
};

static void produce_or_consume(const struct job *job, unsigned int index)
{
	struct channel *channel = job->channels[0];

	if (index)
		channel_receive(channel, channel->load.messages);
	else
		channel_send(channel, channel->load.messages);
}

/* The consumer's turns are off the clock. */
static double time_producer(const struct contender *contender, const struct workload *load)
{
	struct channel *channel = channel_create(contender, load, load->batch, false);
	uint64_t spent = 0;

	if (!channel)
		return 0;
	for (unsigned int sent = 0; sent < load->messages; sent += load->batch) {
		uint64_t start = now_ns();

		channel_send(channel, load->batch);
		spent += now_ns() - start;
		channel_receive(channel, load->batch);
	}
	channel_flush(channel);
	expect_balanced(channel->payloads.balance);
	channel_destroy(channel);
	return (double)spent / load->messages;
}

static void measure(const struct contender *contender, const struct workload *load)
{
	struct job job = { .workers = 2, .channel_count = 1, .work = produce_or_consume };
	double producer = time_producer(contender, load), time;

	if (!producer || !job_create_channels(&job, contender, load, MAX(load->depth, 1), true))
		return;
	time = (double)run_job(&job).wall_ns / load->messages;
	job_destroy_channels(&job);
	report_row(contender->name,
		   FIGURES({ "per_second", SQSQ_SEC / time }, { "time", time },
			   { "producer", producer }));
}

const struct suite post_suite = {
	.name = "post",
	.summary = "single posts to another process",
	.title = "a producer posts one message at a time to another process, which takes up to\n"
		 "--batch. Time is for a message. \"Producer\" is its own share while the consumer\n"
		 "keeps up. A peer has room for --depth messages. Over 1x is faster.",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "per_second", .heading = "a second" },
		{ .key = "time", .heading = "time" },
		{ .key = "producer", .heading = "producer" },
		PEER_COLUMNS("time"),
		{},
	},
	.groups = "1000",
	.depth = "1000",
	.batch = "64",
	.measure = measure,
};
