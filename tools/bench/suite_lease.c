// SPDX-License-Identifier: GPL-2.0
/* What each operation on a lease costs, as the number of leases grows. */
#include <err.h>
#include <stdlib.h>
#include <sys/param.h>

#include "channel.h"
#include "report.h"

/* Long enough that none runs out, however slow the machine. */
#define LEASE_NS SQSQ_HOUR

struct leases {
	struct channel *channel;
	struct sqsq_lease_op *ops;
	unsigned int count;
};

struct lease_times {
	uint64_t take, extend, scatter, release, retake, delete;
};

static uint64_t take_all(struct leases *leases)
{
	const struct sqsq_receive_options options = { .visibility_ns = LEASE_NS };
	struct channel *channel = leases->channel;
	static struct sqsq_message messages[SQSQ_BATCH_MAX];
	uint64_t start = now_ns();

	for (unsigned int taken = 0; taken < leases->count;) {
		int count = sqsq_receive(channel_queue(channel), messages, channel->load.batch,
					 &options);

		if (!channel_must(channel, count))
			errx(1, "only %u of %u messages could be leased", taken, leases->count);
		for (int i = 0; i < count; i++) {
			payload_check(&channel->payloads, messages[i].body, messages[i].body_len);
			leases->ops[taken++].handle = messages[i].handle;
		}
	}
	return now_ns() - start;
}

/* Each entry asks for a visibility of @base_ns plus a random part of @spread_ns. */
static uint64_t apply_to_all(struct leases *leases,
			     int (*call)(struct sqsq *, struct sqsq_lease_op *, unsigned int),
			     uint64_t base_ns, uint64_t spread_ns)
{
	struct channel *channel = leases->channel;
	struct sqsq *queue = channel_queue(channel);
	unsigned int batch = channel->load.batch;
	uint64_t start;

	for (unsigned int i = 0; i < leases->count; i++)
		leases->ops[i].visibility_ns = base_ns + (uint64_t)(drand48() * spread_ns);
	start = now_ns();
	for (unsigned int i = 0; i < leases->count; i += batch)
		if (channel_must(channel, call(queue, leases->ops + i, batch)) != (int)batch)
			errx(1, "a running lease was refused");
	return now_ns() - start;
}

static void run_round(struct leases *leases, struct lease_times *times)
{
	struct payloads *payloads = &leases->channel->payloads;
	uint64_t balance;

	channel_send(leases->channel, leases->count);
	balance = payloads->balance;
	times->take += take_all(leases);
	expect_balanced(payloads->balance);
	times->extend += apply_to_all(leases, sqsq_change_visibility_batch, LEASE_NS, 0);
	times->scatter += apply_to_all(leases, sqsq_change_visibility_batch, LEASE_NS, LEASE_NS);
	times->release += apply_to_all(leases, sqsq_change_visibility_batch, 0, 0);

	/* The same messages are due once more. */
	payloads->balance = balance;
	times->retake += take_all(leases);
	expect_balanced(payloads->balance);
	times->delete += apply_to_all(leases, sqsq_delete_batch, 0, 0);
}

static void measure(struct contender contender, struct workload load)
{
	struct leases leases = { .count = round_up(MAX(load.depth, 1), load.batch) };
	unsigned int total = round_up(load.messages, leases.count);
	struct lease_times times = {};
	double each = 1.0 / total;

	contender.max_in_flight = leases.count;
	/* A FIFO group that has a lease gives no more, so each message needs its own. */
	load.groups = leases.count;
	leases.channel = channel_create(&contender, &load, load.batch, false);
	leases.ops = allocate(leases.count, sizeof(*leases.ops));
	for (unsigned int done = 0; done < total; done += leases.count)
		run_round(&leases, &times);
	channel_destroy(leases.channel);
	free(leases.ops);
	report_row(contender.name,
		   json_pack("{sf sf sf sf sf sf}", "receive", times.take * each,
			     "extend", times.extend * each, "extend_mixed", times.scatter * each,
			     "release", times.release * each, "receive_again", times.retake * each,
			     "delete", times.delete * each));
}

static void run(const struct workload *load)
{
	measure((struct contender){ .name = "sqsq standard", &sqsq_transport }, *load);
	measure((struct contender){ .name = "sqsq FIFO", &sqsq_transport,
				    .fifo_dedup = SQSQ_DEDUP_OFF }, *load);
}

const struct suite lease_suite = {
	.name = "lease",
	.title = "time for each step in the life of a lease, with --depth leases.\n"
		 "\"mixed\" extends them to random ends. Each FIFO message has its own group.",
	.columns = (const struct column[]){
		{ .key = "receive", .heading = "receive" },
		{ .key = "extend", .heading = "extend" },
		{ .key = "extend_mixed", .heading = "mixed" },
		{ .key = "release", .heading = "release" },
		{ .key = "receive_again", .heading = "receive again" },
		{ .key = "delete", .heading = "delete" },
		{},
	},
	.depth = "1000,100000",
	.batch = "10",
	.run = run,
};
