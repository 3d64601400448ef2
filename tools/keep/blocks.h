/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A database row for each message would cost several times as much as sending it. So a row
 * holds a block of one queue's messages in the order of their sequence numbers, and its key is
 * the first of those numbers. An editor takes a block out of the store, merges changes into it
 * in one pass, and writes it back.
 */
#ifndef BLOCKS_H
#define BLOCKS_H

#include "store.h"

#define BLOCK_SIZE (32 << 10)

/* The caller sets @store and @key, and leaves the rest zero. */
struct editor {
	struct store *store;
	int64_t key;
	uint64_t floor, limit;	/* the sequence numbers that the open block can still take */
	struct bytes old;	/* the open block as it was stored */
	size_t passed;		/* how many bytes of @old have been dealt with */
	struct bytes new;	/* the block that will replace it */
};

/* Stores @records as one block, and empties it. */
void write_row(struct store *store, int64_t key, enum block_kind kind, uint64_t sequence,
	       struct bytes *records);

/* Adds a message, or replaces the one with its sequence number. */
void put_message(struct editor *editor, const void *message);
/* Removes a run of messages, or flags them as following a gap, according to its type. */
void apply_run(struct editor *editor, const struct sqsq_dump_run *run);
void close_block(struct editor *editor);

#endif
