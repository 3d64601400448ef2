// SPDX-License-Identifier: GPL-2.0
#include "blocks.h"

/* New messages are added to a block below this size. Behind a larger one they start another. */
#define SMALL_BLOCK 1024

void write_row(struct store *store, int64_t key, enum block_kind kind, uint64_t sequence,
	       struct bytes *records)
{
	if (records->len)
		store_run(store, "INSERT INTO blocks VALUES (?, ?, ?, ?, ?)", "iiibi", key,
			  (int64_t)kind, (int64_t)sequence, records->start, records->len,
			  checksum(key ^ (int64_t)sequence, records->start, records->len));
	records->len = 0;
}

static void write_new(struct editor *editor)
{
	if (editor->new.len)
		write_row(editor->store, editor->key, MESSAGES, sequence_of(editor->new.start),
			  &editor->new);
}

static void keep(struct editor *editor, const void *message)
{
	if (editor->new.len + size_of(message) > BLOCK_SIZE)
		write_new(editor);
	append(&editor->new, message, size_of(message));
}

/* Returns the old block's next message and moves past it, if its number is below @end. */
static void *take_before(struct editor *editor, uint64_t end)
{
	char *next;

	if (editor->passed == editor->old.len)
		return NULL;
	next = editor->old.start + editor->passed;
	if (sequence_of(next) >= end)
		return NULL;
	editor->passed += size_of(next);
	return next;
}

static void keep_before(struct editor *editor, uint64_t end)
{
	for (const void *message; (message = take_before(editor, end));)
		keep(editor, message);
}

void close_block(struct editor *editor)
{
	keep_before(editor, UINT64_MAX);
	write_new(editor);
	editor->limit = 0;
}

static bool ends_before(const struct bytes *block, uint64_t sequence)
{
	for_each_record(message, block->start, block->len)
		if (sequence_of(message) >= sequence)
			return false;
	return true;
}

/* Takes the block that @sequence belongs in out of the store. */
static void open_block(struct editor *editor, uint64_t sequence)
{
	struct store *store = editor->store;
	int64_t key = editor->key, first = 0;
	sqlite3_stmt *query;

	editor->limit = store_number(store, store_query(store,
		"SELECT sequence FROM blocks WHERE queue = ? AND kind = ? AND sequence > ?"
		" ORDER BY sequence LIMIT 1", "iii", key, (int64_t)MESSAGES, (int64_t)sequence),
		INT64_MAX);
	editor->old.len = 0;
	editor->passed = 0;
	query = store_query(store,
		"SELECT sequence, records, checksum FROM blocks WHERE queue = ? AND kind = ?"
		" AND sequence <= ? ORDER BY sequence DESC LIMIT 1",
		"iii", key, (int64_t)MESSAGES, (int64_t)sequence);
	if (store_row(store, query)) {
		first = sqlite3_column_int64(query, 0);
		if (!read_checked(query, 1, key ^ first, &editor->old))
			store_note_damage(store);
	}
	sqlite3_reset(query);
	/* Only a damaged index gives such a limit, and it would make the callers loop for ever. */
	if (editor->limit <= sequence) {
		store_note_damage(store);
		editor->limit = INT64_MAX;
	}
	if (store->error || (editor->old.len >= SMALL_BLOCK && ends_before(&editor->old, sequence)))
		editor->old.len = 0;
	if (editor->old.len)
		store_run(store, "DELETE FROM blocks WHERE queue = ? AND kind = ? AND sequence = ?",
			  "iii", key, (int64_t)MESSAGES, first);
}

static void seek(struct editor *editor, uint64_t sequence)
{
	if (sequence < editor->floor || sequence >= editor->limit) {
		close_block(editor);
		open_block(editor, sequence);
	}
	keep_before(editor, sequence);
}

void put_message(struct editor *editor, const void *message)
{
	seek(editor, sequence_of(message));
	editor->floor = sequence_of(message) + 1;
	take_before(editor, editor->floor);
	keep(editor, message);
}

void apply_run(struct editor *editor, const struct sqsq_dump_run *run)
{
	uint64_t next = le64toh(run->first), end = next + le64toh(run->count);

	for (; next < end; next = editor->limit) {
		struct sqsq_dump_message *message;

		seek(editor, next);
		editor->floor = end < editor->limit ? end : editor->limit;
		while ((message = take_before(editor, end))) {
			if (type_of(run) == SQSQ_DUMP_REMOVED)
				continue;
			message->flags |= htole16(SQSQ_DUMP_AFTER_GAP);
			keep(editor, message);
		}
	}
}
