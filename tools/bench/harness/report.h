/* SPDX-License-Identifier: GPL-2.0 */
/* Results, as one table a suite or as one JSON object a row. */
#ifndef REPORT_H
#define REPORT_H

#include "bench.h"

#define FIGURES_MAX 16

/* Named numbers. Those that are not in use have no key. */
struct figures {
	struct figure {
		const char *key;
		double value;
	} list[FIGURES_MAX];
};

#define FIGURES(...) ((struct figures){ { __VA_ARGS__ } })

void add_figure(struct figures *figures, const char *key, double value);

/* Says what machine the figures come from, and what their unit is. */
void report_start(bool json);
void report_begin_suite(const struct suite *suite);
/* The options behind the rows that follow. Ratios stay among those. */
void report_begin_workload(struct figures options);
/* The keys are those of the suite's columns. Peers must come first. */
void report_row(const char *name, struct figures figures);
__attribute__((format(printf, 2, 3)))
void report_skipped(const char *name, const char *format, ...);
/* Returns how many rows it had. */
size_t report_end_suite(void);

#endif /* REPORT_H */
