// SPDX-License-Identifier: GPL-2.0
/* The clock, the CPUs, the files and the memory of the machine under test. */
#include <err.h>
#include <libgen.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "bench.h"

/* tools/vm/run describes the guest in this file, and starts it with the mode. */
#define RIG_JOB "/rig/job"
#define RIG_COUNTS "count=true"

#define SETTLE_US 50000

enum machine_kind machine_kind(void)
{
	FILE *job = fopen(RIG_JOB, "re");
	char mode[sizeof(RIG_COUNTS)];
	bool counts;

	if (!job)
		return MACHINE_REAL;
	counts = fgets(mode, sizeof(mode), job) && !strcmp(mode, RIG_COUNTS);
	fclose(job);
	return counts ? MACHINE_COUNTING_GUEST : MACHINE_GUEST;
}

static unsigned int get_allowed_cpus(cpu_set_t *allowed)
{
	if (sched_getaffinity(0, sizeof(*allowed), allowed))
		err(1, "sched_getaffinity");
	return CPU_COUNT(allowed);
}

unsigned int cpu_count(void)
{
	cpu_set_t allowed;

	return get_allowed_cpus(&allowed);
}

void pin_to_cpu(unsigned int index)
{
	cpu_set_t cpus;
	unsigned int to_skip = index % get_allowed_cpus(&cpus);
	int cpu = 0;

	while (!CPU_ISSET(cpu, &cpus) || to_skip--)
		cpu++;
	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "sched_setaffinity");
}

uint64_t clock_ns(clockid_t clock)
{
	struct timespec time = {};

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

void settle(void)
{
	usleep(SETTLE_US);
}

void private_path_choose(char path[PRIVATE_PATH_SIZE])
{
	char folder[] = "/tmp/sqsq-bench.XXXXXX";

	if (!mkdtemp(folder))
		err(1, "cannot make a folder in /tmp");
	snprintf(path, PRIVATE_PATH_SIZE, "%s/file", folder);
}

void private_path_remove(char path[PRIVATE_PATH_SIZE])
{
	unlink(path);
	rmdir(dirname(path));
}

void *allocate(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		err(1, "cannot allocate %zu times %zu bytes", count, size);
	return memory;
}

void *allocate_shared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}
