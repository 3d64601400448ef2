// SPDX-License-Identifier: GPL-2.0
/* Whether an operation costs more in a queue that holds more, and whether one ever stalls. */
#include <sys/param.h>

#include "bench/harness/channel.h"
#include "bench/harness/report.h"
#include "bench/harness/timing.h"

/* For the dedup ids, so that only their number differs. */
#define FEW_GROUPS 1000

static const struct contender contenders[] = {
	{ .name = SYSV_MSG, &sysv_transport },
	{ .name = "messages", &sqsq_transport },
	{ .name = "tenants", &sqsq_transport, .tenants = true },
	{ .name = "FIFO groups", &sqsq_transport, .fifo_dedup = SQSQ_DEDUP_OFF },
	{ .name = "dedup ids", &sqsq_transport, .fifo_dedup = SQSQ_DEDUP_ID },
	{},
};

static void time_batches(struct channel *channel, void (*move)(struct channel *, unsigned int),
			 unsigned int count, struct stopwatch *watch)
{
	for (unsigned int done = 0; done < count; done += channel->load.batch) {
		stopwatch_start(watch);
		move(channel, channel->load.batch);
		stopwatch_stop(watch);
	}
}

static void measure(const struct contender *contender, const struct workload *load)
{
	unsigned int depth = round_up(MAX(load->depth, 1), load->batch);
	unsigned int total = round_up(load->messages, depth);
	/* Ids pile up although their messages leave at once. */
	bool only_ids = contender->fifo_dedup == SQSQ_DEDUP_ID;
	unsigned int burst = only_ids ? load->batch : depth;
	bool is_peer = contender->transport != &sqsq_transport;
	struct stopwatch sends = {}, receives = {};
	struct workload own = *load;
	struct channel *channel;

	own.groups = only_ids ? FEW_GROUPS : depth;
	channel = channel_create(contender, &own, is_peer ? depth : load->batch, false);
	if (!channel)
		return;
	for (unsigned int done = 0; done < total; done += burst) {
		if (only_ids && done % depth == 0) {
			channel_flush(channel);
			channel_must(channel, sqsq_purge(channel_queue(channel)));
		}
		time_batches(channel, channel_send, burst, &sends);
		time_batches(channel, channel_receive, burst, &receives);
	}
	channel_flush(channel);
	expect_balanced(channel->payloads.balance);
	channel_destroy(channel);
	report_row(contender->name,
		   FIGURES({ "send", (double)sends.total / total },
			   { "receive", (double)receives.total / total },
			   { "slowest", (double)MAX(sends.slowest, receives.slowest) }));
}

const struct suite scale_suite = {
	.name = "scale",
	.summary = "few against many messages, groups or dedup ids",
	.title = "time for a message while the queue grows from nothing to --depth of the\n"
		 "things named, and drains. Growing its tables is included.",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "send", .heading = "send" },
		{ .key = "receive", .heading = "receive and delete" },
		{ .key = "slowest", .heading = "slowest call" },
		{},
	},
	.depth = "1000,100000",
	.batch = "10",
	.measure = measure,
};
