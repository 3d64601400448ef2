/* SPDX-License-Identifier: GPL-2.0 */
/* A lasting queue and a file of JSON lines, for the suites that run the sqsq command. */
#ifndef LINES_H
#define LINES_H

#include <sqsq.h>
#include <sys/types.h>

#include "bench.h"

struct lines {
	char name[SQSQ_NAME_SIZE];
	struct sqsq *queue;
	pid_t janitor;
	unsigned int count;
	int input;	/* each line has a "group" and an "id" */
	int output;	/* of the last command */
};

void lines_create(struct lines *lines, const struct workload *load, bool fifo);
void lines_destroy(struct lines *lines);
/* Runs the command from @input to @output, and returns its time for each line. */
double lines_run(struct lines *lines, const char *const argv[]);
/* These end the program unless the output is as they say. */
void lines_expect_count(const struct lines *lines, unsigned int count);
void lines_expect_input(const struct lines *lines);

/* Passes @result on, unless it is an error of libsqsq: that ends the program. */
int lines_must(const struct lines *lines, int result);

#endif /* LINES_H */
