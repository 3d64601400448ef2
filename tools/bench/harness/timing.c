// SPDX-License-Identifier: GPL-2.0
/* Timing single calls, and ranking the times. */
#include <stdlib.h>
#include <sys/param.h>

#include "timing.h"

#define CLOCK_TRIALS 100

static uint64_t measure_clock(void)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < CLOCK_TRIALS; i++) {
		uint64_t start = now_ns(), time = now_ns() - start;

		least = MIN(least, time);
	}
	return least;
}

void stopwatch_stop(struct stopwatch *watch)
{
	static uint64_t clock_cost = UINT64_MAX;
	uint64_t time = now_ns() - watch->started;

	if (clock_cost == UINT64_MAX)
		clock_cost = measure_clock();
	time -= MIN(time, clock_cost);
	watch->total += time;
	watch->slowest = MAX(watch->slowest, time);
}

static int compare_times(const void *a, const void *b)
{
	const uint64_t *left = a, *right = b;

	return (*left > *right) - (*left < *right);
}

void sort_times(uint64_t *times, size_t count)
{
	qsort(times, count, sizeof(*times), compare_times);
}
