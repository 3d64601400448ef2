// SPDX-License-Identifier: GPL-2.0
/* Running one function in several processes at once, each pinned to a CPU. */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workers.h"

struct worker_result {
	uint64_t start_ns, end_ns, cpu_ns;
	uint64_t balance;
};

struct scoreboard {
	pthread_barrier_t ready;
	struct worker_result results[];
};

bool job_create_channels(struct job *job, const struct contender *contender,
			 const struct workload *load, unsigned int capacity, bool blocking)
{
	for (unsigned int i = 0; i < job->channel_count; i++) {
		job->channels[i] = channel_create(contender, load, capacity, blocking);
		if (!job->channels[i]) {
			job->channel_count = i;
			job_destroy_channels(job);
			return false;
		}
	}
	return true;
}

void job_destroy_channels(struct job *job)
{
	while (job->channel_count)
		channel_destroy(job->channels[--job->channel_count]);
}

static void be_worker(const struct job *job, unsigned int index, struct scoreboard *board)
{
	unsigned int channels = job->channel_count;
	struct worker_result *result = &board->results[index];
	uint64_t cpu_before;

	/* If one worker fails, the others would wait for it for ever. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pin_to_cpu(index);
	watchdog_join(index);
	for (unsigned int i = 0; i < channels; i++) {
		struct channel *channel = job->channels[i];

		channel_attach(channel);
		channel->payloads.next_serial += (uint64_t)index * channel->load.messages;
	}
	if (job->prepare)
		job->prepare(job, index);
	pthread_barrier_wait(&board->ready);

	cpu_before = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	result->start_ns = now_ns();
	job->work(job, index);
	for (unsigned int i = 0; i < channels; i++) {
		channel_flush(job->channels[i]);
		result->balance += job->channels[i]->payloads.balance;
	}
	result->end_ns = now_ns();
	result->cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;
}

static struct job_cost add_up(const struct worker_result *results, unsigned int count)
{
	uint64_t start = UINT64_MAX, end = 0, cpu = 0, balance = 0;

	for (unsigned int i = 0; i < count; i++) {
		start = MIN(start, results[i].start_ns);
		end = MAX(end, results[i].end_ns);
		cpu += results[i].cpu_ns;
		balance += results[i].balance;
	}
	expect_balanced(balance);
	return (struct job_cost){ .wall_ns = end - start, .cpu_ns = cpu };
}

struct job_cost run_job(const struct job *job)
{
	size_t size = sizeof(struct scoreboard) + job->workers * sizeof(struct worker_result);
	struct scoreboard *board = allocate_shared(size);
	pthread_barrierattr_t across_processes;
	struct job_cost cost;
	int status;

	pthread_barrierattr_init(&across_processes);
	pthread_barrierattr_setpshared(&across_processes, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&board->ready, &across_processes, job->workers);
	for (unsigned int i = 0; i < job->workers; i++) {
		pid_t pid = fork();

		if (pid < 0)
			err(1, "fork");
		if (!pid) {
			be_worker(job, i, board);
			_exit(0);
		}
	}
	watchdog_start(job->channels[0]->contender->name);
	for (unsigned int i = 0; i < job->workers; i++)
		if (wait(&status) < 0 || status)
			errx(1, "%s: a worker failed", job->channels[0]->contender->name);
	watchdog_stop();
	cost = add_up(board->results, job->workers);
	munmap(board, size);
	return cost;
}
