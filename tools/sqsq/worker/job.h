/* SPDX-License-Identifier: GPL-2.0 */
/* A job: one run of a program, and every process that it starts. A process has one at a time. */
#ifndef JOB_H
#define JOB_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#include "sqsq.h"

/* How often to repeat a SIGKILL until the job has gone; see signal_job(). */
#define KILL_PERIOD (50 * SQSQ_MSEC)

struct program {
	char *path;
	char *const *argv;
};

struct job {
	pid_t leader;	/* the program's own process, or 0 once that has ended */
	int status;	/* how it ended, as waitpid() tells it */
	pid_t group;	/* the process group that it started in */
	unsigned int probed;	/* how many pids a search without /proc has tried in vain */
};

/* Looks for @argv[0] on PATH, and exits unless the kernel can execute it. It is not run. */
struct program find_program(char *const *argv);

/* Makes this process the parent of any descendant that loses its own. */
void adopt_orphans(void);
/* Call this once, in a process that has no other children. Its jobs then die when it does. */
void become_parent_of_jobs(void);
/* @input becomes the job's standard input, and @output its output. Returns 0 or an errno. */
int start_job(struct job *job, const struct program *program, char *const *environment,
	      const void *input, size_t input_len, int output);
/* Collects the processes that have ended, and returns whether any is left. */
bool job_is_alive(struct job *job);
/*
 * Signals the process group of each of our children. A process in any other
 * group becomes our child when its parent dies, so repeated kills reach all.
 */
void signal_job(struct job *job, int signal_number);

#endif
