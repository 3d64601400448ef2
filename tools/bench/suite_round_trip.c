// SPDX-License-Identifier: GPL-2.0
/* A request and its reply between two processes, on two CPUs if there are two. */
#include <stdlib.h>
#include <sys/mman.h>

#include "report.h"
#include "workers.h"

/* A round trip costs about this many plain messages, so fewer are made. */
#define MESSAGES_PER_TRIP 5

static const struct contender contenders[] = {
	{ .name = POSIX_MQ, &mq_transport },
	{ .name = SYSV_MSG, &sysv_transport },
	{ .name = "Unix socket", &socket_transport },
	{ .name = "POSIX mq, busy-polling", &mq_transport, .busy_polls = true },
	{ .name = "sqsq", &sqsq_transport },
	{ .name = "sqsq, no spin", &sqsq_transport, .bind_flags = SQSQ_NO_SPIN },
};

struct trips {
	unsigned int count;
	uint64_t *times;
};

static void ask_or_answer(const struct job *job, unsigned int index)
{
	struct channel *requests = job->channels[0], *replies = job->channels[1];
	const struct trips *trips = job->context;
	uint64_t last = now_ns();

	for (unsigned int i = 0; i < trips->count; i++) {
		if (index) {
			channel_receive(requests, 1);
			channel_send(replies, 1);
		} else {
			channel_send(requests, 1);
			channel_receive(replies, 1);
			trips->times[i] = now_ns() - last;
			last += trips->times[i];
		}
	}
}

static int compare_times(const void *a, const void *b)
{
	const uint64_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

static double percentile(const struct trips *sorted, unsigned int percent)
{
	size_t rank = (uint64_t)sorted->count * percent / 100;

	return sorted->times[rank];
}

static void measure(const struct contender *contender, const struct workload *load,
		    struct trips *trips)
{
	struct job job = { .workers = 2, .work = ask_or_answer, .context = trips };
	struct job_cost cost;

	job.channels[0] = channel_create(contender, load, 1, true);
	job.channels[1] = job.channels[0] ? channel_create(contender, load, 1, true) : NULL;
	if (job.channels[1]) {
		cost = run_job(&job);
		qsort(trips->times, trips->count, sizeof(*trips->times), compare_times);
		report_row(contender->name,
			   json_pack("{sf sf sf}", "median", percentile(trips, 50),
				     "p99", percentile(trips, 99),
				     "cpu_time", (double)cost.cpu_ns / trips->count));
	}
	channel_destroy(job.channels[0]);
	channel_destroy(job.channels[1]);
}

static void run(const struct workload *load)
{
	struct trips trips = { .count = 1 + load->messages / MESSAGES_PER_TRIP };
	size_t size = trips.count * sizeof(*trips.times);

	trips.times = allocate_shared(size);
	/* On one CPU, polling would only measure the scheduler's time slice. */
	for (size_t i = 0; i < ARRAY_SIZE(contenders); i++)
		if (!contenders[i].busy_polls || cpu_count() > 1)
			measure(&contenders[i], load, &trips);
	munmap(trips.times, size);
}

const struct suite round_trip_suite = {
	.name = "round-trip",
	.title = "time for a request and its reply, between two processes.\n"
		 "CPU time is that of both. Ratios are of medians; over 1x is faster.",
	.columns = (const struct column[]){
		{ .key = "median", .heading = "median" },
		{ .key = "p99", .heading = "p99" },
		{ .key = "cpu_time", .heading = "CPU time" },
		PEER_COLUMNS("median"),
		{},
	},
	.run = run,
};
