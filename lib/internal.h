/* SPDX-License-Identifier: MIT */
/* What the library's files share. libsqsq.map keeps it out of the ABI. */
#ifndef SQSQ_INTERNAL_H
#define SQSQ_INTERNAL_H

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sqsq.h"

struct sqsq {
	int fd;
	uint32_t buffer_size;
	uint32_t wanted_size;	/* what the last batch suggests for the next */
	char *buffer;		/* the records of the last receive or peek */
};

/* The first member of an argument @args, in its initializer. */
#define SQSQ_CALL(args, call_flags) { .size = sizeof(args), .flags = (call_flags) }

static inline int sqsq_ioctl(int fd, unsigned long request, struct sqsq_call *call)
{
	/* glibc's ioctl() takes twice the instructions to do the same. */
	int result = (int)syscall(SYS_ioctl, fd, request, call);

	if (result >= 0)
		return result;
	return call->error ? -call->error : -errno;
}

/* Returns a descriptor that is not bound, or an error. */
int sqsq_open_device(void);

/* Fills the ABI's field for a queue name; NULL leaves it empty. */
int sqsq_put_name(char field[SQSQ_NAME_SIZE], const char *name);

/* Returns the bytes that @message's attributes take when encoded, or an error. */
int64_t sqsq_attributes_size(const struct sqsq_outgoing *message);
/* Returns the end of what it wrote. */
char *sqsq_encode_attributes(char *out, const struct sqsq_outgoing *message);

#endif
