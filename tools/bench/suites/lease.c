// SPDX-License-Identifier: GPL-2.0
/* What each operation on a lease costs, as the number of leases grows. */
#include <err.h>
#include <stdlib.h>
#include <sys/param.h>

#include "bench/harness/channel.h"
#include "bench/harness/report.h"
#include "bench/harness/timing.h"

/* Long enough that none runs out, however slow the machine. */
#define LEASE_NS SQSQ_HOUR

static const uint64_t mixed_spread_ns = LEASE_NS;

static const struct contender contenders[] = {
	{ .name = "standard", &sqsq_transport },
	{ .name = "standard, mixed timeouts", &sqsq_transport, .detail = &mixed_spread_ns },
	{ .name = "FIFO", &sqsq_transport, .fifo_dedup = SQSQ_DEDUP_OFF },
	{},
};

enum step { RECEIVE, EXTEND, RELEASE, RECEIVE_AGAIN, DELETE, STEPS };

static const struct column columns[] = {
	[RECEIVE] = { .key = "receive", .heading = "receive" },
	[EXTEND] = { .key = "extend", .heading = "extend" },
	[RELEASE] = { .key = "release", .heading = "release" },
	[RECEIVE_AGAIN] = { .key = "receive_again", .heading = "receive again" },
	[DELETE] = { .key = "delete", .heading = "delete" },
	{ .key = "slowest", .heading = "slowest call" },
	{},
};

struct leases {
	struct channel *channel;
	struct sqsq_lease_op *ops;
	unsigned int count;
	struct stopwatch watches[STEPS];
};

static uint64_t choose_timeout(const struct leases *leases)
{
	const uint64_t *spread_ns = leases->channel->contender->detail;

	return LEASE_NS + (spread_ns ? (uint64_t)(drand48() * *spread_ns) : 0);
}

static void take_all(struct leases *leases, enum step step)
{
	struct channel *channel = leases->channel;
	static struct sqsq_message messages[SQSQ_BATCH_MAX];

	for (unsigned int taken = 0; taken < leases->count;) {
		struct sqsq_receive_options options = { .visibility_ns = choose_timeout(leases) };
		int count;

		stopwatch_start(&leases->watches[step]);
		count = sqsq_receive(channel_queue(channel), messages, channel->load.batch,
				     &options);
		stopwatch_stop(&leases->watches[step]);
		if (!channel_must(channel, count))
			errx(1, "only %u of %u messages could be leased", taken, leases->count);
		for (int i = 0; i < count; i++) {
			payload_check(&channel->payloads, messages[i].body, messages[i].body_len);
			leases->ops[taken++].handle = messages[i].handle;
		}
	}
	expect_balanced(channel->payloads.balance);
}

static void apply_to_all(struct leases *leases, enum step step,
			 int (*call)(struct sqsq *, struct sqsq_lease_op *, unsigned int))
{
	struct channel *channel = leases->channel;
	int batch = channel->load.batch, done;

	for (unsigned int i = 0; i < leases->count; i++)
		leases->ops[i].visibility_ns = step == EXTEND ? choose_timeout(leases) : 0;
	for (unsigned int i = 0; i < leases->count; i += batch) {
		stopwatch_start(&leases->watches[step]);
		done = call(channel_queue(channel), leases->ops + i, batch);
		stopwatch_stop(&leases->watches[step]);
		if (channel_must(channel, done) != batch)
			errx(1, "a running lease was refused");
	}
}

static void run_round(struct leases *leases)
{
	struct payloads *payloads = &leases->channel->payloads;
	uint64_t balance;

	channel_send(leases->channel, leases->count);
	balance = payloads->balance;
	take_all(leases, RECEIVE);
	apply_to_all(leases, EXTEND, sqsq_change_visibility_batch);
	apply_to_all(leases, RELEASE, sqsq_change_visibility_batch);

	/* The same messages are due once more. */
	payloads->balance = balance;
	take_all(leases, RECEIVE_AGAIN);
	apply_to_all(leases, DELETE, sqsq_delete_batch);
}

static void measure(const struct contender *contender, const struct workload *load)
{
	struct leases leases = { .count = round_up(MAX(load->depth, 1), load->batch) };
	unsigned int total = round_up(load->messages, leases.count);
	struct contender roomy = *contender;
	struct workload own = *load;
	struct figures figures = {};
	uint64_t slowest = 0;

	roomy.max_in_flight = leases.count;
	/* A FIFO group that has a lease gives no more, so each message needs its own. */
	own.groups = leases.count;
	leases.channel = channel_create(&roomy, &own, load->batch, false);
	leases.ops = allocate(leases.count, sizeof(*leases.ops));
	for (unsigned int done = 0; done < total; done += leases.count)
		run_round(&leases);
	channel_destroy(leases.channel);
	free(leases.ops);

	for (int step = 0; step < STEPS; step++) {
		add_figure(&figures, columns[step].key, (double)leases.watches[step].total / total);
		slowest = MAX(slowest, leases.watches[step].slowest);
	}
	add_figure(&figures, "slowest", (double)slowest);
	report_row(contender->name, figures);
}

const struct suite lease_suite = {
	.name = "lease",
	.summary = "receive, extend, release and delete, one by one",
	.title = "time for each step in the life of a lease, taken by --depth leases in turn.\n"
		 "Mixed timeouts are random for each receive and for each lease that is extended.\n"
		 "Each FIFO message has its own group.",
	.contenders = contenders,
	.columns = columns,
	.depth = "1000,100000",
	.batch = "10",
	.measure = measure,
};
