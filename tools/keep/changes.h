/* SPDX-License-Identifier: GPL-2.0 */
/* Applying the records of a save to the store, within the caller's transaction. */
#ifndef CHANGES_H
#define CHANGES_H

#include "blocks.h"

/* It starts as zero, but for the editor's store. */
struct changes {
	struct editor editor;	/* its key is that of the present queue, or zero */
	struct bytes runs;	/* that wait to be sorted */
	struct bytes messages;	/* likewise: pointers into the caller's records */
	struct bytes dedup_ids;
	uint64_t last_dedup_id;
	struct bytes queue;	/* its own record, and those after it */
};

void apply_changes(struct changes *changes, const void *records, size_t len);
/* After the last, whether or not the save has failed. */
void finish_changes(struct changes *changes);

#endif
