// SPDX-License-Identifier: GPL-2.0
/* The parts of making and checking payloads that most messages do without. */
#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "bench.h"
#include "payload.h"

/* A prime, so that a misplaced word or page does not match. */
#define PATTERN_PERIOD 251
#define MIXED_SIZES 4096

/* As many in each doubling of the size, and the same for every contender. */
static unsigned int *draw_sizes(size_t smallest, size_t largest)
{
	unsigned int *sizes = allocate(MIXED_SIZES, sizeof(*sizes));
	unsigned short seed[3] = {};

	for (int i = 0; i < MIXED_SIZES; i++)
		sizes[i] = smallest * pow((double)largest / smallest, erand48(seed));
	return sizes;
}

void payloads_init(struct payloads *payloads, size_t size, unsigned int batch, size_t min_size)
{
	size_t stride = PAYLOAD_HEADROOM + round_up(size, sizeof(uint64_t));

	*payloads = (struct payloads){
		.size = size,
		.stride = stride,
		.outgoing = allocate(batch, stride),
		.incoming = allocate(batch, stride),
		.lengths = allocate(batch, sizeof(*payloads->lengths)),
		.pattern = allocate(1, size),
		.mixed_sizes = min_size ? draw_sizes(MIN(min_size, size), size) : NULL,
		.next_serial = 1,
	};
	for (size_t i = 0; i < size; i++)
		payloads->pattern[i] = i % PATTERN_PERIOD;
	for (unsigned int slot = 0; slot < batch; slot++) {
		memcpy(outgoing_slot(payloads, slot), payloads->pattern, size);
		payloads->lengths[slot] = size;
	}
	payloads_check_every_byte(payloads, false);
}

void payloads_free(struct payloads *payloads)
{
	free(payloads->outgoing);
	free(payloads->incoming);
	free(payloads->lengths);
	free(payloads->pattern);
	free(payloads->mixed_sizes);
}

void payloads_check_every_byte(struct payloads *payloads, bool on)
{
	payloads->check_every_byte = on;
	payloads->quick_size = on || payloads->mixed_sizes ? SIZE_MAX : payloads->size;
}

static size_t length_of(const struct payloads *payloads, uint64_t serial)
{
	return payloads->mixed_sizes ? payloads->mixed_sizes[serial % MIXED_SIZES] : payloads->size;
}

/* Gives slots the lengths of their next messages, and mends the pattern where the last ended. */
void payloads_resize(struct payloads *payloads, unsigned int count)
{
	for (unsigned int slot = 0; slot < count; slot++) {
		size_t tail = payloads->lengths[slot] - SERIAL_SIZE;

		memcpy(outgoing_slot(payloads, slot) + tail, payloads->pattern + tail, SERIAL_SIZE);
		payloads->lengths[slot] = length_of(payloads, payloads->next_serial + slot);
	}
}

void payload_check_closely(const struct payloads *payloads, const char *body, size_t len)
{
	uint64_t serial;

	if (len < PAYLOAD_MIN)
		payload_damaged();
	memcpy(&serial, body, SERIAL_SIZE);
	if (len != length_of(payloads, serial))
		payload_damaged();
	if (payloads->check_every_byte &&
	    memcmp(body + SERIAL_SIZE, payloads->pattern + SERIAL_SIZE, len - PAYLOAD_MIN) != 0)
		payload_damaged();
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
