/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stress run's own record of every message, in shared memory. It takes no
 * lock, because its writers are stopped and killed at any instruction. So each
 * notes an intent before its system call and the outcome after, and the checks
 * use only what must be true whenever the other party was cut off.
 *
 * A wipe is a purge, or a destroy and re-create, of both the queue and its dlq.
 */
#ifndef STRESS_LEDGER_H
#define STRESS_LEDGER_H

#include <stdatomic.h>

#include "../common/helpers.h"

#define PRODUCERS 2
#define CONSUMERS 4
#define WORKERS (PRODUCERS + CONSUMERS)
/* FIFO message N goes to the group N % GROUPS, which the producers share. */
#define GROUPS 13

/* Names a message, and starts its body. */
struct ticket {
	uint32_t producer;
	uint32_t number;
	uint32_t is_echo;	/* it only repeats that message's dedup id */
};

struct entry {
	_Atomic uint64_t lease;		/* its end and its holder, or zero */
	_Atomic uint64_t deleted_at;
	_Atomic uint32_t sequence;	/* of its id */
	uint16_t sighted_in;		/* the last census that saw it */
	_Atomic uint8_t deletes;	/* begun, and not known to have failed */
	_Atomic uint8_t marks;
};

/* One producer's messages. The first four are bounds on their numbers. */
struct book {
	_Atomic uint32_t offered;	/* none from here on has been sent */
	_Atomic uint32_t answered;	/* none below will be sent again */
	_Atomic uint32_t wiped;		/* those below may have gone in a wipe */
	_Atomic uint32_t banished;	/* those below must have */
	struct entry *entries;
};

struct ledger {
	bool fifo;
	const char *name;
	_Atomic uint32_t quota;		/* how far each producer may go for now */
	_Atomic uint32_t wipes;		/* rises as one starts and as it ends */
	_Atomic uint64_t wiped_at;	/* zero while @banished is changing */
	_Atomic uint16_t life[WORKERS];	/* rises before the worker is killed */
	struct book books[PRODUCERS];
};

extern struct ledger *ledger;

void open_ledger(struct sqsq *queue, unsigned int messages_each);

/* ---- For producers ----------------------------------------------------- */

void note_accepted(struct ticket ticket, const struct sqsq_send_result *result);
bool is_accepted(struct ticket ticket);
/* @wipes is the count from before the echo's original was chosen. */
void note_echo(struct ticket ticket, const struct sqsq_send_result *result, uint32_t wipes);

/* ---- For consumers ----------------------------------------------------- */

/* What the caller of one receive knows for sure about its leases. */
struct claim {
	unsigned int worker;
	uint16_t life;
	uint64_t asked_at;	/* just before the call */
	uint64_t until;		/* they last at least this long */
};

/* Checks and records all that one receive returned. */
void note_deliveries(const struct claim *claim, const struct ticket *tickets,
		     const struct sqsq_message *messages, unsigned int count);
/* Before any call that may end the lease. */
void surrender(const struct claim *claim, struct ticket ticket);
void note_rejecting(struct ticket ticket);
void note_deleting(struct ticket ticket);
/* @now is a time after the call. */
void note_delete(const struct claim *claim, struct ticket ticket, int status, uint64_t now);

/* ---- For the operator -------------------------------------------------- */

/* Forgets all sightings, and fixes which messages must be accounted for. */
void start_census(void);
void note_sighting(struct ticket ticket);
/* Finds one that was accepted, and has been neither deleted, wiped nor sighted. */
bool find_missing(struct ticket *ticket);
void start_wipe(void);
void end_wipe(void);

/* How many messages were accepted, and how many of those were deleted. */
void count_messages(unsigned long *accepted, unsigned long *deleted);
__attribute__((noreturn)) void violation(struct ticket ticket, const char *what);

#endif
