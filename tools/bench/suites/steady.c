// SPDX-License-Identifier: GPL-2.0
/* What spinning costs a receiver whose messages come at a steady rate. */
#include <sys/mman.h>
#include <sys/param.h>

#include "bench/harness/cpu_limit.h"
#include "bench/harness/report.h"
#include "bench/harness/timing.h"
#include "bench/harness/workers.h"

#define NO_SPIN "sqsq, no spin"

static const struct contender contenders[] = {
	{ .name = POSIX_MQ, &mq_transport },
	{ .name = NO_SPIN, &sqsq_transport, .bind_flags = SQSQ_NO_SPIN },
	{ .name = "sqsq", &sqsq_transport },
	{},
};

/* The sender and the receiver share this. */
struct stream {
	struct cpu_limit limit;
	uint64_t receiver_cpu_ns;
	uint64_t times[];	/* of each message: when it was sent, and then how long it took */
};

/* It watches the clock, since a sleep is too coarse for the higher rates. */
static void send_steadily(struct channel *channel, struct stream *stream)
{
	uint64_t start = now_ns(), now;

	for (unsigned int i = 0; i < channel->load.messages; i++) {
		do
			now = now_ns();
		while (now < start + i * SQSQ_SEC / channel->load.rate);
		stream->times[i] = now;
		channel_send(channel, 1);
	}
}

static void receive_and_time(struct channel *channel, struct stream *stream)
{
	uint64_t cpu_before = clock_ns(CLOCK_PROCESS_CPUTIME_ID);

	for (unsigned int i = 0; i < channel->load.messages; i++) {
		channel_receive(channel, 1);
		stream->times[i] = now_ns() - stream->times[i];
	}
	stream->receiver_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;
}

static void limit_receiver(const struct job *job, unsigned int index)
{
	struct stream *stream = job->context;

	if (index)
		cpu_limit_join(&stream->limit);
}

static void send_or_receive(const struct job *job, unsigned int index)
{
	if (index)
		receive_and_time(job->channels[0], job->context);
	else
		send_steadily(job->channels[0], job->context);
}

static void run_stream(const struct contender *contender, const struct workload *load,
		       struct stream *stream)
{
	struct job job = { .workers = 2, .channel_count = 1, .prepare = limit_receiver,
			   .work = send_or_receive, .context = stream };
	unsigned int count = load->messages;
	double wall_ns, cpu_ns;

	if (!job_create_channels(&job, contender, load, MAX(load->depth, 1), true))
		return;
	wall_ns = run_job(&job).wall_ns;
	cpu_ns = stream->receiver_cpu_ns;
	job_destroy_channels(&job);
	sort_times(stream->times, count);
	report_row(contender->name,
		   FIGURES({ "per_second", count / wall_ns * SQSQ_SEC },
			   { "cpu_time", cpu_ns / count },
			   { "cpu_percent", 100 * cpu_ns / wall_ns },
			   { "median", percentile(stream->times, count, 50) },
			   { "p90", percentile(stream->times, count, 90) },
			   { "p99", percentile(stream->times, count, 99) }));
}

static void measure(const struct contender *contender, const struct workload *load)
{
	struct workload own = *load;
	struct stream *stream;
	size_t size;

	if (cpu_count() < 2) {
		report_skipped(contender->name, "the sender needs a CPU of its own");
		return;
	}
	own.messages = MIN(load->messages, load->rate);
	size = sizeof(*stream) + own.messages * sizeof(*stream->times);
	stream = allocate_shared(size);
	if (cpu_limit_create(&stream->limit, load->cpu_max))
		run_stream(contender, &own, stream);
	else
		report_skipped(contender->name, "cannot make a cgroup with cpu.max");
	cpu_limit_remove(&stream->limit);
	munmap(stream, size);
}

const struct suite steady_suite = {
	.name = "steady",
	.summary = "a receiver's CPU time and latency at a steady rate",
	.title = "one message at a time, --rate a second, for a second or until --messages\n"
		 "have gone. CPU time is the receiver's for a message, and over 1x is less. The\n"
		 "percentiles are of the time from send to receive. A peer has room for --depth.",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "per_second", .heading = "a second" },
		{ .key = "cpu_time", .heading = "CPU time" },
		{ .key = "cpu_percent", .heading = "% of a CPU" },
		{ "vs_no_spin", "vs no spin", 2, "cpu_time", NO_SPIN },
		{ .key = "median", .heading = "median" },
		{ .key = "p90", .heading = "p90" },
		{ .key = "p99", .heading = "p99" },
		{},
	},
	.depth = "1000",
	.rate = "1000,5000,12000,25000,50000,100000",
	.cpu_max = "100",
	.measure = measure,
};
