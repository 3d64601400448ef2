/* SPDX-License-Identifier: GPL-2.0 */
/* What is measured. */
#ifndef CASES_H
#define CASES_H

#include <stdbool.h>
#include <stddef.h>

struct bench_case {
	const char *name, *summary;
	/* Adds one column to the table. */
	void (*measure)(const struct bench_case *self, size_t size, double ioctl_ns);
	bool fifo, grouped, mixed;
};

/* The last has no name. */
extern const struct bench_case cases[];

#endif /* CASES_H */
