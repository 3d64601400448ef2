/* SPDX-License-Identifier: GPL-2.0 */
/* Jobs write to the worker's standard output and error, so a fault of those can fail any job. */
#ifndef JOB_OUTPUT_H
#define JOB_OUTPUT_H

#include <stdbool.h>

struct output_fault {
	int stream;	/* the descriptor */
	int error;	/* an errno, or 0 if both streams work */
};

/*
 * Looks only for a stream that nobody can read any more, which is cheap. While the worker
 * @forwards, jobs do not write to its standard output, so that stream is left out.
 */
struct output_fault find_closed_output(bool forwards);
/* Also finds a stream that is full. EAGAIN means that its reader took nothing for a second. */
struct output_fault find_output_fault(bool forwards);
/* The caller frees the text. */
char *describe_output_fault(struct output_fault fault);

#endif
