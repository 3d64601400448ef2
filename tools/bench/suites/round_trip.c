// SPDX-License-Identifier: GPL-2.0
/* A request and its reply between two processes, on two CPUs if there are two. */
#include <sys/mman.h>

#include "bench/harness/report.h"
#include "bench/harness/timing.h"
#include "bench/harness/workers.h"

/* A round trip costs about this many plain messages, so fewer are made. */
#define MESSAGES_PER_TRIP 5

static const struct contender contenders[] = {
	{ .name = POSIX_MQ, &mq_transport },
	{ .name = SYSV_MSG, &sysv_transport },
	{ .name = "Unix socket", &socket_transport },
	{ .name = "POSIX mq, epoll", &mq_transport, .waiting = WAIT_IN_EPOLL },
	{ .name = "POSIX mq, busy-polling", &mq_transport, .waiting = WAIT_BUSILY },
	{ .name = "sqsq", &sqsq_transport },
	{ .name = "sqsq, exchange", &sqsq_transport, .exchanges = true },
	{ .name = "sqsq, no spin", &sqsq_transport, .bind_flags = SQSQ_NO_SPIN },
	{ .name = "sqsq, epoll", &sqsq_transport, .waiting = WAIT_IN_EPOLL },
	{},
};

struct trips {
	unsigned int each;	/* for a pair */
	uint64_t *times;
};

static void ask_or_answer(const struct job *job, unsigned int index)
{
	struct channel *inbox = job->channels[index], *outbox = job->channels[index ^ 1];
	const struct trips *trips = job->context;
	uint64_t *times = trips->times + index / 2 * trips->each;
	uint64_t last = now_ns();

	if (index % 2) {
		channel_receive(inbox, 1);
		for (unsigned int i = 1; i < trips->each; i++)
			channel_send_and_receive(outbox, inbox);
		channel_send(outbox, 1);
		return;
	}
	for (unsigned int i = 0; i < trips->each; i++) {
		channel_send_and_receive(outbox, inbox);
		times[i] = now_ns() - last;
		last += times[i];
	}
}

static void measure(const struct contender *contender, const struct workload *load)
{
	struct trips trips = { .each = 1 + load->messages / MESSAGES_PER_TRIP / load->pairs };
	struct job job = { .workers = 2 * load->pairs, .channel_count = 2 * load->pairs,
			   .work = ask_or_answer, .context = &trips };
	size_t count = (size_t)trips.each * load->pairs;
	struct job_cost cost;

	/* On a shared CPU, polling would only measure the scheduler's time slice. */
	if (contender->waiting == WAIT_BUSILY && job.workers > cpu_count())
		return;
	if (!job_create_channels(&job, contender, load, 1, true))
		return;
	trips.times = allocate_shared(count * sizeof(*trips.times));
	cost = run_job(&job);
	job_destroy_channels(&job);
	sort_times(trips.times, count);
	report_row(contender->name,
		   FIGURES({ "median", percentile(trips.times, count, 50) },
			   { "p99", percentile(trips.times, count, 99) },
			   { "mean", (double)cost.wall_ns / trips.each },
			   { "cpu_time", (double)cost.cpu_ns / count }));
	munmap(trips.times, count * sizeof(*trips.times));
}

const struct suite round_trip_suite = {
	.name = "round-trip",
	.summary = "request and reply between two processes",
	.title = "time for a request and its reply, between each of --pairs of processes.\n"
		 "CPU time is that of both. Ratios are of medians; over 1x is faster.",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "median", .heading = "median" },
		{ .key = "p99", .heading = "p99" },
		{ .key = "mean", .heading = "mean" },
		{ .key = "cpu_time", .heading = "CPU time" },
		PEER_COLUMNS("median"),
		{},
	},
	.pairs = "1",
	.measure = measure,
};
