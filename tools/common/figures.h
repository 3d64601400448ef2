/* SPDX-License-Identifier: GPL-2.0 */
/* The gauges and counters of a queue: one table for stat, list and metrics. */
#ifndef FIGURES_H
#define FIGURES_H

#include "cell.h"
#include "sqsq.h"

struct figure {
	const char *name;	/* as in <linux/sqsq.h>; NULL ends a list */
	size_t offset;		/* in struct sqsq_stat */
	const char *metric;	/* its name for Prometheus, after "sqsq_" */
	const char *help;
};

#define FIGURE(part, field, metric, help) \
	{ #field, offsetof(struct sqsq_stat, part) + offsetof(struct sqsq_##part, field), \
	  (metric), (help) }

extern const struct figure gauge_figures[], counter_figures[];

static inline uint64_t figure_value(const struct figure *figure, const struct sqsq_stat *stat)
{
	return *(const __u64 *)((const char *)stat + figure->offset);
}

/* Makes a cell for each figure of a list, from @cell on. Returns where the next one goes. */
struct cell *add_figures(struct cell *cell, const struct figure *figure,
			 const struct sqsq_stat *stat);

#endif
