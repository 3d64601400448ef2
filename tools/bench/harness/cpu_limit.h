/* SPDX-License-Identifier: GPL-2.0 */
/* A cgroup that holds its processes to a share of one CPU. */
#ifndef CPU_LIMIT_H
#define CPU_LIMIT_H

#include <stdbool.h>
#include <sys/types.h>

struct cpu_limit {
	char cgroup[48];	/* empty if there is no limit */
	pid_t janitor;
};

/*
 * 100 is no limit. Any other @percent fails unless the caller is root and the
 * cpu controller is on. Either way the limit must be removed.
 */
bool cpu_limit_create(struct cpu_limit *limit, unsigned int percent);
/* Moves the calling process in. */
void cpu_limit_join(const struct cpu_limit *limit);
void cpu_limit_remove(struct cpu_limit *limit);

#endif /* CPU_LIMIT_H */
