// SPDX-License-Identifier: GPL-2.0
/* How long after a deadline a receiver that waits for it is running again. */
#include <err.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "bench/harness/channel.h"
#include "bench/harness/report.h"
#include "bench/harness/timing.h"

/* Far longer than a spin, so that the receiver is asleep. */
#define TIMEOUT_NS (2 * SQSQ_MSEC)
#define MESSAGES_PER_TIMEOUT 50

/* Each sets a timeout, waits it out, and returns how long the two took. */
struct sleeper {
	uint64_t (*sleep)(struct channel *channel);
	uint64_t delay_ns;
};

static uint64_t sleep_on_timerfd(struct channel *channel __attribute__((unused)))
{
	const struct itimerspec timeout = { .it_value.tv_nsec = TIMEOUT_NS };
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);
	uint64_t start = now_ns(), expiries, time;

	if (timerfd_settime(timer, 0, &timeout, NULL) ||
	    read(timer, &expiries, sizeof(expiries)) < 0)
		err(1, "timerfd");
	time = now_ns() - start;
	close(timer);
	return time;
}

static uint64_t await_message(struct channel *channel, uint64_t start)
{
	uint64_t time;

	channel_receive(channel, 1);
	time = now_ns() - start;
	channel_flush(channel);
	expect_balanced(channel->payloads.balance);
	return time;
}

static uint64_t sleep_through_delay(struct channel *channel)
{
	uint64_t start = now_ns();

	channel_send(channel, 1);
	return await_message(channel, start);
}

static uint64_t sleep_through_lease(struct channel *channel)
{
	const struct sqsq_receive_options brief = { .visibility_ns = TIMEOUT_NS };
	struct sqsq_message message;
	uint64_t start;

	channel_send(channel, 1);
	start = now_ns();
	channel_must(channel, sqsq_receive(channel_queue(channel), &message, 1, &brief));
	return await_message(channel, start);
}

static const struct sleeper timerfd = { .sleep = sleep_on_timerfd };
static const struct sleeper delay = { .sleep = sleep_through_delay, .delay_ns = TIMEOUT_NS };
static const struct sleeper lease = { .sleep = sleep_through_lease };

static const struct contender contenders[] = {
	{ .name = "timerfd", .detail = &timerfd },
	{ .name = "sqsq delay", &sqsq_transport, .detail = &delay },
	{ .name = "sqsq lease", &sqsq_transport, .detail = &lease },
	{},
};

static void measure(const struct contender *contender, const struct workload *load)
{
	const struct sleeper *sleeper = contender->detail;
	const struct sqsq_settings settings = { .delay_ns = sleeper->delay_ns };
	size_t count = 1 + load->messages / MESSAGES_PER_TIMEOUT;
	uint64_t *lateness = allocate(count, sizeof(*lateness));
	struct channel *channel = NULL;

	if (contender->transport) {
		channel = channel_create(contender, load, 1, true);
		channel_must(channel, sqsq_set(channel_queue(channel), &settings));
	}
	for (size_t i = 0; i < count; i++) {
		uint64_t time;

		watchdog_start(contender->name);
		time = sleeper->sleep(channel);
		if (time < TIMEOUT_NS)
			errx(1, "%s ended early", contender->name);
		lateness[i] = time - TIMEOUT_NS;
	}
	watchdog_stop();
	channel_destroy(channel);
	sort_times(lateness, count);
	report_row(contender->name,
		   FIGURES({ "median", percentile(lateness, count, 50) },
			   { "p99", percentile(lateness, count, 99) }));
	free(lateness);
}

const struct suite lateness_suite = {
	.name = "lateness",
	.summary = "from the end of a delay or lease to a waiting receiver's return",
	.title = "time beyond 2 ms, from the call that sets a timeout of that length to the\n"
		 "return of the call that waits for it. Over 1x is sooner.",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "median", .heading = "median" },
		{ .key = "p99", .heading = "p99" },
		{ "vs_timerfd", "vs timerfd", 2, "median", "timerfd" },
		{},
	},
	.measure = measure,
};
