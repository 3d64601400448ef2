// SPDX-License-Identifier: GPL-2.0
/* The ledger, and every promise that the stress run checks against it. */
#include "ledger.h"

#define ACCEPTED 1
#define REJECTED 2

/* A lease is one word, so that it changes in one step: microseconds, life, worker. */
#define WORKER_BITS 4
#define HOLDER_BITS (WORKER_BITS + 16)

struct ledger *ledger;

/* The operator's own. */
static struct {
	uint16_t serial;
	uint32_t next[PRODUCERS], end[PRODUCERS];
} census;
static uint32_t answered_before_wipe[PRODUCERS];

void open_ledger(struct sqsq *queue, unsigned int messages_each)
{
	ledger = shared(sizeof(*ledger));
	ledger->fifo = is_fifo(queue);
	ledger->name = name_of(queue);
	for (int i = 0; i < PRODUCERS; i++)
		ledger->books[i].entries = shared(messages_each * sizeof(struct entry));
}

static struct book *book_of(struct ticket ticket)
{
	return &ledger->books[ticket.producer];
}

static struct entry *entry_of(struct ticket ticket)
{
	return &book_of(ticket)->entries[ticket.number];
}

void violation(struct ticket ticket, const char *what)
{
	struct entry *entry = entry_of(ticket);

	give_up("message %u of producer %u %s (sequence %u, marks %u, deletes %u, wipes %u)",
		ticket.number, ticket.producer, what, entry->sequence, entry->marks,
		entry->deletes, ledger->wipes);
}

/* In this order, since a wipe raises the bound before it ends. */
static bool may_be_wiped(struct ticket ticket)
{
	return ledger->wipes % 2 || ticket.number < book_of(ticket)->wiped;
}

/* Its producer or a consumer may be the first to learn a message's id. */
static void note_id(struct ticket ticket, struct sqsq_id id)
{
	uint32_t known = 0;

	if (!atomic_compare_exchange_strong(&entry_of(ticket)->sequence, &known, id.sequence) &&
	    known != id.sequence)
		violation(ticket, "has two ids");
}

void note_accepted(struct ticket ticket, const struct sqsq_send_result *result)
{
	if (result->status == SQSQ_DUPLICATE)
		violation(ticket, "was taken for a duplicate");
	note_id(ticket, result->id);
	entry_of(ticket)->marks |= ACCEPTED;
}

bool is_accepted(struct ticket ticket)
{
	return entry_of(ticket)->marks & ACCEPTED;
}

void note_echo(struct ticket ticket, const struct sqsq_send_result *result, uint32_t wipes)
{
	if (wipes % 2 || wipes != ledger->wipes)
		return;
	if (result->status == SQSQ_DONE)
		violation(ticket, "did not keep out its duplicate");
	if (result->status == SQSQ_DUPLICATE)
		note_id(ticket, result->id);
}

static uint64_t lease_of(const struct claim *claim)
{
	return claim->until / SQSQ_USEC << HOLDER_BITS | claim->life << WORKER_BITS | claim->worker;
}

/* A holder's death may end its leases. */
static bool is_live(uint64_t lease, uint64_t now)
{
	return now / SQSQ_USEC < lease >> HOLDER_BITS &&
	       ledger->life[lease % (1 << WORKER_BITS)] == (uint16_t)(lease >> WORKER_BITS);
}

static void note_lease(const struct claim *claim, struct ticket ticket)
{
	uint64_t own = lease_of(claim), other = atomic_exchange(&entry_of(ticket)->lease, own), now;

	if (!other)
		return;
	/* Either may be the older one: this consumer may have been stopped since its receive. */
	now = elapsed();
	if (is_live(own, now) && is_live(other, now))
		violation(ticket, "has two live leases");
}

