// SPDX-License-Identifier: GPL-2.0
/* How long a queue's callers wait while all of it is being written out. */
#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench/harness/child.h"
#include "bench/harness/disk.h"
#include "bench/harness/report.h"

#define CALL_PERIOD_US 1000

static void save(struct channel *channel)
{
	struct sqsq_settings lazy = { .durability = SQSQ_DURABILITY_LAZY };

	channel_must(channel, sqsq_set(channel_queue(channel), &lazy));
	channel_must(channel, sqsq_flush());
}

static void dump(struct channel *channel)
{
	child_run((const char *[]){ "sqsq", "dump", channel->folder, NULL }, -1, -1);
}

struct writer {
	void (*write)(struct channel *channel);
};

static void set_policy(int policy)
{
	if (sched_setscheduler(0, policy, &(struct sched_param){ policy == SCHED_FIFO }))
		err(1, "cannot change the scheduling policy");
}

/* It counts from when it was due to wake, since on one CPU a held lock shows only there. */
static uint64_t call_until_end_of(pid_t writer, struct channel *channel)
{
	uint64_t slowest = 0;
	int status = 0;

	set_policy(SCHED_FIFO);
	while (!waitpid(writer, &status, WNOHANG)) {
		uint64_t due = now_ns() + CALL_PERIOD_US * SQSQ_USEC, took;

		usleep(CALL_PERIOD_US);
		channel_receive(channel, 1);
		channel_send(channel, 1);
		took = now_ns() - due;
		slowest = MAX(slowest, took);
	}
	set_policy(SCHED_OTHER);
	if (status)
		errx(1, "%s failed", channel->contender->name);
	return slowest;
}

static void measure(const struct contender *contender, const struct workload *load)
{
	const struct writer *writer = contender->detail;
	struct channel *channel;
	uint64_t slowest;
	pid_t pid;

	if (!disk_is_usable(contender))
		return;
	channel = channel_create(contender, load, load->batch, false);
	channel_send(channel, load->depth + 1);
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid) {
		writer->write(channel);
		_exit(0);
	}
	slowest = call_until_end_of(pid, channel);
	channel_flush(channel);
	channel_destroy(channel);
	report_row(contender->name, FIGURES({ "slowest", (double)slowest }));
}

#define WRITER(function) &sqsq_transport, .durability = SQSQ_DURABILITY_MEMORY, \
	.detail = &(const struct writer){ function }

const struct suite hold_up_suite = {
	.name = "hold-up",
	.summary = "the longest that a save or a dump holds up a caller",
	.title = "the slowest receive and send, by a real-time process that makes one every\n"
		 "millisecond, while all of a backlog of --depth is written to disk.",
	.contenders = (const struct contender[]){
		{ .name = "save", WRITER(save) },
		{ .name = "copying dump", WRITER(dump) },
		{},
	},
	.columns = (const struct column[]){ { .key = "slowest", .heading = "slowest" }, {} },
	.depth = "1000000",
	.batch = "64",
	.measure = measure,
};
