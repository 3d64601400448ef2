// SPDX-License-Identifier: GPL-2.0
/* What consumers use while there is nothing to do, and how many of them one message wakes. */
#include <err.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench/harness/report.h"
#include "bench/harness/workers.h"

#define IDLE_US 500000

static const struct contender contenders[] = {
	{ .name = POSIX_MQ, &mq_transport },
	{ .name = SYSV_MSG, &sysv_transport },
	{ .name = "sqsq", &sqsq_transport },
	{ .name = "sqsq, epoll", &sqsq_transport, .waiting = WAIT_IN_EPOLL },
	{},
};

/* Worker 0 watches the others. Any that runs, however briefly, moves its CPU clock. */
struct watch {
	pid_t pids[WORKERS_MAX];
	uint64_t cpu_ns[WORKERS_MAX];
	uint64_t idle_cpu_ns, timer_runs;
	unsigned int woken;
};

/* Returns how many waiters have run since the last call, and adds up for how long. */
static unsigned int count_runners(const struct job *job, uint64_t *total_ns)
{
	struct watch *watch = job->context;
	unsigned int runners = 0;

	for (unsigned int i = 1; i < job->workers; i++) {
		/* One that has yet to start, or has ended, reads as zero. */
		uint64_t cpu_ns = 0;
		clockid_t clock;

		if (watch->pids[i] && !clock_getcpuclockid(watch->pids[i], &clock))
			cpu_ns = clock_ns(clock);
		runners += !cpu_ns || cpu_ns != watch->cpu_ns[i];
		if (total_ns)
			*total_ns += cpu_ns - watch->cpu_ns[i];
		watch->cpu_ns[i] = cpu_ns;
	}
	return runners;
}

static uint64_t timer_runs(struct channel *channel)
{
	if (channel->contender->transport != &sqsq_transport)
		return 0;
	return channel_stat(channel).counters.timer_runs;
}

static void watch_waiters(const struct job *job)
{
	struct channel *channel = job->channels[0];
	struct watch *watch = job->context;
	uint64_t runs_before;

	/* Waiters that never came to rest would be ended by the watchdog. */
	do
		settle();
	while (count_runners(job, NULL));

	runs_before = timer_runs(channel);
	usleep(IDLE_US);
	count_runners(job, &watch->idle_cpu_ns);
	watch->timer_runs = timer_runs(channel) - runs_before;

	channel_send(channel, 1);
	while (!watch->woken) {
		settle();
		watch->woken = count_runners(job, NULL);
	}
	channel_send(channel, job->workers - 2);
}

static void watch_or_wait(const struct job *job, unsigned int index)
{
	struct watch *watch = job->context;

	watch->pids[index] = getpid();
	if (index)
		channel_receive(job->channels[0], 1);
	else
		watch_waiters(job);
}

static void measure(const struct contender *contender, const struct workload *load)
{
	struct job job = { .workers = 1 + load->depth, .channel_count = 1, .work = watch_or_wait };
	struct watch *watch;

	if (!load->depth || job.workers > WORKERS_MAX)
		errx(1, "idle takes a --depth from 1 to %d", WORKERS_MAX - 1);
	if (!job_create_channels(&job, contender, load, 1, true))
		return;
	watch = allocate_shared(sizeof(*watch));
	job.context = watch;
	run_job(&job);
	job_destroy_channels(&job);
	report_row(contender->name,
		   FIGURES({ "cpu_time", (double)watch->idle_cpu_ns },
			   { "timer_runs", (double)watch->timer_runs },
			   { "woken", watch->woken }));
	munmap(watch, sizeof(*watch));
}

const struct suite idle_suite = {
	.name = "idle",
	.summary = "the CPU time of waiting consumers, and how many a message wakes",
	.title = "--depth consumers wait: their CPU time and the runs of the queue's timer in\n"
		 "half a second, and how many of them run when one message comes.",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "cpu_time", .heading = "CPU time" },
		{ .key = "timer_runs", .heading = "timer runs" },
		{ .key = "woken", .heading = "woken" },
		{},
	},
	.depth = "64",
	.measure = measure,
};
