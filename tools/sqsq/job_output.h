/* SPDX-License-Identifier: GPL-2.0 */
/* Jobs write to the worker's standard output and error, so a fault of those can fail any job. */
#ifndef JOB_OUTPUT_H
#define JOB_OUTPUT_H

struct output_fault {
	int stream;	/* the descriptor */
	int error;	/* an errno, or 0 if both streams are sound */
};

/* Looks only for a stream that nobody can read any more, which is cheap. */
struct output_fault find_closed_output(void);
/* Also finds one that is full, and with EAGAIN one whose reader takes nothing for a second. */
struct output_fault find_output_fault(void);
/* The caller frees the text. */
char *describe_output_fault(struct output_fault fault);

#endif
