/* SPDX-License-Identifier: GPL-2.0 */
/* Results, as one table a suite or as one JSON object a row. */
#ifndef REPORT_H
#define REPORT_H

#include <jansson.h>

#include "bench.h"

/* Says what machine the figures come from, and what their unit is. */
void report_start(bool json);
void report_begin_suite(const struct suite *suite);
/* Takes over an object of the options behind the rows that follow. Ratios stay among those. */
void report_begin_workload(json_t *options);
/* Takes over an object with the keys of the suite's columns. Peers must come first. */
void report_row(const char *name, json_t *figures);
__attribute__((format(printf, 2, 3)))
void report_skipped(const char *name, const char *format, ...);
/* Returns how many rows it had. */
size_t report_end_suite(void);

#endif /* REPORT_H */
