/*
 * The three standard streams, in whatever state they were inherited. One that is
 * non-blocking is waited for. One that is closed fails with EBADF, and no file
 * that the program opens takes its number.
 */
#ifndef STREAMS_H
#define STREAMS_H

#include <stdbool.h>
#include <sys/types.h>

/* Must come before anything is opened or printed. It replaces stdout and stderr. */
void start_streams(void);
/* Like read(). It fails with EINTR only after a stop signal. */
ssize_t read_input(void *buffer, size_t size);
/* Like write() on a blocking descriptor: a signal can cut it short, or fail it with EINTR. */
ssize_t write_stream(int fd, const void *bytes, size_t len);
/* Whether a write to the stream would start within that time. */
bool has_room(int fd, int wait_ms);

#endif
