// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: limit-memory PID BYTES
 * Limits the address space of a running process. Busybox has no prlimit, and the host's
 * does not run in a guest of another architecture.
 */
#include <err.h>
#include <stdlib.h>
#include <sys/resource.h>

int main(int argc, char **argv)
{
	struct rlimit limit;

	if (argc != 3)
		errx(2, "usage: limit-memory PID BYTES");
	limit.rlim_cur = strtoul(argv[2], NULL, 10);
	limit.rlim_max = limit.rlim_cur;
	if (prlimit((pid_t)strtol(argv[1], NULL, 10), RLIMIT_AS, &limit, NULL) < 0)
		err(1, "process %s", argv[1]);
	return 0;
}
