// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
/* Every byte that is saved gets hashed, and the inlined hash is a fifth cheaper. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "common/report.h"
#include "store.h"

/* "sqsq" */
#define APPLICATION_ID	0x73717371
#define VERSION		1
#define TEXT_OF(number)	#number
#define TEXT(number)	TEXT_OF(number)

/* Fewer unused pages than this are not worth giving back. */
#define SPARE_PAGES	128

/* After a checkpoint, it takes a write to make SQLite restart its log and truncate it. */
#define EMPTY_THE_LOG	"PRAGMA wal_checkpoint; UPDATE keeper SET mark = mark + 1"

/*
 * Only the keeper opens the store, and an exclusive lock spares SQLite its shared memory. In
 * WAL mode a commit appends to the log and flushes once.
 */
static const char settings[] =
	"PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = 8192;"
	"PRAGMA auto_vacuum = INCREMENTAL; PRAGMA wal_autocheckpoint = 512;"
	"PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
	"PRAGMA journal_size_limit = 5000000; PRAGMA secure_delete = FAST;"
	"PRAGMA cell_size_check = ON; PRAGMA temp_store = MEMORY;"
	/* After a checkpoint the next write reuses the log's space, so a full disk will do. */
	"PRAGMA wal_checkpoint;";

static const char schema[] =
	"BEGIN;"
	"CREATE TABLE keeper (session INTEGER, mark INTEGER, saved_ns INTEGER);"
	"INSERT INTO keeper VALUES (0, 0, 0);"
	"CREATE TABLE queues (key INTEGER PRIMARY KEY, name TEXT, state INTEGER, skip INTEGER,"
	"  records BLOB, checksum INTEGER, device BLOB, device_checksum INTEGER);"
	"CREATE INDEX published ON queues (name) WHERE device IS NOT NULL;"
	"CREATE TABLE blocks (queue INTEGER, kind INTEGER, sequence INTEGER,"
	"  records BLOB, checksum INTEGER, UNIQUE (queue, kind, sequence));"
	"CREATE TABLE groups (queue INTEGER, name BLOB, records BLOB, checksum INTEGER,"
	"  PRIMARY KEY (queue, name)) WITHOUT ROWID;"
	"PRAGMA application_id = " TEXT(APPLICATION_ID) ";"
	"PRAGMA user_version = " TEXT(VERSION) ";"
	"COMMIT;";

static bool succeeded(struct store *store, int result)
{
	int cause = sqlite3_system_errno(store->db);

	if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
		return true;
	/* The statements never vary, so if SQLite rejects one, the schema is damaged. */
	store->damaged |= result == SQLITE_CORRUPT || result == SQLITE_NOTADB ||
			  result == SQLITE_ERROR || result == SQLITE_CONSTRAINT;
	if (!store->error && cause && (result == SQLITE_IOERR || result == SQLITE_CANTOPEN))
		store->error = must(strdup(strerror(cause)));
	else if (!store->error)
		store->error = must(strdup(sqlite3_errmsg(store->db)));
	return false;
}

static void execute(struct store *store, const char *sql)
{
	if (!store->error)
		succeeded(store, sqlite3_exec(store->db, sql, NULL, NULL, NULL));
}

void store_note_damage(struct store *store)
{
	store->damaged = true;
	if (!store->error)
		store->error = must(strdup("a checksum is wrong"));
}

void store_clear_error(struct store *store)
{
	free(store->error);
	store->error = NULL;
}

static sqlite3_stmt *prepare(struct store *store, const char *sql)
{
	size_t i = 0;

	while (store->statements[i].sql && store->statements[i].sql != sql)
		if (++i == STATEMENTS_MAX)
			abort();
	store->statements[i].sql = sql;
	if (!store->statements[i].prepared)
		succeeded(store, sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT,
						    &store->statements[i].prepared, NULL));
	return store->statements[i].prepared;
}

sqlite3_stmt *store_query(struct store *store, const char *sql, const char *types, ...)
{
	sqlite3_stmt *query = store->error ? NULL : prepare(store, sql);
	va_list arguments;

	sqlite3_reset(query);
	va_start(arguments, types);
	for (int i = 1; query && *types; types++, i++) {
		const void *pointer = *types == 'i' ? NULL : va_arg(arguments, const void *);

		if (*types == 'i')
			sqlite3_bind_int64(query, i, va_arg(arguments, int64_t));
		else if (*types == 't')
			sqlite3_bind_text(query, i, pointer, -1, SQLITE_STATIC);
		else
			sqlite3_bind_blob64(query, i, pointer, va_arg(arguments, size_t),
					    SQLITE_STATIC);
	}
	va_end(arguments);
	return query;
}

