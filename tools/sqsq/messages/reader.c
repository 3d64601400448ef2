// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/streams.h"
#include "reader.h"

void start_reader(struct reader *reader)
{
	static struct stat output;

	if (!output.st_mode)
		fstat(STDOUT_FILENO, &output);
	*reader = (struct reader){
		.kind = S_ISFIFO(output.st_mode) ? READER_PIPE :
			S_ISSOCK(output.st_mode) ? READER_SOCKET : READER_DIRECT,
	};
}

/* Waits up to @wait_ns for an error or a hang-up, which poll reports unasked. */
static int poll_for_failure(uint64_t wait_ns)
{
	struct pollfd output = { .fd = STDOUT_FILENO };
	struct timespec wait = to_timespec(wait_ns);

	ppoll(&output, 1, &wait, NULL);
	return output.revents;
}

/*
 * A pipe keeps its unread bytes after its reader has gone. Some may be another
 * writer's, so their number is only a bound, and so is each fall in that number.
 */
static void look_into_pipe(struct reader *reader)
{
	size_t unread = reader->written - reader->taken;
	int in_pipe;

	if (ioctl(STDOUT_FILENO, FIONREAD, &in_pipe) < 0)
		return;
	if (in_pipe < reader->in_pipe)
		unread -= MIN(unread, (size_t)(reader->in_pipe - in_pipe));
	reader->taken = reader->written - MIN(unread, (size_t)in_pipe);
	reader->in_pipe = in_pipe;
}

/*
 * A socket counts memory and not bytes, so only zero means anything. Its count
 * also falls to zero when the reader closes it unread, but that sets an error first.
 */
static void look_into_socket(struct reader *reader)
{
	int queued = 0;

	ioctl(STDOUT_FILENO, SIOCOUTQ, &queued);
	if (!queued && !(poll_for_failure(0) & POLLERR))
		reader->taken = reader->written;
}

static void look(struct reader *reader)
{
	if (reader->kind == READER_PIPE)
		look_into_pipe(reader);
	else if (reader->kind == READER_SOCKET)
		look_into_socket(reader);
	else
		reader->taken = reader->written;
}

int write_to_reader(struct reader *reader, const void *bytes, size_t len)
{
	ssize_t written = write_stream(STDOUT_FILENO, bytes, len);
	int error = written < 0 && errno != EINTR ? errno : 0;

	if (written > 0) {
		reader->written += written;
		reader->in_pipe = 0;
	}
	/* A write that meets a socket's error clears it, even if it has written a part. */
	if (reader->kind != READER_SOCKET || written == (ssize_t)len)
		look(reader);
	return error;
}

/* The kernel wakes a writer when there is room, but not when all is read, so this polls. */
int wait_for_reader(struct reader *reader, uint64_t wait_ns)
{
	bool gone = poll_for_failure(wait_ns);

	look(reader);
	return gone && reader->taken < reader->written ? EPIPE : 0;
}
