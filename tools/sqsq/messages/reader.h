/*
 * How much of what we write has reached the reader of standard output. A pipe or
 * a socket accepts bytes that nobody may ever read, so a write alone does not tell.
 */
#ifndef READER_H
#define READER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct reader {
	enum { READER_DIRECT, READER_PIPE, READER_SOCKET } kind;
	size_t written, taken;	/* bytes of the current batch */
	int in_pipe;		/* at the last look, whoever wrote them; 0 after a write */
};

/* Starts the counts of a batch at zero. */
void start_reader(struct reader *reader);
/*
 * Each updates the counts, and returns 0 or the errno with which the output has
 * failed. A signal ends either early, and is no failure.
 */
int write_to_reader(struct reader *reader, const void *bytes, size_t len);
int wait_for_reader(struct reader *reader, uint64_t wait_ns);

#endif
