// SPDX-License-Identifier: GPL-2.0
/* Timing an empty ioctl, the clock, a cache miss and POSIX mq, and naming the machine. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <mqueue.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "figures.h"
#include "host.h"
#include "traffic.h"

/* The most that an ordinary user's queue holds. */
#define MQ_DEPTH	10
/* Far more than a CPU caches. */
#define CHAIN_BYTES	(512UL << 20)

struct link {
	_Alignas(64) struct link *volatile next;
};

double host_ioctl_ns;

/* An eventfd has no ioctls, so the call goes as far as a driver's handler and no further. */
static double time_ioctl(void)
{
	struct samples samples = {};
	int fd = eventfd(0, 0);

	if (fd < 0)
		err(1, "cannot make an eventfd");
	while (samples.count < SAMPLES) {
		uint64_t start = now_ns();

		for (int i = 0; i < ROUND; i++)
			if (ioctl(fd, SQSQ_IOC_SEND, NULL) != -1 || errno != ENOTTY)
				errx(1, "an empty ioctl did not fail with ENOTTY");
		add_sample(&samples, (double)(now_ns() - start) / ROUND);
	}
	close(fd);
	return median(&samples);
}

static double time_clock(void)
{
	struct samples samples = {};

	while (samples.count < SAMPLES) {
		uint64_t start = now_ns(), end = start;

		for (int i = 0; i < ROUND; i++)
			end = now_ns();
		add_sample(&samples, (double)(end - start) / ROUND);
	}
	return median(&samples);
}

/* Follows one random cycle through all the links. */
static double time_cache_miss(void)
{
	struct link *links = aligned_alloc(sysconf(_SC_PAGESIZE), CHAIN_BYTES), *at = links;
	struct samples samples = {};

	if (!links)
		err(1, "cannot allocate %lu bytes", CHAIN_BYTES);
	/* The slabs ask for the same, and warn if they cannot have it. */
	madvise(links, CHAIN_BYTES, MADV_HUGEPAGE);
	links->next = links;
	for (size_t i = 1; i < CHAIN_BYTES / sizeof(*links); i++) {
		struct link *before = &links[random() % i];

		links[i].next = before->next;
		before->next = &links[i];
	}
	while (samples.count < SAMPLES) {
		uint64_t start = now_ns();

		for (int i = 0; i < ROUND; i++)
			at = at->next;
		add_sample(&samples, (double)(now_ns() - start) / ROUND);
	}
	free(links);
	return median(&samples);
}

static void fill_and_drain(mqd_t queue, uint32_t first, const unsigned int *lengths)
{
	static uint32_t body[BODY_MAX / sizeof(uint32_t)];

	for (int i = 0; i < MQ_DEPTH; i++) {
		body[0] = first + i;
		if (mq_send(queue, (char *)body, lengths[i], 0))
			err(1, "cannot send to a POSIX message queue");
	}
	for (int i = 0; i < MQ_DEPTH; i++) {
		expect_equal("the length of a POSIX message",
			     mq_receive(queue, (char *)body, sizeof(body), NULL), lengths[i]);
		expect_equal("its number", body[0], first + i);
	}
}

static double time_mq(bool mixed)
{
	struct mq_attr room = { .mq_maxmsg = MQ_DEPTH, .mq_msgsize = BODY_MAX };
	struct samples samples = {};
	unsigned int lengths[ROUND];
	char name[32];
	mqd_t queue;

	snprintf(name, sizeof(name), "/sqsq-native-%d", getpid());
	queue = mq_open(name, O_RDWR | O_CREAT | O_EXCL | O_NONBLOCK, 0600, &room);
	if (queue < 0 || mq_unlink(name))
		err(1, "cannot make the POSIX message queue %s", name);
	while (samples.count < SAMPLES) {
		uint32_t first = samples.count * ROUND;
		uint64_t start;

		for (int i = 0; i < ROUND; i++)
			lengths[i] = body_len(first + i, mixed);
		start = now_ns();
		for (int i = 0; i < ROUND; i += MQ_DEPTH)
			fill_and_drain(queue, first + i, lengths + i);
		add_sample(&samples, (double)(now_ns() - start) / ROUND);
	}
	mq_close(queue);
	return median(&samples);
}

static void name_machine(void)
{
	FILE *cpuinfo = fopen("/proc/cpuinfo", "r");
	char line[256], model[128] = "unnamed";
	struct utsname system;
	double load;

	if (!cpuinfo || uname(&system) || getloadavg(&load, 1) < 1)
		err(1, "cannot tell what machine this is");
	while (fgets(line, sizeof(line), cpuinfo) && sscanf(line, "model name : %127[^\n]", model) < 1)
		continue;
	fclose(cpuinfo);
	printf("CPU: %s, %s. Kernel: Linux %.*s. Compiler: version %s. Load average: %.0f.\n\n",
	       model, system.machine, (int)strspn(system.release, "0123456789."), system.release,
	       __VERSION__, load);
}

static void print_row(const char *what, double time)
{
	printf("| %-43s | %11.1f |\n", what, time);
}

void host_report(void)
{
	host_ioctl_ns = time_ioctl();
	printf("### The machine\n\n");
	name_machine();
	printf("| Without sqsq                                | Nanoseconds |\n"
	       "|---------------------------------------------|------------:|\n");
	print_row("An empty ioctl", host_ioctl_ns);
	print_row("Reading the clock", time_clock());
	print_row("A load that misses every cache", time_cache_miss());
	print_row("POSIX mq, send and receive, 64 bytes", time_mq(false));
	print_row("POSIX mq, send and receive, 30 to 300 bytes", time_mq(true));
	printf("\n");
}
