/* SPDX-License-Identifier: GPL-2.0 */
/* What is measured. */
#ifndef CASES_H
#define CASES_H

#include "traffic.h"

struct bench_case {
	const char *name, *summary;
	/* Adds one column to the table. */
	void (*measure)(struct shape shape, size_t size);
	struct shape shape;
};

/* The last has no name. */
extern const struct bench_case cases[];

#endif /* CASES_H */
