// SPDX-License-Identifier: GPL-2.0
/*
 * The module's clock runs during a call, and the model's cannot. So time is cut
 * into ticks: calls are made in the first quarter of one, and every period ends
 * in the rest of one. No call then races a deadline.
 */
#include <stdlib.h>
#include <time.h>

#include "checker.h"

/* The defaults of 30 seconds and 5 minutes each end a third of the way into one. */
#define TICK (900 * SQSQ_MSEC)
#define TIME_FOR_CALLS (TICK / 4)

uint64_t now;
static uint64_t realtime_at_start;

void start_ticking(void)
{
	realtime_at_start = clock_ns(CLOCK_REALTIME);
	start_clock();
	/* To the model, time zero means never. */
	pass_ticks(1);
}

void leave_if_overrun(void)
{
	if (elapsed() > now + TIME_FOR_CALLS)
		exit(ROUND_OVERRAN);
}

void pass_ticks(unsigned int ticks)
{
	leave_if_overrun();
	now += ticks * TICK;
	trace("tick %ld", now / TICK);
	sleep_until(now);
	catch_up_everywhere();
}

void make_time_for_a_step(void)
{
	if (elapsed() > now + TIME_FOR_CALLS / 4)
		pass_ticks(1);
}

uint64_t random_period(unsigned int max_ticks)
{
	return below(max_ticks) * TICK + TICK / 2;
}

uint64_t whole_ticks(uint64_t age)
{
	return (age + TICK / 2) / TICK * TICK;
}

uint64_t moment_of(uint64_t timestamp)
{
	return timestamp ? whole_ticks(timestamp - realtime_at_start) : 0;
}
