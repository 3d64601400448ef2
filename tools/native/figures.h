/* SPDX-License-Identifier: GPL-2.0 */
/* Samples of time, and the table of their medians: a row for each step, a column for each size. */
#ifndef FIGURES_H
#define FIGURES_H

#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define SIZES_MAX	8
/* For each figure. */
#define SAMPLES		200

/* Starts as zero. */
struct samples {
	double times[SAMPLES];
	unsigned int count;
};

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

static inline void add_sample(struct samples *samples, double time)
{
	samples->times[samples->count++] = time;
}

double median(struct samples *samples);

/* Gives a row its next column. A @batch of zero is for a step that has none. */
void table_add(const char *step, unsigned int batch, double time);
/* As Markdown. The table is then empty again. */
void table_print(const size_t *sizes, unsigned int count);

#endif /* FIGURES_H */
