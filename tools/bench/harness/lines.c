// SPDX-License-Identifier: GPL-2.0
/* A lasting queue and a file of JSON lines, for the suites that run the sqsq command. */
#include <err.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "channel.h"
#include "child.h"
#include "lines.h"

#define LINE_START "{\"group\":\"g%08u\",\"id\":\"%08u\",\"text\":\""
#define LINE_END "\"}\n"
#define LINE_MIN 47

int lines_must(const struct lines *lines, int result)
{
	if (result < 0)
		errx(1, "%s: %s", lines->name, sqsq_strerror(result));
	return result;
}

static void destroy_queue(void *name)
{
	struct sqsq *queue;

	if (sqsq_open(&queue, name, SQSQ_MANAGE, NULL))
		return;
	sqsq_destroy(queue);
	sqsq_close(queue);
}

static void write_lines(int fd, const struct workload *load)
{
	FILE *file = fdopen(dup(fd), "w");

	if (!file)
		err(1, "cannot make a file in memory");
	for (unsigned int i = 0; i < load->messages; i++)
		fprintf(file, LINE_START "%*s" LINE_END, i % load->groups, i,
			MAX((int)load->size - LINE_MIN, 0), "");
	if (fclose(file))
		err(1, "cannot write the lines");
}

void lines_create(struct lines *lines, const struct workload *load, bool fifo)
{
	const struct sqsq_settings settings = {
		.max_bytes = room_for(&(struct workload){ .size = load->size,
							  .depth = load->messages }),
	};

	lines->count = load->messages;
	snprintf(lines->name, sizeof(lines->name), "sqsq-bench-%d%s", getpid(),
		 fifo ? ".fifo" : "");
	lines_must(lines,
		   sqsq_open(&lines->queue, lines->name, SQSQ_CREATE | SQSQ_EXCLUSIVE, &settings));
	lines->janitor = janitor_start(destroy_queue, lines->name);
	lines->input = memfd_create("input", MFD_CLOEXEC);
	lines->output = memfd_create("output", MFD_CLOEXEC);
	write_lines(lines->input, load);
}

void lines_destroy(struct lines *lines)
{
	sqsq_close(lines->queue);
	destroy_queue(lines->name);
	child_stop(lines->janitor);
	close(lines->input);
	close(lines->output);
}

double lines_run(struct lines *lines, const char *const argv[])
{
	if (lseek(lines->input, 0, SEEK_SET) || lseek(lines->output, 0, SEEK_SET) ||
	    ftruncate(lines->output, 0))
		err(1, "cannot rewind a file in memory");
	settle();
	return child_run(argv, lines->input, lines->output) / lines->count;
}

static char *map(int fd, size_t *size)
{
	char *bytes;

	*size = lseek(fd, 0, SEEK_END);
	bytes = mmap(NULL, *size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
	if (bytes == MAP_FAILED)
		errx(1, "the command printed nothing");
	return bytes;
}

void lines_expect_count(const struct lines *lines, unsigned int count)
{
	unsigned int found = 0;
	size_t size;
	char *output = map(lines->output, &size);

	for (char *at = output; (at = memchr(at, '\n', output + size - at)); at++)
		found++;
	munmap(output, size);
	if (found != count)
		errx(1, "the command printed %u lines, not %u", found, count);
}

void lines_expect_input(const struct lines *lines)
{
	size_t input_size, output_size;
	char *input = map(lines->input, &input_size), *output = map(lines->output, &output_size);

	if (input_size != output_size || memcmp(input, output, input_size) != 0)
		errx(1, "the lines that arrived are not those that were sent");
	munmap(input, input_size);
	munmap(output, output_size);
}
