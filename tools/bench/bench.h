/* SPDX-License-Identifier: GPL-2.0 */
/* What every part of sqsq-bench shares: the workload, the suites and the machine. */
#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* One combination of the options. */
struct workload {
	unsigned int size;
	unsigned int groups;
	unsigned int depth;
	unsigned int pairs;
	unsigned int batch;
	unsigned int messages;	/* a multiple of @batch */
};

struct column {
	const char *key;	/* in a row's JSON */
	const char *heading;
	int decimals;
	const char *ratio_of;	/* if set, the cell compares this key with that of @peer's row */
	const char *peer;
};

struct suite {
	const char *name;
	const char *title;
	const struct column *columns;	/* up to one without a key */
	/* Defaults, written as the options are. NULL if the suite has no use for one. */
	const char *groups, *depth, *pairs, *batch;
	void (*run)(const struct workload *load);
};

extern const struct suite ipc_suite, round_trip_suite, throughput_suite, lease_suite, dedup_suite;

static inline unsigned int round_up(unsigned int value, unsigned int step)
{
	return (value + step - 1) / step * step;
}

/* machine.c */

enum machine_kind {
	MACHINE_REAL,
	MACHINE_GUEST,		/* of tools/vm/run */
	MACHINE_COUNTING_GUEST,	/* of tools/vm/run --count: a nanosecond is an instruction */
};

enum machine_kind machine_kind(void);
unsigned int cpu_count(void);
/* Takes the CPUs that the process may use in turn, so @index may be any number. */
void pin_to_cpu(unsigned int index);
uint64_t clock_ns(clockid_t clock);

static inline uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* Zeroed memory. Like every helper here, it ends the program if it fails. */
void *allocate(size_t count, size_t size);

#endif /* BENCH_H */
