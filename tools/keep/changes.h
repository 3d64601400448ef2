/* SPDX-License-Identifier: GPL-2.0 */
/* Applies the records of a save to the store, within the caller's transaction. */
#ifndef CHANGES_H
#define CHANGES_H

#include "blocks.h"
#include "dedup_ids.h"

/* The caller sets the editor's store, and leaves the rest zero. */
struct changes {
	struct editor editor;	/* its key is that of the present queue, or zero */
	struct bytes runs;	/* records that wait to be sorted and applied */
	struct bytes messages;	/* the same, as pointers into the caller's records */
	struct packed_ids dedup_ids;
	struct bytes queue;	/* the queue's own record and those that follow it */
};

void apply_changes(struct changes *changes, const void *records, size_t len);
/* Call this after the last records, whether or not the save has failed. */
void finish_changes(struct changes *changes);

#endif
