/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Dedup ids are all that a FIFO queue writes while its consumers keep up, so the store packs
 * them into little over half of the module's 32 bytes. Each is its fingerprint, the rise of
 * its sequence number and the fall of its age, the last two as LEB128 numbers.
 */
#ifndef DEDUP_IDS_H
#define DEDUP_IDS_H

#include "records.h"

/* One that is all zero is empty. */
struct packed_ids {
	struct bytes bytes;
	uint64_t sequence, age;	/* of the last id */
};

/* Appends the ids of a record of the type SQSQ_DUMP_DEDUP. */
void pack_ids(struct packed_ids *packed, const char *record);
/* Replaces packed ids with the module's records. Returns false if they are cut short. */
bool unpack_ids(struct bytes *block);

#endif