static void check_not_gone(const struct claim *claim, struct ticket ticket)
{
	uint64_t deleted_at = entry_of(ticket)->deleted_at;
	uint32_t banished = book_of(ticket)->banished;
	uint64_t wiped_at = ledger->wiped_at;

	if (deleted_at && deleted_at < claim->asked_at)
		violation(ticket, "came back after its delete");
	if (ticket.number < banished && wiped_at && wiped_at < claim->asked_at)
		violation(ticket, "outlived a purge or a destroy");
}

/* The message before it in its group must be out of the way, or ahead of it in this batch. */
static void check_order(const struct ticket *batch, unsigned int index)
{
	struct ticket before = { batch[index].producer, batch[index].number - GROUPS, false };

	if (batch[index].number < GROUPS || entry_of(before)->deletes ||
	    entry_of(before)->marks != ACCEPTED || may_be_wiped(before))
		return;
	for (unsigned int i = index; i--;)
		if (batch[i].producer == before.producer && batch[i].number == before.number)
			return;
	violation(batch[index], "came out of order");
}

void note_deliveries(const struct claim *claim, const struct ticket *tickets,
		     const struct sqsq_message *messages, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		if (tickets[i].is_echo)
			continue;
		note_id(tickets[i], messages[i].id);
		note_lease(claim, tickets[i]);
		check_not_gone(claim, tickets[i]);
		if (ledger->fifo)
			check_order(tickets, i);
	}
}

void surrender(const struct claim *claim, struct ticket ticket)
{
	uint64_t own = lease_of(claim);

	atomic_compare_exchange_strong(&entry_of(ticket)->lease, &own, 0);
}

void note_rejecting(struct ticket ticket)
{
	if (!ticket.is_echo)
		entry_of(ticket)->marks |= REJECTED;
}

void note_deleting(struct ticket ticket)
{
	if (!ticket.is_echo)
		entry_of(ticket)->deletes++;
}

void note_delete(const struct claim *claim, struct ticket ticket, int status, uint64_t now)
{
	struct entry *entry = entry_of(ticket);

	if (ticket.is_echo)
		return;
	if ((status == SQSQ_LATE || status == -SQSQ_E_STALE) && now < claim->until)
		violation(ticket, "lost its lease early");
	if (status != SQSQ_DONE && status != SQSQ_LATE)
		entry->deletes--;
	else if (atomic_exchange(&entry->deleted_at, now))
		violation(ticket, "was deleted twice");
}

void start_census(void)
{
	census.serial++;
	for (int i = 0; i < PRODUCERS; i++) {
		census.next[i] = ledger->books[i].wiped;
		census.end[i] = ledger->books[i].answered;
	}
}

void note_sighting(struct ticket ticket)
{
	if (!ticket.is_echo)
		entry_of(ticket)->sighted_in = census.serial;
}

bool find_missing(struct ticket *ticket)
{
	for (uint32_t i = 0; i < PRODUCERS; i++) {
		for (; census.next[i] < census.end[i]; census.next[i]++) {
			*ticket = (struct ticket){ i, census.next[i], false };
			if (is_accepted(*ticket) && !entry_of(*ticket)->deletes &&
			    entry_of(*ticket)->sighted_in != census.serial)
				return true;
		}
	}
	return false;
}

void start_wipe(void)
{
	ledger->wipes++;
	for (int i = 0; i < PRODUCERS; i++)
		answered_before_wipe[i] = ledger->books[i].answered;
}

void end_wipe(void)
{
	ledger->wiped_at = 0;
	for (int i = 0; i < PRODUCERS; i++) {
		ledger->books[i].wiped = ledger->books[i].offered;
		ledger->books[i].banished = answered_before_wipe[i];
	}
	ledger->wiped_at = elapsed();
	ledger->wipes++;
}

void count_messages(unsigned long *accepted, unsigned long *deleted)
{
	*accepted = *deleted = 0;
	for (uint32_t i = 0; i < PRODUCERS; i++) {
		for (struct ticket ticket = { .producer = i };
		     ticket.number < book_of(ticket)->offered; ticket.number++) {
			*accepted += is_accepted(ticket);
			*deleted += is_accepted(ticket) && entry_of(ticket)->deleted_at;
		}
	}
}
