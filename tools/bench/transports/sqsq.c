// SPDX-License-Identifier: GPL-2.0
/* sqsq, through libsqsq. */
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "bench/harness/channel.h"
#include "bench/harness/disk.h"

/* Each batch overwrites the first 8 bytes; the rest name the slot. */
#define DEDUP_ID_FORMAT "00000000-0000-4000-8000-%012x"
#define DEDUP_ID_SIZE 40
#define GROUP_SIZE 24
/* The length of the series of skewed groups, before it repeats. */
#define SKEWED_TURNS 16384
/* More than a message takes beyond its body, with a group and a lease of its own. */
#define MESSAGE_ROOM 512

static const struct sqsq_attribute attributes[] = {
	{ "content-type", NULL, "application/json", 16 },
	{ "trace-id", NULL, "4bf92f3577b34da6a3ce929d0e0e4736", 32 },
	{ "attempt", "Number", "1", 1 },
};

struct sqsq_channel {
	struct channel channel;
	char name[SQSQ_NAME_SIZE];
	struct sqsq *queue;
	struct sqsq_outgoing *outgoing;
	struct sqsq_message *incoming;
	struct sqsq_receive_options options;	/* with the deletes that are still owed */
	char (*dedup_ids)[DEDUP_ID_SIZE];
	char (*groups)[GROUP_SIZE];		/* taken in turn */
	unsigned int turns, next_turn;
	uint64_t send_wait_ns;
};

static struct sqsq_channel *to_sqsq(struct channel *channel)
{
	return (struct sqsq_channel *)channel;
}

struct sqsq *channel_queue(struct channel *channel)
{
	return to_sqsq(channel)->queue;
}

struct sqsq_stat channel_stat(struct channel *channel)
{
	struct sqsq_stat stat;

	channel_must(channel, sqsq_get_stat(channel_queue(channel), &stat));
	return stat;
}

uint64_t room_for(const struct workload *load)
{
	uint64_t usual = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 16;

	return MAX(usual, (uint64_t)load->depth * (load->size + MESSAGE_ROOM));
}

/* Skewed, the nth group's share of the messages falls as 1/n. */
static void prepare_groups(struct sqsq_channel *self)
{
	bool skewed = self->channel.contender->skewed_groups;
	unsigned int groups = self->channel.load.groups;
	unsigned short seed[3] = {};

	self->turns = skewed ? SKEWED_TURNS : groups;
	self->groups = allocate(self->turns, GROUP_SIZE);
	for (unsigned int i = 0; i < self->turns; i++)
		snprintf(self->groups[i], GROUP_SIZE, "group-%06u",
			 skewed ? (unsigned int)pow(groups + 1, erand48(seed)) - 1 : i);
}

static void prepare_batch(struct sqsq_channel *self)
{
	const struct channel *channel = &self->channel;
	const struct workload *load = &channel->load;

	self->outgoing = allocate(load->batch, sizeof(*self->outgoing));
	self->incoming = allocate(load->batch, sizeof(*self->incoming));
	self->options.deletes = allocate(load->batch, sizeof(*self->options.deletes));
	self->options.wait_ns = channel->blocking ? SQSQ_FOREVER : 0;
	/* However its consumers wait, a producer waits for room in the call. */
	self->send_wait_ns = channel->contender->waiting ? SQSQ_FOREVER : self->options.wait_ns;
	self->dedup_ids = allocate(load->batch, DEDUP_ID_SIZE);
	for (unsigned int i = 0; i < load->batch; i++) {
		self->outgoing[i].body = outgoing_slot(&channel->payloads, i);
		self->outgoing[i].body_len = load->size;
		snprintf(self->dedup_ids[i], DEDUP_ID_SIZE, DEDUP_ID_FORMAT, i);
		if (channel->contender->fifo_dedup == SQSQ_DEDUP_ID)
			self->outgoing[i].dedup_id = self->dedup_ids[i];
		if (channel->contender->attributes) {
			self->outgoing[i].attributes = attributes;
			self->outgoing[i].attribute_count = ARRAY_SIZE(attributes);
		}
	}
	if (channel->contender->fifo_dedup || channel->contender->tenants)
		prepare_groups(self);
}

