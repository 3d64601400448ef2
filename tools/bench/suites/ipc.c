// SPDX-License-Identifier: GPL-2.0
/* The whole life of a message within one process, so that the CPU is never idle. */
#include <sys/param.h>

#include "bench/harness/channel.h"
#include "bench/harness/report.h"
#include "bench/harness/server.h"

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

#define MIXED .min_size = 30, .skewed_groups = true

static const struct contender mixed_contenders[] = {
	{ .name = POSIX_MQ, &mq_transport, MIXED },
	{ .name = SYSV_MSG, &sysv_transport, MIXED },
	{ .name = "sqsq standard", &sqsq_transport, MIXED },
	{ .name = "sqsq tenants", &sqsq_transport, MIXED, .tenants = true },
	{ .name = "sqsq FIFO", &sqsq_transport, MIXED, .fifo_dedup = SQSQ_DEDUP_ID },
	{},
};

static const struct contender gateway_contenders[] = {
	{ .name = "beanstalkd, Unix socket", &beanstalkd_transport, .slowness = 10 },
	{ .name = "beanstalkd, TCP", &beanstalkd_tcp_transport, .slowness = 10 },
	{ .name = "SQS gateway", &gateway_transport, .slowness = 10 },
	{ .name = "SQS gateway, emulator", &emulator_transport, .slowness = 10 },
	{ .name = "moto", &moto_transport, .slowness = 100 },
	{},
};

static const struct column columns[] = {
	{ .key = "time", .heading = "time" },
	{ .key = "server_time", .heading = "in the server" },
	PEER_COLUMNS("time"),
	{},
};

static void measure(const struct contender *contender, const struct workload *load)
{
	unsigned int burst = round_up(MAX(load->depth, 1), load->batch);
	struct channel *channel = channel_create(contender, load, burst, false);
	uint64_t server_start_ns = 0;
	struct figures row;

	if (!channel)
		return;
	if (channel->server)
		server_start_ns = server_cpu_ns(channel->server);
	row = FIGURES({ "time", channel_cycle(channel, burst, load->messages) });
	if (channel->server) {
		double used = (double)(server_cpu_ns(channel->server) - server_start_ns);
		unsigned int messages = round_up(load->messages, burst);

		add_figure(&row, "server_time", used / messages);
	}
	channel_destroy(channel);
	report_row(contender->name, row);
}

const struct suite ipc_suite = {
	.name = "ipc",
	.summary = "send, receive and delete in one process (the default)",
	.title = "time to send, receive and delete a message, as a backlog grows to --depth\n"
		 "and drains. The kernel's own queues have no lease to delete. Elsewhere the\n"
		 "delete rides on the next receive, except in \"3 calls\". Each FIFO message has\n"
		 "a fresh 36-byte dedup id. Every row includes the harness. Over 1x is faster.",
	.contenders = contenders,
	.columns = columns,
	.groups = "1000",
	.depth = "0",
	.batch = "1,10,64",
	.measure = measure,
};

const struct suite mixed_suite = {
	.name = "mixed",
	.summary = "the same with small bodies of mixed sizes, over skewed groups",
	.title = "time to send, receive and delete a message, as a backlog grows to --depth\n"
		 "and drains. Bodies run from 30 bytes to --size, as many in each doubling. The nth\n"
		 "of --groups gets 1/n of what the first does; \"sqsq standard\" has none. Each FIFO\n"
		 "message has a fresh 36-byte dedup id. Over 1x is faster.",
	.contenders = mixed_contenders,
	.columns = columns,
	.size = "300",
	.groups = "3000",
	.depth = "500",
	.batch = "8",
	.measure = measure,
};

const struct suite gateway_suite = {
	.name = "gateway",
	.summary = "the same through the gateway, beside other servers",
	.title = "time to send, receive and delete a message, with the client and without it.\n"
		 "The gateway and moto get the same signed requests over TCP, and only \"SQS\n"
		 "gateway\" checks the signatures. beanstalkd's commands are pipelined.",
	.contenders = gateway_contenders,
	.columns = (const struct column[]){
		{ .key = "time", .heading = "time" },
		{ .key = "server_time", .heading = "in the server" },
		{},
	},
	.depth = "0",
	.batch = "10",
	.measure = measure,
};
