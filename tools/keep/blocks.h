/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A row for each message would cost several times what the message did. So a row is a
 * block of one queue's messages, in sequence, and is filed under the first. Changes
 * that come in sequence are merged into it in one pass.
 */
#ifndef BLOCKS_H
#define BLOCKS_H

#include "store.h"

#define BLOCK_SIZE (32 << 10)

/* It starts as zero, but for the first two. */
struct editor {
	struct store *store;
	int64_t key;
	uint64_t floor, limit;	/* the sequence numbers that the open block can still take */
	struct bytes old;	/* as it was stored */
	size_t passed;		/* of @old */
	struct bytes new;
};

void write_row(struct store *store, int64_t key, enum block_kind kind, uint64_t sequence,
	       struct bytes *records);

/* Adds a message, or replaces the one with its sequence number. */
void put_message(struct editor *editor, const void *message);
/* Removes a run of messages, or flags them, as its type says. */
void apply_run(struct editor *editor, const struct sqsq_dump_run *run);
void close_block(struct editor *editor);

#endif
