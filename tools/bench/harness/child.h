/* SPDX-License-Identifier: GPL-2.0 */
/* Other programs that a benchmark runs. None outlives it. */
#ifndef CHILD_H
#define CHILD_H

#include <sys/types.h>

/*
 * Runs a program from PATH on those descriptors, where -1 is /dev/null. Returns
 * its pid, or a negated errno.
 */
pid_t child_start(const char *const argv[], int input, int output);
/* Kills it and waits for it. Anything but a pid is harmless. */
void child_stop(pid_t pid);
/* Runs a program to its end, which must be a success, and returns how long that took. */
double child_run(const char *const argv[], int input, int output);

/* Calls @clean_up once this process has ended, however it does, unless it is stopped first. */
pid_t janitor_start(void (*clean_up)(void *), void *argument);

#endif /* CHILD_H */
