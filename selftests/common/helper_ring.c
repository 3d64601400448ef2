// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "rings.h"

#define POST_MS "/sys/module/sqsq/parameters/post_ms"

unsigned int set_post_ms(unsigned int ms)
{
	unsigned int old = strtoul(read_file(POST_MS), NULL, 10);

	write_file(POST_MS, text("%u", ms));
	return old;
}

int try_post(struct sqsq *queue, const char *word)
{
	return sqsq_post(queue, &(struct sqsq_outgoing){ word, strlen(word), .group = "a" }, 0);
}

volatile struct sqsq_ring *find_ring(void)
{
	char *maps = read_file("/proc/self/maps"), *line = strstr(maps, SQSQ_DEVICE);
	uintptr_t address;

	if (!line)
		give_up("no ring is mapped");
	while (line > maps && line[-1] != '\n')
		line--;
	address = strtoul(line, NULL, 16);
	free(maps);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel tells the address as text */
	return (struct sqsq_ring *)address;
}

/* A ring opens with the second of two posts that are close together. */
volatile struct sqsq_ring *open_ring(struct sqsq *queue)
{
	must(try_post(queue, "a0"));
	must(try_post(queue, "a0"));
	must(sqsq_purge(queue));
	if (find_ring()->tail == SQSQ_RING_CLOSED)
		give_up("the ring did not open");
	return find_ring();
}

void post_through(volatile struct sqsq_ring *ring, struct sqsq *queue, const char *body,
		  const char *group)
{
	uint32_t before = ring->tail;

	must(sqsq_post(queue, &(struct sqsq_outgoing){ body, strlen(body), .group = group }, 0));
	if (ring->tail <= before || ring->tail == SQSQ_RING_CLOSED)
		give_up("a post did not take the ring");
}

struct sqsq_ring *try_map_ring(struct sqsq *queue)
{
	return mmap(NULL, SQSQ_RING_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, sqsq_fd(queue), 0);
}

struct sqsq_ring *map_ring(struct sqsq *queue)
{
	struct sqsq_ring *ring = try_map_ring(queue);

	if (ring == MAP_FAILED)
		give_up("cannot map a ring: %s", strerror(errno));
	return ring;
}

void ask_for_ring(struct sqsq *queue)
{
	struct request *request = new_request(SQSQ_IOC_SEND);

	request->call.flags = SQSQ_OPEN_RING;
	must(submit(queue, request));
	must(submit(queue, request));
	munmap(request, sizeof(*request));
}
