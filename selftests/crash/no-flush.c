// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into the keeper, this plants the fault that the ledger has to catch: a commit
 * without a flush. SQLite's other flushes stay, so the store is sound but out of date.
 */
#include <dlfcn.h>
#include <sqlite3.h>
#include <stddef.h>

int sqlite3_exec(sqlite3 *db, const char *sql, sqlite3_callback callback, void *context,
		 char **errmsg)
{
	__typeof__(sqlite3_exec) *real = dlsym(RTLD_NEXT, "sqlite3_exec");
	int result = real(db, sql, callback, context, errmsg);

	if (result == SQLITE_OK)
		real(db, "PRAGMA synchronous = NORMAL", NULL, NULL, NULL);
	return result;
}
