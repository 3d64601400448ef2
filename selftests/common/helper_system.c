// SPDX-License-Identifier: GPL-2.0
/* Failure, memory, files and identity. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "helpers.h"

void give_up(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	fputs("# ", stderr);
	vfprintf(stderr, format, arguments);
	fputs("\n", stderr);
	va_end(arguments);
	/* The harness reports this as a failed assertion. */
	abort();
}

long check_step(long result, const char *file, int line, const char *step)
{
	if (result < 0)
		give_up("%s:%d: %s: %s", file, line, step,
			result == -1 ? strerror(errno) : sqsq_strerror((int)result));
	return result;
}

void *zeroed(size_t count, size_t size)
{
	void *memory = calloc(count, size);

	if (!memory)
		give_up("no memory for %zu times %zu bytes", count, size);
	return memory;
}

char *text(const char *format, ...)
{
	va_list arguments;
	char *result;

	va_start(arguments, format);
	must(vasprintf(&result, format, arguments));
	va_end(arguments);
	return result;
}

char *repeated(char letter, size_t count)
{
	return memset(zeroed(count + 1, 1), letter, count);
}

void *shared(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		give_up("cannot map %zu bytes", size);
	return memory;
}

void *before_a_hole(size_t size)
{
	size_t page = getpagesize(), room = (size / page + 1) * page;
	char *hole = (char *)shared(room + page) + room;

	must(mprotect(hole, page, PROT_NONE));
	return hole - size;
}

bool is_zero(const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (((const char *)bytes)[i])
			return false;
	return true;
}

char *read_file(const char *path)
{
	FILE *file = fopen(path, "re");
	char *content = NULL;
	size_t size = 0;

	if (!file || getdelim(&content, &size, '\0', file) < 0)
		give_up("cannot read %s", path);
	fclose(file);
	return content;
}

void write_file(const char *path, const char *content)
{
	int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);

	if (fd < 0 || write(fd, content, strlen(content)) < 0)
		give_up("cannot write %s: %s", path, strerror(errno));
	close(fd);
}

unsigned int scaled(unsigned int count)
{
	return access("/proc/lockdep", F_OK) ? count : count / 50;
}

static void limit_capabilities(uint64_t mask)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];

	must(syscall(SYS_capget, &header, sets));
	sets[0].effective = sets[0].permitted & mask;
	sets[1].effective = sets[1].permitted & (mask >> 32);
	must(syscall(SYS_capset, &header, sets));
}

void become(uid_t uid)
{
	limit_capabilities(~0ULL);
	must(setgroups(0, NULL));
	must(setresgid(uid, uid, uid));
	/* A saved uid of 0 keeps the way back open. */
	must(setresuid(uid, uid, 0));
	limit_capabilities(uid ? 1ULL << CAP_DAC_OVERRIDE : ~0ULL);
}