static int create_queue(struct channel *channel)
{
	static unsigned int created;
	const struct contender *contender = channel->contender;
	struct sqsq_channel *self = to_sqsq(channel);
	/* Temporary, so that no way of ending leaves it behind, but with the usual room. */
	unsigned int flags = SQSQ_CREATE | (channel->folder ? 0 : SQSQ_TEMPORARY) |
			     contender->bind_flags;
	struct sqsq_settings settings = {
		.max_bytes = room_for(&channel->load),
		.max_in_flight = contender->max_in_flight,
		.dedup = contender->fifo_dedup,
		.durability = contender->durability,
	};

	if (channel->folder)
		channel->server = keeper_start(channel->folder);
	prepare_batch(self);
	snprintf(self->name, sizeof(self->name), "sqsq-bench-%d-%u%s", getpid(), created++,
		 contender->fifo_dedup ? ".fifo" : "");
	return sqsq_open(&self->queue, self->name, flags, &settings);
}

/* Separate programs would not share a descriptor. */
static void reopen_queue(struct channel *channel)
{
	struct sqsq_channel *self = to_sqsq(channel);

	sqsq_close(self->queue);
	channel_must(channel,
		     sqsq_open(&self->queue, self->name, channel->contender->bind_flags, NULL));
}

static void stop_keeper(struct channel *channel)
{
	keeper_stop(channel->server);
}

static int start_keeper(struct channel *channel)
{
	channel->server = keeper_start(channel->folder);
	reopen_queue(channel);
	return 0;
}

/* Spells a number as 8 letters, a nibble each, far more cheaply than printf. */
static uint64_t spell(uint32_t number)
{
	uint64_t nibbles = number | (uint64_t)number << 28;

	return (nibbles & 0x0f0f0f0f0f0f0f0f) + 0x6161616161616161;
}

static void label_batch(struct sqsq_channel *self, unsigned int count)
{
	uint64_t batch_id = spell(self->channel.payloads.next_serial);
	unsigned int turn = self->next_turn, turns = self->turns;
	char (*dedup_ids)[DEDUP_ID_SIZE] = self->dedup_ids;

	for (unsigned int i = 0; i < count; i++) {
		memcpy(dedup_ids[i], &batch_id, sizeof(batch_id));
		self->outgoing[i].group = self->groups[turn];
		if (++turn == turns)
			turn = 0;
	}
	self->next_turn = turn;
}

static inline void make_messages(struct sqsq_channel *self, unsigned int count)
{
	struct payloads *payloads = &self->channel.payloads;

	if (self->groups)
		label_batch(self, count);
	payloads_stamp(payloads, count);
	if (payloads->mixed_sizes)
		for (unsigned int i = 0; i < count; i++)
			self->outgoing[i].body_len = payloads->lengths[i];
}

static int send_each(struct sqsq_channel *self, unsigned int count)
{
	const struct sqsq_outgoing *message = self->outgoing, *end = message + count;
	uint64_t wait_ns = self->send_wait_ns;
	int result = 0;

	if (self->channel.contender->sending == POST)
		for (; message < end && result >= 0; message++)
			result = sqsq_post(self->queue, message, wait_ns);
	else
		for (; message < end && result >= 0; message++)
			result = sqsq_send_batch(self->queue, message, 1, NULL, wait_ns);
	return MIN(result, 0);
}

static int send_messages(struct channel *channel, unsigned int count)
{
	struct sqsq_channel *self = to_sqsq(channel);
	int sent;

	make_messages(self, count);
	if (channel->contender->sending != SEND_IN_BATCHES)
		return send_each(self, count);
	if (count == 1 && !self->send_wait_ns) {
		sent = sqsq_send(self->queue, self->outgoing, NULL);
		return sent < 0 ? sent : 0;
	}
	sent = sqsq_send_batch(self->queue, self->outgoing, count, NULL, self->send_wait_ns);
	if (sent < 0)
		return sent;
	if (sent != (int)count)
		errx(1, "the queue took only %d of a batch of %u; is it full?", sent, count);
	return 0;
}

