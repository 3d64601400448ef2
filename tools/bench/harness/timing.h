/* SPDX-License-Identifier: GPL-2.0 */
/* Timing single calls, and ranking the times. */
#ifndef TIMING_H
#define TIMING_H

#include "bench.h"

/* Starts as zero. */
struct stopwatch {
	uint64_t started, total, slowest;
};

static inline void stopwatch_start(struct stopwatch *watch)
{
	watch->started = now_ns();
}

/* Adds the time since the start, less what reading the clock takes. */
void stopwatch_stop(struct stopwatch *watch);

void sort_times(uint64_t *times, size_t count);

static inline double percentile(const uint64_t *sorted, size_t count, unsigned int percent)
{
	size_t rank = count * percent / 100;

	return sorted[rank];
}

#endif /* TIMING_H */
