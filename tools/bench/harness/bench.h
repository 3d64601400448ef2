/* SPDX-License-Identifier: GPL-2.0 */
/* What every part of sqsq-bench shares: the workload, the suites and the machine. */
#ifndef BENCH_H
#define BENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define WORKERS_MAX 128

/* One combination of the options. */
struct workload {
	unsigned int size;
	unsigned int groups;
	unsigned int depth;
	unsigned int pairs;
	unsigned int queues;
	unsigned int pause_us;
	unsigned int rate;	/* messages a second */
	unsigned int cpu_max;	/* percent of one CPU */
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

struct contender;

struct suite {
	const char *name;
	const char *summary;	/* for --help */
	const char *title;
	const struct contender *contenders;	/* up to one without a name; peers first */
	const struct column *columns;	/* up to one without a key */
	const char *size;	/* the default, if it is not 64 */
	/* Defaults, written as the options are. NULL if the suite has no use for one. */
	const char *groups, *depth, *pairs, *queues, *pause, *rate, *cpu_max, *batch;
	/* Reports one row, or none if the case makes no sense here. */
	void (*measure)(const struct contender *contender, const struct workload *load);
};

extern const struct suite ipc_suite, mixed_suite, mix_suite, round_trip_suite, steady_suite,
	throughput_suite, parallel_suite, lease_suite, dedup_suite, scale_suite, lateness_suite,
	memory_suite, idle_suite, command_suite, operator_suite, post_suite, stage_suite, clients_suite, gateway_suite, lazy_suite,
	backlog_suite, sync_suite, hold_up_suite;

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

/* Lets the kernel finish what it put off, such as freeing a queue. */
void settle(void);

/* Names a file in a new, private folder. Removing it removes the folder too. */
#define PRIVATE_PATH_SIZE 32
void private_path_choose(char path[PRIVATE_PATH_SIZE]);
void private_path_remove(char path[PRIVATE_PATH_SIZE]);

/* Zeroed memory. Like every helper here, it ends the program if it fails. */
void *allocate(size_t count, size_t size);
/* The same, but shared with the processes forked later. Free it with munmap(). */
void *allocate_shared(size_t size);

#endif /* BENCH_H */
