/* SPDX-License-Identifier: GPL-2.0 */
/* Takes saves from the module, and writes each to the store as one transaction. */
#ifndef KEEPER_H
#define KEEPER_H

#include "changes.h"
#include "sqsq.h"

/* A crash loses what arrived during this interval, and during the save that follows it. */
#define SAVE_INTERVAL (500 * SQSQ_MSEC)

struct keeper {
	const char *folder;
	struct store store;
	struct sqsq_transfer *module;
	struct changes changes;
	uint64_t session;			/* see begin_session() */
	uint64_t mark;				/* the number of the last save */
	uint64_t left_in_store, set_aside;	/* how many things were not restored */
	bool recovery_due;			/* it waits for a save that succeeds */
	uint64_t upkeep_due;			/* see save() */
	char *failure;				/* why the last save failed, or NULL */
};

/*
 * Opens the store and becomes the module's keeper. Returns true if an earlier keeper saved
 * this same module to this store, so that the saves can go on from there.
 */
bool attach(struct keeper *keeper);
/* Takes one save, with the @flags of SQSQ_IOC_SAVE. Returns false if it has failed. */
bool save(struct keeper *keeper, unsigned int flags, uint64_t wait_ns);

#endif
