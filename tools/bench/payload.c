// SPDX-License-Identifier: GPL-2.0
/* The parts of making and checking payloads that are off the clock. */
#include <err.h>
#include <stdlib.h>

#include "bench.h"
#include "payload.h"

/* A prime, so that a misplaced word or page does not match. */
#define PATTERN_PERIOD 251

void payloads_init(struct payloads *payloads, size_t size, unsigned int batch)
{
	size_t stride = PAYLOAD_HEADROOM + round_up(size, sizeof(uint64_t));

	*payloads = (struct payloads){
		.size = size,
		.stride = stride,
		.outgoing = allocate(batch, stride),
		.incoming = allocate(batch, stride),
		.next_serial = 1,
	};
	for (unsigned int slot = 0; slot < batch; slot++)
		for (size_t i = 0; i < size; i++)
			outgoing_slot(payloads, slot)[i] = i % PATTERN_PERIOD;
}

void payloads_free(struct payloads *payloads)
{
	free(payloads->outgoing);
	free(payloads->incoming);
}

void expect_balanced(uint64_t balance)
{
	if (balance)
		errx(1, "the messages that arrived are not those that were sent");
}

void payload_damaged(void)
{
	errx(1, "a message arrived damaged");
}
