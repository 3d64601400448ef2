// SPDX-License-Identifier: GPL-2.0
/* Each case brings a queue to a size, and keeps it there while rounds of calls are timed. */
#include <stdlib.h>
#include <sys/param.h>

#include "cases.h"
#include "figures.h"
#include "host.h"

#define FILL_BATCH	64
#define DEDUP_GROUPS	100
/* Longer than the default visibility, as a worker's extension makes a lease end later. */
#define EXTENSION_NS	SQSQ_MINUTE

#define for_each_batch(batch) \
	for (const unsigned int *each = (const unsigned int[]){ 1, 10, 64, 0 }; ((batch) = *each); each++)

static void measure_cycle(struct shape shape, size_t size)
{
	unsigned int batch;

	traffic_begin(shape, size, size);
	for (size_t filled = 0; filled < size; filled += ROUND) {
		send_new(FILL_BATCH, true);
		/* Mixed input keeps only its first round as a backlog, but fills the window. */
		if (shape.mixed && filled)
			consume(FILL_BATCH);
	}
	for_each_batch(batch) {
		struct samples sends = {}, receives = {};

		while (sends.count < SAMPLES) {
			add_sample(&sends, send_new(batch, true));
			add_sample(&receives, consume(batch));
		}
		table_add("Send", batch, median(&sends));
		table_add("Receive and delete", batch, median(&receives));
		table_add("Estimate: both, with ioctls", batch,
			  median(&sends) + median(&receives) + 2 * host_ioctl_ns / batch);
	}
	expect_equal("redeliveries", engine_stat().counters.redelivered, 0);
	traffic_end();
}

/* Exchanges each of the first round's leases for any other. */
static void shuffle_into_first(struct leases *held, size_t rounds)
{
	for (int i = 0; i < ROUND; i++) {
		struct leases *other = &held[random() % rounds];
		struct sqsq_lease_op op = held->ops[i];
		uint32_t serial = held->serials[i];
		int at = random() % ROUND;

		held->ops[i] = other->ops[at];
		held->serials[i] = other->serials[at];
		other->ops[at] = op;
		other->serials[at] = serial;
	}
}

static void measure_leases(struct shape shape, size_t size)
{
	struct leases *held = allocate(howmany(size, ROUND), sizeof(*held));
	size_t rounds = 0, extended = 0;
	unsigned int batch;

	traffic_begin(shape, 0, 0);
	do {
		send_new(FILL_BATCH, false);
		receive_only(FILL_BATCH, &held[rounds++]);
	} while (rounds * ROUND < size);
	for_each_batch(batch) {
		struct samples receives = {}, extensions = {}, deletes = {};

		for (; receives.count < SAMPLES; extended += ROUND) {
			shuffle_into_first(held, rounds);
			add_sample(&extensions, extend_leases(batch, held, EXTENSION_NS));
			/* Or else the deletes would find their messages in the cache. */
			shuffle_into_first(held, rounds);
			add_sample(&deletes, delete_leases(batch, held));
			send_new(FILL_BATCH, false);
			add_sample(&receives, receive_only(batch, held));
		}
		table_add("Receive", batch, median(&receives));
		table_add("Extend", batch, median(&extensions));
		table_add("Delete", batch, median(&deletes));
	}
	table_add("Expire", 0, (double)pass_time(EXTENSION_NS) / (double)(rounds * ROUND));
	expect_equal("leases extended", engine_stat().counters.extended, extended);
	expect_equal("leases expired", engine_stat().counters.leases_expired, rounds * ROUND);
	free(held);
	traffic_end();
}

static void measure_dedup(struct shape shape, size_t size)
{
	size_t ids = roundup(size, ROUND);
	struct samples expiries;
	unsigned int batch;

	traffic_begin(shape, DEDUP_GROUPS, ids);
	for (size_t filled = 0; filled < ids; filled += ROUND) {
		pass_time(ROUND * TICK_NS);
		send_new(FILL_BATCH, false);
		consume(FILL_BATCH);
	}
	for_each_batch(batch) {
		struct samples sends = {}, duplicates = {};

		for (expiries.count = 0; expiries.count < SAMPLES;) {
			add_sample(&expiries, (double)pass_time(ROUND * TICK_NS) / ROUND);
			expect_equal("ids in the window", engine_stat().gauges.dedup_ids, ids - ROUND);
			add_sample(&sends, send_new(batch, false));
			add_sample(&duplicates, send_duplicates(batch, ids));
			consume(FILL_BATCH);
		}
		table_add("Send with a new id", batch, median(&sends));
		table_add("Send a duplicate", batch, median(&duplicates));
	}
	table_add("Expire an id", 0, median(&expiries));
	traffic_end();
}

const struct bench_case cases[] = {
	{ "standard", "A standard queue with a backlog of N messages", measure_cycle, {} },
	{ "tenants", "A standard queue with a backlog of N messages, over N tenants",
	  measure_cycle, { .tenants = true } },
	{ "fifo", "A FIFO queue with N messages, groups and dedup ids; each send expires an id",
	  measure_cycle, { .fifo = true } },
	{ "mixed-tenants", "Bodies of 30 to 300 bytes, a backlog of 640, and N skewed tenants",
	  measure_cycle, { .tenants = true, .mixed = true } },
	{ "mixed-fifo", "Bodies of 30 to 300 bytes, a backlog of 640, and N skewed groups and ids",
	  measure_cycle, { .fifo = true, .mixed = true } },
	{ "leases", "N messages in flight, which are extended and deleted in random order",
	  measure_leases, {} },
	{ "dedup", "A short FIFO queue with 100 groups, and N ids in its window",
	  measure_dedup, { .fifo = true } },
	{},
};
