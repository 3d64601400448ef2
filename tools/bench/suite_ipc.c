// SPDX-License-Identifier: GPL-2.0
/* The whole life of a message within one process, so that nothing ever sleeps. */
#include <sys/param.h>

#include "channel.h"
#include "report.h"

static const struct contender contenders[] = {
	{ .name = POSIX_MQ, &mq_transport },
	{ .name = SYSV_MSG, &sysv_transport },
	{ .name = "Unix socket", &socket_transport },
	{ .name = "sqsq standard", &sqsq_transport },
	{ .name = "sqsq standard, 3 calls", &sqsq_transport, .separate_delete = true },
	{ .name = "sqsq FIFO", &sqsq_transport, .fifo_dedup = SQSQ_DEDUP_ID },
};

static void run(const struct workload *load)
{
	unsigned int burst = round_up(MAX(load->depth, 1), load->batch);

	for (size_t i = 0; i < ARRAY_SIZE(contenders); i++) {
		struct channel *channel = channel_create(&contenders[i], load, burst, false);
		double time;

		if (!channel)
			continue;
		time = channel_cycle(channel, burst, load->messages);
		channel_destroy(channel);
		report_row(contenders[i].name, json_pack("{sf}", "time", time));
	}
}

const struct suite ipc_suite = {
	.name = "ipc",
	.title = "time to send, receive and delete a message, in one process.\n"
		 "Only sqsq has a lease to delete; that rides on the next receive, except in\n"
		 "\"3 calls\". Each FIFO message has a fresh 36-byte dedup id. Over 1x is faster.",
	.columns = (const struct column[]){
		{ .key = "time", .heading = "time" },
		PEER_COLUMNS("time"),
		{},
	},
	.groups = "1000",
	.depth = "0",
	.batch = "1,10,64",
	.run = run,
};