static void delete_owed(struct channel *channel)
{
	struct sqsq_channel *self = to_sqsq(channel);
	struct sqsq_receive_options *owed = &self->options;

	if (owed->delete_count)
		channel_must(channel,
			     sqsq_delete_batch(self->queue, owed->deletes, owed->delete_count));
	owed->delete_count = 0;
}

void channel_release(struct channel *channel)
{
	struct sqsq_channel *self = to_sqsq(channel);
	struct sqsq_receive_options *owed = &self->options;

	channel_must(channel,
		     sqsq_change_visibility_batch(self->queue, owed->deletes, owed->delete_count));
	owed->delete_count = 0;
}

/* Finding the last one walks over them all. */
static void check_attributes(const struct sqsq_message *messages, int count)
{
	const struct sqsq_attribute *last = &attributes[ARRAY_SIZE(attributes) - 1];

	for (int i = 0; i < count; i++)
		if (strcmp(sqsq_find_attribute(&messages[i], last->name) ?: "", last->value) != 0)
			payload_damaged();
}

/* Takes the result of a receive, and passes it on. */
static inline int check_messages(struct channel *channel, int count)
{
	struct sqsq_channel *self = to_sqsq(channel);
	const struct sqsq_message *message = self->incoming;
	struct sqsq_lease_op *delete = self->options.deletes;

	if (count < 0)
		return count;
	for (const struct sqsq_message *end = message + count; message < end; message++) {
		payload_check(&channel->payloads, message->body, message->body_len);
		delete++->handle = message->handle;
	}
	self->options.delete_count = count;
	if (channel->contender->attributes)
		check_attributes(self->incoming, count);
	if (channel->contender->separate_delete)
		delete_owed(channel);
	return count;
}

static int receive_messages(struct channel *channel, unsigned int max)
{
	struct sqsq_channel *self = to_sqsq(channel);

	return check_messages(channel, sqsq_receive(self->queue, self->incoming, max, &self->options));
}

static int exchange_messages(struct channel *out, struct channel *in)
{
	struct sqsq_channel *target = to_sqsq(out), *self = to_sqsq(in);
	struct sqsq_output output = { target->queue, target->outgoing, 1, NULL };
	struct sqsq_exchange_options options = { &output, 1, target->send_wait_ns, self->options };

	make_messages(target, 1);
	return check_messages(in, sqsq_exchange(self->queue, &options, self->incoming, 1));
}

static int descriptor(struct channel *channel)
{
	return sqsq_fd(channel_queue(channel));
}

static void destroy_queue(struct channel *channel)
{
	struct sqsq_channel *self = to_sqsq(channel);
	struct sqsq_counters totals = channel_stat(channel).counters;

	/* This stands in for reading the status of each delete on the clock. */
	if (totals.deleted + (channel->folder ? channel_stat(channel).gauges.visible : 0) !=
	    totals.sent)
		errx(1, "%s: %llu messages were sent, but %llu deleted", channel->contender->name,
		     totals.sent, totals.deleted);
	if (channel->folder) {
		channel_must(channel, sqsq_destroy(self->queue));
		keeper_stop(channel->server);
	}
	sqsq_close(self->queue);
	free(self->outgoing);
	free(self->incoming);
	free(self->options.deletes);
	free(self->dedup_ids);
	free(self->groups);
}

const struct transport sqsq_transport = {
	.size = sizeof(struct sqsq_channel),
	.create = create_queue,
	.attach = reopen_queue,
	.send = send_messages,
	.receive = receive_messages,
	.exchange = exchange_messages,
	.flush = delete_owed,
	.fd = descriptor,
	.stop = stop_keeper,
	.start = start_keeper,
	.destroy = destroy_queue,
};