bool store_row(struct store *store, sqlite3_stmt *query)
{
	int result = store->error ? SQLITE_DONE : sqlite3_step(query);

	if (result == SQLITE_ROW)
		return true;
	succeeded(store, result);
	sqlite3_reset(query);
	return false;
}

int64_t store_number(struct store *store, sqlite3_stmt *query, int64_t otherwise)
{
	int64_t number = store_row(store, query) ? sqlite3_column_int64(query, 0) : otherwise;

	sqlite3_reset(query);
	return number;
}

void store_roll_back(struct store *store)
{
	for (size_t i = 0; i < STATEMENTS_MAX; i++)
		sqlite3_reset(store->statements[i].prepared);
	if (!sqlite3_get_autocommit(store->db))
		sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
	/* On a full disk, the next try has to reuse the space that the log already has. */
	sqlite3_wal_checkpoint(store->db, NULL);
}

void store_open(struct store *store, const char *folder)
{
	int64_t application, version;

	*store = (struct store){ .path = format_text("%s/" STORE_NAME, folder) };
	succeeded(store, sqlite3_open_v2(store->path, &store->db, SQLITE_OPEN_READWRITE |
					 SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL));
	execute(store, settings);
	application = store_number(store, store_query(store, "PRAGMA application_id", ""), 0);
	version = store_number(store, store_query(store, "PRAGMA user_version", ""), 0);
	if (application == APPLICATION_ID && version > VERSION)
		fail("%s has format %" PRId64 ", which needs a newer sqsq", store->path, version);
	if (!application && !version)
		execute(store, schema);
}

/* The log file is kept, so that the next keeper has room to write even on a full disk. */
void store_close(struct store *store)
{
	for (size_t i = 0; i < STATEMENTS_MAX; i++)
		sqlite3_finalize(store->statements[i].prepared);
	if (!store->damaged)
		execute(store, EMPTY_THE_LOG);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	sqlite3_close(store->db);
	store_clear_error(store);
	free(store->path);
}

/* Each call gives back at most 32 MiB, because senders to sync queues wait meanwhile. */
void store_shrink(struct store *store)
{
	int64_t spare = store_number(store, store_query(store, "PRAGMA freelist_count", ""), 0);

	if (spare <= SPARE_PAGES ||
	    spare <= store_number(store, store_query(store, "PRAGMA page_count", ""), 0) / 2)
		return;
	/*
	 * SQLite marks each page that it gives back as changed. If they spilled from its cache,
	 * they would all be written to the log, for which a full disk has no room.
	 */
	execute(store, "PRAGMA cache_spill = OFF; PRAGMA incremental_vacuum(4096);" EMPTY_THE_LOG);
	sqlite3_exec(store->db, "PRAGMA cache_spill = ON", NULL, NULL, NULL);
}

void store_check(struct store *store)
{
	sqlite3_stmt *query = store_query(store,
		"SELECT EXISTS (SELECT 1 FROM pragma_integrity_check WHERE integrity_check != 'ok')"
		" OR EXISTS (SELECT 1 FROM groups WHERE queue NOT IN (SELECT key FROM queues))",
		"");

	store->damaged |= store_number(store, query, 0) != 0;
}

int64_t checksum(int64_t key, const void *bytes, size_t len)
{
	return (int64_t)XXH3_64bits_withSeed(bytes, len, key);
}

bool read_checked(sqlite3_stmt *query, int column, int64_t key, struct bytes *to)
{
	const void *blob = sqlite3_column_blob(query, column);

	/* The records have to be aligned, which SQLite's own buffer is not. */
	to->len = 0;
	append(to, blob, sqlite3_column_bytes(query, column));
	return to->len &&
	       checksum(key, to->start, to->len) == sqlite3_column_int64(query, column + 1);
}

void store_forget_messages(struct store *store, int64_t key)
{
	store_run(store, "DELETE FROM blocks WHERE queue = ? AND kind = ?", "ii", key,
		  (int64_t)MESSAGES);
	store_run(store, "DELETE FROM groups WHERE queue = ?", "i", key);
}

void store_forget_queue(struct store *store, int64_t key)
{
	store_forget_messages(store, key);
	store_run(store, "DELETE FROM blocks WHERE queue = ?", "i", key);
	store_run(store, "DELETE FROM queues WHERE key = ?", "i", key);
}
