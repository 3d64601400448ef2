// SPDX-License-Identifier: GPL-2.0
/* The cycle of the ipc suite, on input that is less tidy. */
#include <err.h>
#include <sys/param.h>

#include "bench/harness/channel.h"
#include "bench/harness/report.h"

#define MIXED_SIZE_MAX 8192
/* Of this many batches, one meets with its case's trouble. */
#define TROUBLE_PERIOD 10

struct trouble {
	bool duplicates, redeliveries;
};

static const struct trouble duplicates = { .duplicates = true };
static const struct trouble redeliveries = { .redeliveries = true };
static const struct trouble both = { .duplicates = true, .redeliveries = true };

#define STANDARD &sqsq_transport
#define FIFO &sqsq_transport, .fifo_dedup = SQSQ_DEDUP_ID

static const struct contender contenders[] = {
	{ .name = POSIX_MQ, &mq_transport },
	{ .name = POSIX_MQ ", mixed sizes", &mq_transport, .min_size = PAYLOAD_MIN },
	{ .name = SYSV_MSG, &sysv_transport },
	{ .name = SYSV_MSG ", mixed sizes", &sysv_transport, .min_size = PAYLOAD_MIN },
	{ .name = "standard", STANDARD },
	{ .name = "standard, mixed sizes", STANDARD, .min_size = PAYLOAD_MIN },
	{ .name = "standard, attributes", STANDARD, .attributes = true },
	{ .name = "standard, tenants", STANDARD, .tenants = true },
	{ .name = "standard, skewed tenants", STANDARD, .tenants = true, .skewed_groups = true },
	{ .name = "standard, redeliveries", STANDARD, .detail = &redeliveries },
	{ .name = "FIFO", FIFO },
	{ .name = "FIFO, skewed groups", FIFO, .skewed_groups = true },
	{ .name = "FIFO, dedup by body", &sqsq_transport, .fifo_dedup = SQSQ_DEDUP_BODY },
	{ .name = "FIFO, duplicates", FIFO, .detail = &duplicates },
	{ .name = "FIFO, redeliveries", FIFO, .detail = &redeliveries },
	{ .name = "FIFO, everything", FIFO, .min_size = PAYLOAD_MIN, .attributes = true,
	  .skewed_groups = true, .detail = &both },
	{},
};

/* Bodies and dedup ids both follow from the serial number, so going back repeats them. */
static void send_again(struct channel *channel)
{
	uint64_t balance = channel->payloads.balance;

	channel->payloads.next_serial -= channel->load.batch;
	channel_send(channel, channel->load.batch);
	channel->payloads.balance = balance;
}

static void receive_and_release(struct channel *channel)
{
	uint64_t balance = channel->payloads.balance;

	channel_must(channel, channel->contender->transport->receive(channel, channel->load.batch));
	channel_release(channel);
	channel->payloads.balance = balance;
}

static double cycle_with_trouble(struct channel *channel, unsigned int burst)
{
	const struct trouble *trouble = channel->contender->detail;
	unsigned int batch = channel->load.batch, sends = 0, receives = 0;
	uint64_t start = now_ns(), elapsed;
	struct sqsq_counters counters;

	while (sends * batch < channel->load.messages) {
		for (unsigned int done = 0; done < burst; done += batch) {
			channel_send(channel, batch);
			if (sends++ % TROUBLE_PERIOD == 0 && trouble->duplicates)
				send_again(channel);
		}
		for (unsigned int done = 0; done < burst; done += batch) {
			if (receives++ % TROUBLE_PERIOD == 0 && trouble->redeliveries)
				receive_and_release(channel);
			channel_receive(channel, batch);
		}
	}
	channel_flush(channel);
	elapsed = now_ns() - start;

	expect_balanced(channel->payloads.balance);
	counters = channel_stat(channel).counters;
	if (trouble->duplicates != !!counters.duplicates ||
	    trouble->redeliveries != !!counters.redelivered)
		errx(1, "%s: the queue counted %llu duplicates and %llu redeliveries",
		     channel->contender->name, counters.duplicates, counters.redelivered);
	return (double)elapsed / sends / batch;
}

static void measure(const struct contender *contender, const struct workload *load)
{
	unsigned int burst = round_up(MAX(load->depth, 1), load->batch);
	struct workload own = *load;
	struct channel *channel;
	double time;

	if (contender->min_size)
		own.size = MIXED_SIZE_MAX;
	channel = channel_create(contender, &own, burst, false);
	if (!channel)
		return;
	time = contender->detail ? cycle_with_trouble(channel, burst) :
				   channel_cycle(channel, burst, load->messages);
	channel_destroy(channel);
	report_row(contender->name, FIGURES({ "time", time }));
}

const struct suite mix_suite = {
	.name = "mix",
	.summary = "what large bodies, skewed groups, attributes and retries each add",
	.title = "time for a message's whole cycle, as a backlog grows to --depth and drains.\n"
		 "Mixed sizes run from 16 bytes to 8 KiB, as many in each doubling. The nth\n"
		 "skewed group gets 1/n of what the first does. There are three attributes. One\n"
		 "batch in ten is sent twice (duplicates), or is released once (redeliveries).",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "time", .heading = "time" },
		{},
	},
	.groups = "1000",
	.depth = "1000",
	.batch = "10",
	.measure = measure,
};
