// SPDX-License-Identifier: GPL-2.0
/*
 * The module's clock runs during a call, and the model's cannot. So time is cut
 * into ticks: calls are made in the first quarter of one, and every period ends
 * in the rest of one. No call then races a deadline.
 */
#include <stdlib.h>
#include <time.h>

#include "checker.h"

/* With either, the defaults of 30 seconds and 5 minutes end a third of the way into a tick. */
#define TICK (90 * SQSQ_MSEC)
#define DEBUG_KERNEL_TICK (10 * TICK)

uint64_t now;
static uint64_t tick, time_for_calls, realtime_at_start;
static unsigned int steps_in_tick;

void start_ticking(void)
{
	tick = scaled(1) ? TICK : DEBUG_KERNEL_TICK;
	time_for_calls = tick / 4;
	realtime_at_start = clock_ns(CLOCK_REALTIME);
	start_clock();
	/* To the model, time zero means never. */
	pass_ticks(1);
}

void leave_if_overrun(void)
{
	if (elapsed() > now + time_for_calls)
		exit(ROUND_OVERRAN);
}

void pass_ticks(unsigned int ticks)
{
	leave_if_overrun();
	steps_in_tick = 0;
	now += ticks * tick;
	trace("tick %ld", now / tick);
	sleep_until(now);
	catch_up_everywhere();
}

/* Goes by steps and not by the clock, so that a replay has the same ticks. */
void make_time_for_a_step(void)
{
	if (++steps_in_tick >= profile.steps_per_tick)
		pass_ticks(1);
}

uint64_t random_period(unsigned int max_ticks)
{
	return below(max_ticks) * tick + tick / 2;
}

uint64_t whole_ticks(uint64_t age)
{
	return (age + tick / 2) / tick * tick;
}

uint64_t moment_of(uint64_t timestamp)
{
	return timestamp ? whole_ticks(timestamp - realtime_at_start) : 0;
}
