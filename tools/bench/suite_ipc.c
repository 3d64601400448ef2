// SPDX-License-Identifier: GPL-2.0
/* The whole life of a message within one process, so that the CPU is never idle. */
#include <sys/param.h>

#include "channel.h"
#include "report.h"

static const struct contender contenders[] = {
	{ .name = POSIX_MQ, &mq_transport },
	{ .name = SYSV_MSG, &sysv_transport },
	{ .name = "Unix socket", &socket_transport },
	{ .name = "beanstalkd", &beanstalkd_transport, .slowness = 10 },
	{ .name = "Redis Streams", &redis_transport, .slowness = 10 },
	{ .name = "sqsq standard", &sqsq_transport },
	{ .name = "sqsq standard, 3 calls", &sqsq_transport, .separate_delete = true },
	{ .name = "sqsq FIFO", &sqsq_transport, .fifo_dedup = SQSQ_DEDUP_ID },
	{ .name = "SQS gateway", &gateway_transport, .slowness = 10 },
	{ .name = "harness alone", &null_transport },
	{},
};

static void measure(const struct contender *contender, const struct workload *load)
{
	unsigned int burst = round_up(MAX(load->depth, 1), load->batch);
	struct channel *channel = channel_create(contender, load, burst, false);
	double time;

	if (!channel)
		return;
	time = channel_cycle(channel, burst, load->messages);
	channel_destroy(channel);
	report_row(contender->name, json_pack("{sf}", "time", time));
}

const struct suite ipc_suite = {
	.name = "ipc",
	.summary = "send, receive and delete in one process (the default)",
	.title = "time to send, receive and delete a message, as a backlog grows to --depth\n"
		 "and drains. The kernel's own queues have no lease to delete. Elsewhere the\n"
		 "delete rides on the next receive, except in \"3 calls\". Each FIFO message has\n"
		 "a fresh 36-byte dedup id. Every row includes the harness. Over 1x is faster.",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "time", .heading = "time" },
		PEER_COLUMNS("time"),
		{},
	},
	.groups = "1000",
	.depth = "0",
	.batch = "1,10,64",
	.measure = measure,
};
