/* SPDX-License-Identifier: GPL-2.0 */
/* Taking saves from the module, each into one transaction of the store. */
#ifndef KEEPER_H
#define KEEPER_H

#include "changes.h"
#include "sqsq.h"

/* A crash loses what came in this long, and in the time that a save takes. */
#define SAVE_INTERVAL (500 * SQSQ_MSEC)

struct keeper {
	const char *folder;
	struct store store;
	struct sqsq_transfer *module;
	struct changes changes;
	uint64_t mark;
	uint64_t left_in_store, set_aside;	/* what was not restored */
	uint64_t upkeep_due;
	char *failure;				/* of the last save, or NULL */
};

/* Opens the store, and returns whether the module goes on from what that has. */
bool attach(struct keeper *keeper);
/* Takes one save, with the @flags of SQSQ_IOC_SAVE. Returns false if it has failed. */
bool save(struct keeper *keeper, unsigned int flags, uint64_t wait_ns);

#endif
