/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The store: one SQLite database of the module's records. docs/reboot.md has the layout.
 *
 * The first error sticks, and every later call does nothing until it is cleared. So a
 * caller does a whole job and then looks once.
 */
#ifndef STORE_H
#define STORE_H

#include <sqlite3.h>

#include "records.h"

#define STORE_NAME "queues.db"
#define STATEMENTS_MAX 48

enum queue_state {
	STOPPED,	/* the last save of a session had it */
	RESTORING,	/* it may have run since the save, in this session */
	RUNNING,
};

enum block_kind { MESSAGES, DEDUP_IDS };

struct store {
	char *path;
	sqlite3 *db;
	char *error;		/* or NULL */
	bool damaged;		/* by SQLite's account, or by a checksum */
	struct {
		const char *sql;
		sqlite3_stmt *prepared;
	} statements[STATEMENTS_MAX];
};

/* Exits for a store of a later release, and for one that is in use. */
void store_open(struct store *store, const char *folder);
void store_close(struct store *store);
void store_clear_error(struct store *store);
/* Ends any statement and any transaction that an error has left. */
void store_roll_back(struct store *store);
/* Gives some space back if much is unused. */
void store_shrink(struct store *store);

/*
 * Binds the arguments to @sql, a string literal, for store_row(). @types has a letter for
 * each: i for an int64_t, t for a string, and b for a pointer and a size_t.
 */
sqlite3_stmt *store_query(struct store *store, const char *sql, const char *types, ...);
/* Returns whether there is another row. A caller that stops early resets the statement. */
bool store_row(struct store *store, sqlite3_stmt *query);
#define store_run(store, ...) store_row(store, store_query(store, __VA_ARGS__))
/* The first column of the first row, or @otherwise. */
int64_t store_number(struct store *store, sqlite3_stmt *query, int64_t otherwise);

/* SQLite does not notice damage within a value, so each has a checksum, which its key seeds. */
int64_t checksum(int64_t key, const void *bytes, size_t len);
/* Copies the blob in @column to @to, and returns whether it has the checksum in the next. */
bool read_checked(sqlite3_stmt *query, int column, int64_t key, struct bytes *to);
void store_note_damage(struct store *store);

void store_forget_messages(struct store *store, int64_t key);
void store_forget_queue(struct store *store, int64_t key);

#endif
