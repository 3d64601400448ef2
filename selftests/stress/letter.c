// SPDX-License-Identifier: GPL-2.0
/* A message's group, dedup id and body, which all follow from its ticket. */
#include <stdio.h>
#include <string.h>

#include "stress.h"

/* On a standard queue long stretches have none, which is the module's fastest path. */
static void name_group(char *name, struct ticket ticket)
{
	bool has_group = ledger->fifo || ticket.number / 200 % 3 == 0;

	name[0] = has_group ? (char)('a' + ticket.number % GROUPS) : '\0';
	name[1] = '\0';
}

/* Returns the length: mostly small, and now and then too large to be packed. */
static size_t write_body(uint64_t *body, struct ticket ticket)
{
	uint64_t bits = scramble((uint64_t)ticket.number * PRODUCERS + ticket.producer);
	size_t spread = bits % 64 ? 100 : BODY_MAX - sizeof(ticket);
	size_t len = sizeof(ticket) + (bits >> 8) % spread;

	for (size_t i = 0; i * sizeof(*body) < len; i++)
		body[i] = bits * (i + 1);
	memcpy(body, &ticket, sizeof(ticket));
	return len;
}

struct sqsq_outgoing write_letter(struct letter *letter, struct ticket ticket)
{
	name_group(letter->group, ticket);
	if (ledger->fifo)
		snprintf(letter->dedup_id, sizeof(letter->dedup_id), "%x",
			 ticket.number * PRODUCERS + ticket.producer);
	return (struct sqsq_outgoing){
		.body = letter->body,
		.body_len = write_body(letter->body, ticket),
		.group = letter->group[0] ? letter->group : NULL,
		.dedup_id = ledger->fifo ? letter->dedup_id : NULL,
	};
}

struct ticket read_letter(const struct sqsq_message *message)
{
	static struct letter expected;
	struct ticket ticket = { .producer = PRODUCERS };

	if (message->body_len >= sizeof(ticket))
		memcpy(&ticket, message->body, sizeof(ticket));
	if (ticket.producer >= PRODUCERS || ticket.number >= ledger->books[ticket.producer].offered)
		give_up("a message came that nobody sent");
	name_group(expected.group, ticket);
	if (message->body_len != write_body(expected.body, ticket) ||
	    memcmp(message->body, expected.body, message->body_len) != 0 ||
	    strcmp(message->group, expected.group) != 0)
		violation(ticket, "is damaged");
	return ticket;
}
