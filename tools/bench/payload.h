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
	size_t size;
	size_t stride;
	char *outgoing, *incoming;	/* a batch of slots each */
	uint64_t next_serial;
	uint64_t balance;
	bool check_every_byte;
};

void payloads_init(struct payloads *payloads, size_t size, unsigned int batch);
void payloads_free(struct payloads *payloads);
/* Takes the sum of the balances of all who used a channel. */
void expect_balanced(uint64_t balance);
_Noreturn void payload_damaged(void);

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
	size_t tail = payloads->size - SERIAL_SIZE, stride = payloads->stride;

	for (char *body = outgoing_slot(payloads, 0); count--; body += stride, serial++) {
		memcpy(body, &serial, SERIAL_SIZE);
		memcpy(body + tail, &serial, SERIAL_SIZE);
		balance += serial;
	}
	payloads->next_serial = serial;
	payloads->balance = balance;
}

static inline void payload_check(struct payloads *payloads, const char *body, size_t len)
{
	uint64_t serial;

	if (len != payloads->size || memcmp(body, body + len - SERIAL_SIZE, SERIAL_SIZE) != 0)
		payload_damaged();
	memcpy(&serial, body, SERIAL_SIZE);
	payloads->balance -= serial;
	if (payloads->check_every_byte &&
	    memcmp(body + SERIAL_SIZE, outgoing_slot(payloads, 0) + SERIAL_SIZE,
		   len - PAYLOAD_MIN) != 0)
		payload_damaged();
}

#endif /* PAYLOAD_H */
