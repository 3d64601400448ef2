// SPDX-License-Identifier: GPL-2.0
/* Sends numbered messages, each until it is accepted, and duplicates of earlier ones. */
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "stress.h"

/* Beyond what the module deals with in one hold of its lock. */
#define BATCH_BITS 7
#define BATCH (1 << BATCH_BITS)

static struct sqsq *queue;
static struct sqsq_send_result results[BATCH];

static void send_tickets(const struct ticket *tickets, unsigned int count)
{
	static struct sqsq_outgoing messages[BATCH];
	static struct letter letters[BATCH];
	uint64_t wait_ns = once_in(4) ? any_magnitude(20) : SQSQ_FOREVER;
	bool destroyed = false;

	for (unsigned int i = 0; i < count; i++)
		messages[i] = write_letter(&letters[i], tickets[i]);
	sqsq_send_batch(queue, messages, count, results, wait_ns);
	for (unsigned int i = 0; i < count; i++) {
		int status = results[i].status;

		if (status == -SQSQ_E_DESTROYED)
			destroyed = true;
		else if (status != -EINTR && status != -SQSQ_E_FULL && status != -SQSQ_E_NOT_TRIED)
			must(status);
	}
	if (destroyed)
		queue = open_current_queue(queue, SQSQ_WRITE);
}

/* If an entry with an error had been queued after all, sending it again would double it. */
static void send_new_messages(unsigned int producer, unsigned int count)
{
	struct book *book = &ledger->books[producer];
	struct ticket tickets[BATCH];

	for (unsigned int i = 0; i < count; i++)
		tickets[i] = (struct ticket){ producer, book->offered + i, false };
	book->offered += count;
	while (count) {
		unsigned int refused = 0;

		send_tickets(tickets, count);
		for (unsigned int i = 0; i < count; i++) {
			if (results[i].status < 0)
				tickets[refused++] = tickets[i];
			else
				note_accepted(tickets[i], &results[i]);
		}
		count = refused;
	}
}

/* Repeats the dedup id of a message that either producer has sent since the last wipe. */
static void send_echo(void)
{
	struct ticket ticket = { .producer = any_below(PRODUCERS), .is_echo = true };
	struct book *book = &ledger->books[ticket.producer];
	uint32_t wipes = ledger->wipes, first = book->wiped, end = book->offered;

	if (first == end)
		return;
	ticket.number = first + any_below(end - first);
	if (!is_accepted(ticket))
		return;
	send_tickets(&ticket, 1);
	note_echo(ticket, &results[0], wipes);
}

void produce(unsigned int producer)
{
	struct book *book = &ledger->books[producer];

	queue = open_current_queue(NULL, SQSQ_WRITE);
	for (;;) {
		unsigned int wanted = any_magnitude(BATCH_BITS), allowed;

		/* The first time, this gives up on the batch that the last life died with. */
		book->answered = book->offered;
		while (!(allowed = ledger->quota - book->offered))
			usleep(2000);
		send_new_messages(producer, MIN(wanted, allowed));
		if (ledger->fifo && once_in(2))
			send_echo();
	}
}
