// SPDX-License-Identifier: GPL-2.0
/* What it costs to keep messages on disk, and to get them back. */
#include <sys/mman.h>

#include "bench/harness/disk.h"
#include "bench/harness/report.h"
#include "bench/harness/workers.h"

#define LAZY .durability = SQSQ_DURABILITY_LAZY
#define SYNC .durability = SQSQ_DURABILITY_SYNC
#define MEMORY .durability = SQSQ_DURABILITY_MEMORY

static struct channel *create_on_disk(const struct contender *contender,
				      const struct workload *load)
{
	if (!disk_is_usable(contender))
		return NULL;
	return channel_create(contender, load, load->batch, false);
}

static void measure_lazy(const struct contender *contender, const struct workload *load)
{
	struct channel *channel = create_on_disk(contender, load);
	uint64_t start;
	double time;

	if (!channel)
		return;
	disk_flush(channel);
	time = channel_cycle(channel, load->batch, load->messages);
	start = busy_ns();
	disk_flush(channel);
	time += (double)(int64_t)(busy_ns() - start) / load->messages;
	channel_destroy(channel);
	report_row(contender->name, FIGURES({ "time", time }));
}

const struct suite lazy_suite = {
	.name = "lazy",
	.summary = "a consumer that keeps up, with the keeper at work",
	.title = "time to send, receive and delete a message, the keeper's included.\n"
		 "A FIFO message has a dedup id, which stays and so reaches the disk.",
	.contenders = (const struct contender[]){
		{ .name = "standard, memory", &sqsq_transport, MEMORY },
		{ .name = "standard, lazy", &sqsq_transport, LAZY },
		{ .name = "FIFO, memory", &sqsq_transport, MEMORY, .fifo_dedup = SQSQ_DEDUP_ID },
		{ .name = "FIFO, lazy", &sqsq_transport, LAZY, .fifo_dedup = SQSQ_DEDUP_ID },
		{},
	},
	.columns = (const struct column[]){ { .key = "time", .heading = "time" }, {} },
	.groups = "100",
	.batch = "10",
	.measure = measure_lazy,
};

static void measure_backlog(const struct contender *contender, const struct workload *load)
{
	struct workload own = *load;
	struct channel *channel;
	uint64_t start;
	double time, recovery;

	own.depth = load->messages;
	channel = create_on_disk(contender, &own);
	if (!channel)
		return;
	disk_flush(channel);
	start = busy_ns();
	channel_send(channel, load->messages);
	disk_flush(channel);
	time = (double)(int64_t)(busy_ns() - start) / load->messages;

	contender->transport->stop(channel);
	disk_drop_caches();
	start = busy_ns();
	channel_must(channel, contender->transport->start(channel));
	channel_receive(channel, load->batch);
	recovery = (double)(int64_t)(busy_ns() - start) / load->messages;
	channel_flush(channel);
	channel_destroy(channel);
	report_row(contender->name, FIGURES({ "time", time }, { "recovery", recovery }));
}

const struct suite backlog_suite = {
	.name = "backlog",
	.summary = "a backlog that all reaches the disk, and its recovery",
	.title = "CPU time of the whole machine for a message: to send it and have it on disk,\n"
		 "and to start again with a cold cache. The peers flush once a second.",
	.contenders = (const struct contender[]){
		{ .name = "beanstalkd", &beanstalkd_transport, LAZY },
		{ .name = "Redis Streams", &redis_transport, LAZY },
		{ .name = "sqsq lazy", &sqsq_transport, LAZY },
		{},
	},
	.columns = (const struct column[]){
		{ .key = "time", .heading = "send and save" },
		{ .key = "recovery", .heading = "recover" },
		{},
	},
	.batch = "64",
	.measure = measure_backlog,
};

/* What it has sent is received once the clock has stopped, by the first process. */
static void send_share(const struct job *job, unsigned int index)
{
	struct channel *channel = job->channels[0];
	uint64_t *balances = job->context;

	for (unsigned int sent = 0; sent < channel->load.messages; sent += channel->load.batch) {
		channel_send(channel, channel->load.batch);
		watchdog_feed(channel->load.batch);
	}
	balances[index] = channel->payloads.balance;
	channel->payloads.balance = 0;
}

static void measure_sync(const struct contender *contender, const struct workload *load)
{
	struct job job = { .workers = load->pairs, .channel_count = 1, .work = send_share };
	size_t size = load->pairs * sizeof(uint64_t);
	struct workload own = *load;
	struct channel *channel;
	uint64_t *balances;
	double time;

	own.messages = round_up(load->messages / load->pairs ?: 1, load->batch);
	channel = create_on_disk(contender, &own);
	if (!channel)
		return;
	job.channels[0] = channel;
	job.context = balances = allocate_shared(size);
	time = (double)run_job(&job).wall_ns / own.messages / load->pairs;
	for (unsigned int i = 0; i < load->pairs; i++)
		channel->payloads.balance += balances[i];
	channel_receive(channel, own.messages * load->pairs);
	channel_flush(channel);
	expect_balanced(channel->payloads.balance);
	munmap(balances, size);
	channel_destroy(channel);
	report_row(contender->name, FIGURES({ "time", time }, { "per_second", SQSQ_SEC / time }));
}

const struct suite sync_suite = {
	.name = "sync",
	.summary = "sends that return once they are on disk",
	.title = "--pairs senders to one queue. Each contender flushes before it answers.",
	.contenders = (const struct contender[]){
		{ .name = "beanstalkd", &beanstalkd_transport, SYNC },
		{ .name = "Redis Streams", &redis_transport, SYNC },
		{ .name = "sqsq sync", &sqsq_transport, SYNC },
		{},
	},
	.columns = (const struct column[]){
		{ .key = "time", .heading = "time" },
		{ .key = "per_second", .heading = "a second" },
		{},
	},
	.pairs = "1,16",
	.batch = "1,10",
	.measure = measure_sync,
};
