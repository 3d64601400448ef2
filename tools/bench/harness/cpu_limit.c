// SPDX-License-Identifier: GPL-2.0
/* A cgroup that holds its processes to a share of one CPU. */
#include <err.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "bench.h"
#include "child.h"
#include "cpu_limit.h"

/* The period of a new cgroup's cpu.max. */
#define PERIOD_US 100000

static bool write_number(const struct cpu_limit *limit, const char *name, unsigned int number)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", limit->cgroup, name);
	file = fopen(path, "r+e");
	if (!file)
		return false;
	fprintf(file, "%u\n", number);
	return fclose(file) == 0;
}

/* A cgroup is busy until its last process has gone. */
static void remove_cgroup(void *path)
{
	while (rmdir(path) && errno == EBUSY)
		settle();
}

bool cpu_limit_create(struct cpu_limit *limit, unsigned int percent)
{
	*limit = (struct cpu_limit){};
	if (percent == 100)
		return true;
	snprintf(limit->cgroup, sizeof(limit->cgroup), "/sys/fs/cgroup/sqsq-bench-%d", getpid());
	limit->janitor = janitor_start(remove_cgroup, limit->cgroup);
	return mkdir(limit->cgroup, 0755) == 0 &&
	       write_number(limit, "cpu.max", PERIOD_US / 100 * percent);
}

void cpu_limit_join(const struct cpu_limit *limit)
{
	if (*limit->cgroup && !write_number(limit, "cgroup.procs", getpid()))
		err(1, "cannot join %s", limit->cgroup);
}

void cpu_limit_remove(struct cpu_limit *limit)
{
	child_stop(limit->janitor);
	if (*limit->cgroup)
		remove_cgroup(limit->cgroup);
}
