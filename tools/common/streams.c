// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <poll.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <unistd.h>

#include "report.h"
#include "stop.h"
#include "streams.h"

/* After a stop signal, a reader that takes nothing for this long is not waited for. */
#define LAST_WAIT_MS 1000

static struct stream {
	int fd;
	bool closed;
} streams[] = { { .fd = STDIN_FILENO }, { .fd = STDOUT_FILENO }, { .fd = STDERR_FILENO } };

static ssize_t fail_with(int error)
{
	errno = error;
	return -1;
}

bool has_room(int fd, int wait_ms)
{
	return poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, wait_ms) > 0;
}

ssize_t read_input(void *buffer, size_t size)
{
	ssize_t got;

	if (streams[STDIN_FILENO].closed || (fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_WRONLY)
		return fail_with(EBADF);
	do {
		wait_for_input_or_stop(STDIN_FILENO);
		if (stop_signal)
			return fail_with(EINTR);
		got = read(STDIN_FILENO, buffer, size);
	} while (got < 0 && (errno == EAGAIN || errno == EINTR));
	/* Ctrl-C also ends the program that feeds us, perhaps in the middle of a line. */
	return stop_signal ? fail_with(EINTR) : got;
}

/* O_NONBLOCK is left as it is, because the program that set it shares it and may rely on it. */
ssize_t write_stream(int fd, const void *bytes, size_t len)
{
	ssize_t written;

	if (streams[fd].closed)
		return fail_with(EBADF);
	do
		written = write(fd, bytes, len);
	while (written < 0 && errno == EAGAIN && has_room(fd, -1));
	return written;
}

/* To stdio, a count that is short means an error. */
static ssize_t write_all(void *cookie, const char *bytes, size_t len)
{
	const struct stream *stream = cookie;
	size_t done = 0;

	while (done < len) {
		ssize_t written;

		if (stop_signal && !has_room(stream->fd, LAST_WAIT_MS)) {
			errno = EINTR;
			break;
		}
		written = write_stream(stream->fd, bytes + done, len - done);
		if (written >= 0)
			done += written;
		else if (errno != EINTR)
			break;
	}
	return (ssize_t)done;
}

/* An ordinary FILE drops its buffer when a write fails with EAGAIN or EINTR. */
static FILE *open_stream(int fd, char *buffer, size_t size)
{
	cookie_io_functions_t functions = { .write = write_all };
	FILE *file = must(fopencookie(&streams[fd], "w", functions));

	setvbuf(file, buffer, buffer ? _IOFBF : _IONBF, size);
	/* There is one thread, and a table is written a few bytes at a time. */
	__fsetlocking(file, FSETLOCKING_BYCALLER);
	return file;
}

void start_streams(void)
{
	static char buffer[64 * 1024];

	/* Each open() returns the lowest free number. The programs that we start inherit these. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		streams[fd].closed = fcntl(fd, F_GETFD) < 0;
		if (streams[fd].closed && open(_PATH_DEVNULL, O_RDWR) < 0)
			fail("descriptor %d is closed, and " _PATH_DEVNULL " cannot take its "
			     "place: %m; redirect it", fd);
	}
	stdout = open_stream(STDOUT_FILENO, buffer, sizeof(buffer));
	stderr = open_stream(STDERR_FILENO, NULL, 0);
}
