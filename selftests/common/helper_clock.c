// SPDX-License-Identifier: GPL-2.0
/* Time, counted from the start of the test. */
#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "helpers.h"

static uint64_t start;

uint64_t clock_ns(clockid_t clock)
{
	struct timespec now;

	must(clock_gettime(clock, &now));
	return now.tv_sec * SQSQ_SEC + now.tv_nsec;
}

void start_clock(void)
{
	start = clock_ns(CLOCK_MONOTONIC);
}

uint64_t elapsed(void)
{
	return clock_ns(CLOCK_MONOTONIC) - start;
}

void sleep_until(uint64_t moment)
{
	struct timespec end = {
		.tv_sec = (time_t)((start + moment) / SQSQ_SEC),
		.tv_nsec = (long)((start + moment) % SQSQ_SEC),
	};

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) == EINTR)
		;
}

void sleep_until_just_before(uint64_t moment)
{
	sleep_until(moment - SLACK);
}

void sleep_until_just_after(uint64_t moment)
{
	sleep_until(moment + SLACK);
}

void keep_waiting(uint64_t deadline, const char *condition)
{
	if (elapsed() > deadline)
		give_up("waited in vain for %s", condition);
	usleep(500);
}
