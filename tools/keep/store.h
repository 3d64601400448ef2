/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The store is one SQLite database of the module's records; docs/reboot.md has its layout.
 * After an error, every later call does nothing until the error is cleared. A caller can
 * therefore run a whole series of statements and check once at the end.
 */
#ifndef STORE_H
#define STORE_H

#include <sqlite3.h>

#include "records.h"

#define STORE_NAME "queues.db"
#define STATEMENTS_MAX 48

enum queue_state {
	STOPPED,	/* it was saved at a clean stop, and has not run since */
	RESTORING,	/* this module may have restored it, but has not saved it yet */
	RUNNING,	/* it was running at the last save */
};

enum block_kind { MESSAGES, DEDUP_IDS };

struct store {
	char *path;
	sqlite3 *db;
	char *error;		/* the first one, or NULL */
	bool damaged;		/* SQLite or a checksum has found damage */
	struct {
		const char *sql;
		sqlite3_stmt *prepared;
	} statements[STATEMENTS_MAX];
};

/* Exits if a later release wrote the store. Any other failure is left in @store->error. */
void store_open(struct store *store, const char *folder);
void store_close(struct store *store);
void store_clear_error(struct store *store);
/* Ends any statement and any transaction that an error has left. */
void store_roll_back(struct store *store);
/* Returns some space to the file system if more than half of the store is unused. */
void store_shrink(struct store *store);

/*
 * Binds the arguments to @sql, a string literal, for store_row(). @types has a letter for
 * each: i for an int64_t, t for a string, and b for a pointer and a size_t.
 */
sqlite3_stmt *store_query(struct store *store, const char *sql, const char *types, ...);
/* Returns whether there is another row. A caller that stops early resets the statement. */
bool store_row(struct store *store, sqlite3_stmt *query);
#define store_run(store, ...) store_row(store, store_query(store, __VA_ARGS__))
/* Returns the first column of the first row, or @otherwise if there is no row. */
int64_t store_number(struct store *store, sqlite3_stmt *query, int64_t otherwise);

/*
 * SQLite does not notice damage within a value, so each value has a checksum. Its key is the
 * seed, which also exposes a value that is filed under the wrong key.
 */
int64_t checksum(int64_t key, const void *bytes, size_t len);
/* Copies the blob in @column to @to, and checks it against the checksum in the next column. */
bool read_checked(sqlite3_stmt *query, int column, int64_t key, struct bytes *to);
void store_note_damage(struct store *store);
/* Reads the whole store for damage that hides a row, which no checksum can show. */
void store_check(struct store *store);

void store_forget_messages(struct store *store, int64_t key);
void store_forget_queue(struct store *store, int64_t key);

#endif
