/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What every contender sends, and how it is checked on arrival.
 *
 * A payload has a serial number at each end and a fixed pattern between. While
 * the clock runs only the length and the ends are checked, since whatever the
 * harness spends on a message brings every ratio closer to 1. Serial numbers are
 * added on sending and subtracted on arrival, which shows up a message that was
 * lost or doubled whatever the order of delivery.
 */
#ifndef PAYLOAD_H
#define PAYLOAD_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define SERIAL_SIZE sizeof(uint64_t)
#define PAYLOAD_MIN (2 * SERIAL_SIZE)
/* Before each slot, for a transport whose header must touch the body. */
#define PAYLOAD_HEADROOM 8

struct payloads {
	size_t size;			/* of every payload, or with mixed sizes the largest */
	size_t quick_size;		/* @size, or SIZE_MAX while payloads need a closer look */
	size_t stride;
	char *outgoing, *incoming;	/* a batch of slots each */
	size_t *lengths;		/* of the outgoing slots */
	char *pattern;
	unsigned int *mixed_sizes;	/* by serial number, or NULL */
	uint64_t next_serial;
	uint64_t balance;
	bool check_every_byte;
};

/* With a @min_size, sizes are mixed, from that up to @size. */
void payloads_init(struct payloads *payloads, size_t size, unsigned int batch, size_t min_size);
void payloads_check_every_byte(struct payloads *payloads, bool on);
void payloads_free(struct payloads *payloads);
/* Takes the sum of the balances of all who used a channel. */
void expect_balanced(uint64_t balance);
_Noreturn void payload_damaged(void);
void payloads_resize(struct payloads *payloads, unsigned int count);
void payload_check_closely(const struct payloads *payloads, const char *body, size_t len);

static inline char *outgoing_slot(const struct payloads *payloads, unsigned int index)
{
	return payloads->outgoing + PAYLOAD_HEADROOM + index * payloads->stride;
}

static inline char *incoming_slot(const struct payloads *payloads, unsigned int index)
{
	return payloads->incoming + PAYLOAD_HEADROOM + index * payloads->stride;
}

/* Makes the first @count outgoing slots into new messages. */
static inline void payloads_stamp(struct payloads *payloads, unsigned int count)
{
	uint64_t serial = payloads->next_serial, balance = payloads->balance;
	const size_t *length = payloads->lengths, *end = length + count;
	size_t stride = payloads->stride;

	if (payloads->mixed_sizes)
		payloads_resize(payloads, count);
	for (char *body = outgoing_slot(payloads, 0); length < end; body += stride, serial++) {
		memcpy(body + *length++ - SERIAL_SIZE, &serial, SERIAL_SIZE);
		memcpy(body, &serial, SERIAL_SIZE);
		balance += serial;
	}
	payloads->next_serial = serial;
	payloads->balance = balance;
}

static inline void payload_check(struct payloads *payloads, const char *body, size_t len)
{
	uint64_t serial;

	if (__builtin_expect(len != payloads->quick_size, false))
		payload_check_closely(payloads, body, len);
	memcpy(&serial, body, SERIAL_SIZE);
	if (memcmp(&serial, body + len - SERIAL_SIZE, SERIAL_SIZE) != 0)
		payload_damaged();
	payloads->balance -= serial;
}

#endif /* PAYLOAD_H */
