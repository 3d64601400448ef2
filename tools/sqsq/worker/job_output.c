// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/report.h"
#include "job_output.h"

/* A reader counts as stalled only after this long. One that is merely slow fails no job. */
#define STALL_MS 1000

static int check_open(int stream)
{
	struct pollfd probe = { .fd = stream };

	return poll(&probe, 1, 0) > 0 ? EPIPE : 0;
}

/*
 * This tries to reserve a block, because the count of free blocks would not show that a quota
 * is reached. The block is not wasted, since the next write uses it.
 */
static int check_room(int stream, const struct stat *file)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && (rlim_t)file->st_size >= limit.rlim_cur)
		return EFBIG;
	if (fallocate(stream, FALLOC_FL_KEEP_SIZE, file->st_size, file->st_blksize) == 0)
		return 0;
	return errno == ENOSPC || errno == EDQUOT || errno == EROFS || errno == EIO ? errno : 0;
}

static int check_writable(int stream)
{
	struct pollfd probe = { .fd = stream, .events = POLLOUT };
	struct stat file;

	if (poll(&probe, 1, STALL_MS) == 0)
		return EAGAIN;
	if (probe.revents != POLLOUT)
		return EPIPE;
	if (fstat(stream, &file) < 0)
		return errno;
	if (S_ISREG(file.st_mode))
		return check_room(stream, &file);
	/* A device such as /dev/full refuses even an empty write. */
	return S_ISCHR(file.st_mode) && write(stream, "", 0) < 0 ? errno : 0;
}

static struct output_fault find_fault(int (*check_stream)(int stream), bool forwards)
{
	int first = forwards ? STDERR_FILENO : STDOUT_FILENO;

	for (int stream = first; stream <= STDERR_FILENO; stream++) {
		int error = check_stream(stream);

		if (error)
			return (struct output_fault){ stream, error };
	}
	return (struct output_fault){};
}

struct output_fault find_closed_output(bool forwards)
{
	return find_fault(check_open, forwards);
}

struct output_fault find_output_fault(bool forwards)
{
	return find_fault(check_writable, forwards);
}

char *describe_output_fault(struct output_fault fault)
{
	return format_text("jobs cannot write to standard %s: %s",
			   fault.stream == STDOUT_FILENO ? "output" : "error",
			   fault.error == EPIPE ? "its reader has gone" :
			   fault.error == EAGAIN ? "its reader takes nothing" :
			   strerror(fault.error));
}
