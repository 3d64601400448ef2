// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/dump_node.h"
#include "common/report.h"
#include "folder.h"
#include "keeper.h"
#include "recover.h"

static bool try_attach(struct keeper *keeper)
{
	struct store *store = &keeper->store;
	uint64_t stored;

	store_open(store, keeper->folder);
	stored = store_number(store, store_query(store, "SELECT session FROM keeper", ""), 0);
	keeper->mark = store_number(store, store_query(store, "SELECT mark FROM keeper", ""), 0);
	keeper->changes.editor.store = store;
	if (store->error && !store->damaged)
		fail("%s: %s", store->path, store->error);
	keeper->session = stored;
	sqsq_transfer_close(keeper->module);
	check(sqsq_transfer_open(&keeper->module), "");
	check(sqsq_keep(keeper->module, &keeper->session, keeper->mark), "");
	if (keeper->session != stored)
		begin_session(store, keeper->session);
	return keeper->session == stored;
}

/* The module writes every running queue to a new store, so none of those is lost. */
static void replace_store(struct keeper *keeper)
{
	if (keeper->store.error)
		report("%s: %s", keeper->store.path, keeper->store.error);
	store_close(&keeper->store);
	set_store_aside(keeper->folder);
	keeper->left_in_store = 0;
	keeper->upkeep_due = 0;
	try_attach(keeper);
}

bool attach(struct keeper *keeper)
{
	struct store *store = &keeper->store;
	bool goes_on = try_attach(keeper);

	if (store->damaged) {
		replace_store(keeper);
		goes_on = false;
	}
	if (store->error)
		fail("%s: %s", store->path, store->error);
	return goes_on;
}

static void begin(struct store *store)
{
	if (sqlite3_get_autocommit(store->db))
		store_run(store, "BEGIN", "");
}

/* The module does not see a chmod or chown of a published device, so the keeper polls them. */
static void save_devices(struct store *store)
{
	sqlite3_stmt *query = store_query(store, "SELECT key, name, device_checksum FROM queues"
					  " WHERE device IS NOT NULL AND state = ?", "i",
					  (int64_t)RUNNING);

	while (store_row(store, query)) {
		int64_t key = sqlite3_column_int64(query, 0);
		const char *name = (const char *)sqlite3_column_text(query, 1);
		size_t len;
		const void *device = describe_node(name, &len);

		if (!device || checksum(key, device, len) == sqlite3_column_int64(query, 2))
			continue;
		begin(store);
		store_run(store, "UPDATE queues SET device = ?, device_checksum = ? WHERE key = ?",
			  "bii", device, len, checksum(key, device, len), key);
	}
}

/* Returns 0 or the module's error. A save that has no records writes nothing. */
static int write_save(struct keeper *keeper, bool with_devices)
{
	struct store *store = &keeper->store;
	const void *records;
	int len = 0;

	while (!store->error && (len = sqsq_dump_read(keeper->module, &records)) > 0) {
		begin(store);
		apply_changes(&keeper->changes, records, len);
	}
	finish_changes(&keeper->changes);
	if (len < 0)
		return len;
	if (with_devices)
		save_devices(store);
	if (sqlite3_get_autocommit(store->db))
		return 0;
	/* A store that has replaced a damaged one may have failed to take the session before. */
	store_run(store, "UPDATE keeper SET session = ?, mark = ?, saved_ns = ?", "iii",
		  (int64_t)keeper->session, (int64_t)keeper->mark + 1,
		  (int64_t)now_ns(CLOCK_REALTIME));
	store_run(store, "COMMIT", "");
	keeper->mark += !store->error;
	return 0;
}

/* Reports a failure once however long it lasts, and once more when it ends. */
static void note_outcome(struct keeper *keeper, const char *failure)
{
	if (failure && (!keeper->failure || strcmp(failure, keeper->failure) != 0))
		report("cannot save to %s: %s", keeper->store.path, failure);
	else if (!failure && keeper->failure)
		report("saving to %s again", keeper->store.path);
	free(keeper->failure);
	keeper->failure = failure ? must(strdup(failure)) : NULL;
}

bool save(struct keeper *keeper, unsigned int flags, uint64_t wait_ns)
{
	struct store *store = &keeper->store;
	bool upkeep;
	int error;

	if (store->damaged)
		replace_store(keeper);
	error = sqsq_save_begin(keeper->module, flags, wait_ns);
	if (error == -EINTR)
		return true;
	/*
	 * Upkeep is looking at the folder and the devices, and shrinking the store. Sync
	 * queues can cause thousands of saves a second, so most saves skip it.
	 */
	upkeep = flags || now_ns(CLOCK_MONOTONIC) >= keeper->upkeep_due;
	if (upkeep) {
		keeper->upkeep_due = now_ns(CLOCK_MONOTONIC) + SAVE_INTERVAL / 2;
		keeper->set_aside = count_set_aside(keeper->folder);
	}
	if (!error) {
		error = write_save(keeper, upkeep);
		check(sqsq_save_end(keeper->module, error || store->error ? SQSQ_SAVE_FAILED : 0,
				    keeper->mark, keeper->set_aside + keeper->left_in_store), "");
	}
	note_outcome(keeper, error ? sqsq_strerror(error) : store->error);
	if (upkeep && !keeper->failure)
		store_shrink(store);
	if (error || store->error)
		store_roll_back(store);
	store_clear_error(store);
	return !keeper->failure;
}
