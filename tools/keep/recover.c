// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/dump_node.h"
#include "common/report.h"
#include "dedup_ids.h"
#include "folder.h"
#include "recover.h"

/*
 * After a crash, a queue skips the sequence numbers that it may have given out since its last
 * save. It skips one for every few nanoseconds that have passed, plus SKIP_MIN in case the
 * clock has been set back.
 */
#define NS_PER_SEQUENCE	4
#define SKIP_MIN	(1LL << 40)
#define SKIP_MAX	(1LL << 56)

struct saved_queue {
	int64_t key, skip;
	char *name;
	struct bytes records, device;	/* empty if they are damaged */
	bool taken_up;
};

struct recovery {
	struct store *store;
	const char *folder;
	struct saved_queue *queues;
	size_t count;
	uint64_t restored, messages, left;
};

/* Where a queue's records go: to the module, to a file, or else nowhere. */
struct sink {
	struct sqsq_transfer *transfer;
	struct dump_file *file;
	int error;		/* from the module */
	uint64_t messages;
	bool damaged;		/* something had to be left out */
};

void begin_session(struct store *store, uint64_t session)
{
	int64_t now = (int64_t)now_ns(CLOCK_REALTIME);
	sqlite3_stmt *query = store_query(store, "SELECT saved_ns FROM keeper", "");
	int64_t saved = store_number(store, query, 0);
	int64_t skip = SKIP_MIN + (saved > 0 && saved < now ? now - saved : 0) / NS_PER_SEQUENCE;

	/* The skip is on disk before any queue runs, so that a second crash adds to it. */
	store_run(store, "BEGIN", "");
	store_run(store, "UPDATE queues SET skip = skip + iif(state = ?, 0, ?), state = ?", "iii",
		  (int64_t)STOPPED, skip < SKIP_MAX ? skip : SKIP_MAX, (int64_t)RESTORING);
	store_run(store, "UPDATE keeper SET session = ?, saved_ns = ?", "ii", (int64_t)session,
		  now);
	store_run(store, "COMMIT", "");
}

static struct sqsq_dump_queue *record_of(const struct saved_queue *queue)
{
	return (void *)queue->records.start;
}

static struct sqsq_dump_kept *kept_of(const struct saved_queue *queue)
{
	return (void *)(record_of(queue) + 1);
}

static struct saved_queue read_queue(sqlite3_stmt *row)
{
	struct saved_queue queue = {
		.key = sqlite3_column_int64(row, 0),
		.skip = sqlite3_column_int64(row, 2),
	};
	const char *name = (const char *)sqlite3_column_text(row, 1) ?: "";

	if (read_checked(row, 3, queue.key, &queue.records)) {
		struct sqsq_dump_queue *record = record_of(&queue);

		name = record->name;
		if (queue.skip)
			kept_of(&queue)->recovered = record->last_sequence;
		record->last_sequence = htole64(le64toh(record->last_sequence) + queue.skip);
	} else {
		queue.records.len = 0;
	}
	if (!read_checked(row, 5, queue.key, &queue.device))
		queue.device.len = 0;
	queue.name = must(strdup(name));
	return queue;
}

static void find_queues(struct recovery *recovery)
{
	sqlite3_stmt *query = store_query(recovery->store,
		"SELECT key, name, skip, records, checksum, device, device_checksum FROM queues"
		" WHERE state IS NOT ?", "i", (int64_t)RUNNING);
	struct bytes queues = {};

	for (; store_row(recovery->store, query); recovery->count++) {
		struct saved_queue queue = read_queue(query);

		sqsq_reserve(queue.name);
		append(&queues, &queue, sizeof(queue));
	}
	recovery->queues = (void *)queues.start;
}

static void emit(struct sink *sink, const void *records, size_t len)
{
	if (sink->file)
		write_block(sink->file, BLOCK_RECORDS, records, len);
	else if (sink->transfer && !sink->error)
		sink->error = sqsq_restore_write(sink->transfer, records, len);
}

/* Each row of @query has a sequence number, the records, their checksum and their kind. */
static void emit_rows(struct store *store, sqlite3_stmt *query, int64_t key, struct sink *sink)
{
	static struct bytes block;

	while (!sink->error && store_row(store, query)) {
		if (!read_checked(query, 1, key ^ sqlite3_column_int64(query, 0), &block) ||
		    (sqlite3_column_int(query, 3) == DEDUP_IDS && !unpack_ids(&block))) {
			sink->damaged = true;
			continue;
		}
		emit(sink, block.start, block.len);
		if (!sink->transfer)
			for_each_record(record, block.start, block.len)
				sink->messages += type_of(record) == SQSQ_DUMP_MESSAGE;
	}
	sqlite3_reset(query);
	if (store->error && !store->damaged)
		fail("%s: %s", store->path, store->error);
	sink->damaged |= store->error != NULL;
	store_clear_error(store);
}

/* Sends all of a queue's records to @sink, except the start and end records of a dump. */
static void emit_queue(struct store *store, const struct saved_queue *queue, struct sink *sink)
{
	static const char blocks[] = "SELECT sequence, records, checksum, kind FROM blocks"
				     " WHERE queue = ? AND kind = ? ORDER BY sequence";
	static const char groups[] = "SELECT 0, records, checksum, 0 FROM groups WHERE queue = ?";
	int64_t key = queue->key;

	emit(sink, queue->records.start, queue->records.len);
	emit_rows(store, store_query(store, blocks, "ii", key, (int64_t)MESSAGES), key, sink);
	emit_rows(store, store_query(store, groups, "i", key), key, sink);
	emit_rows(store, store_query(store, blocks, "ii", key, (int64_t)DEDUP_IDS), key, sink);
}

static struct sqsq_dump_start make_start(uint64_t messages)
{
	return (struct sqsq_dump_start){
		.head = make_head(SQSQ_DUMP_START, sizeof(struct sqsq_dump_start)),
		.version = htole32(SQSQ_DUMP_VERSION),
		.queues = htole32(1),
		.messages = htole64(messages),
		.taken_ns = htole64(now_ns(CLOCK_REALTIME)),
	};
}

/* Returns 0 or the module's error. The module counts the messages, so it notices a lost row. */
static int restore(struct store *store, const struct saved_queue *queue)
{
	struct sqsq_dump_start start = make_start(le64toh(kept_of(queue)->messages));
	struct sqsq_dump_head end = make_head(SQSQ_DUMP_END, sizeof(end));
	struct saved_node *node = NULL;
	struct sink sink = {};
	int error;

	check(sqsq_transfer_open(&sink.transfer), "");
	emit(&sink, &start, sizeof(start));
	emit_queue(store, queue, &sink);
	emit(&sink, &end, sizeof(end));
	error = sink.damaged ? -SQSQ_E_DAMAGED : sink.error;
	if (!error) {
		note_node(&node, queue->device.start, queue->device.len);
		error = sqsq_restore_commit_kept(sink.transfer);
	}
	if (error)
		free(node);
	else
		restore_nodes(node);
	sqsq_transfer_close(sink.transfer);
	return error;
}

/* Writes all that can be read of the queue to a dump. Returns whether it could. */
static bool set_aside(const struct recovery *recovery, const struct saved_queue *queue)
{
	char *path = format_text("%s/%s%c%016" PRIx64 REFUSED_SUFFIX, recovery->folder, queue->name,
				 NAME_END, queue->key);
	struct sqsq_dump_start start;
	struct sink sink = {};
	struct dump_file file;
	int error;

	emit_queue(recovery->store, queue, &sink);
	start = make_start(sink.messages);
	file = begin_dump(recovery->folder, path, &start);
	if (queue->device.len)
		write_block(&file, BLOCK_NODE, queue->device.start, queue->device.len);
	emit_queue(recovery->store, queue, &(struct sink){ .file = &file });
	error = finish_dump(&file, recovery->folder);
	if (error)
		report("%s: %s; the queue stays in the store for the next start", path,
		       strerror(error));
	else
		report("%s has %" PRIu64 " of its " COUNT_FORMAT ", for 'sqsq restore'", path,
		       sink.messages, COUNT_OF(le64toh(kept_of(queue)->messages), "message"));
	free(path);
	return !error;
}

static void take_up(struct recovery *recovery, struct saved_queue *queue)
{
	struct store *store = recovery->store;
	int error;

	if (!queue->records.len) {
		report("%s was not restored: its settings are damaged", queue->name);
		store->damaged = true;
		return;
	}
	error = restore(store, queue);
	if (!error) {
		recovery->restored++;
		recovery->messages += le64toh(kept_of(queue)->messages);
		return;
	}
	report("%s was not restored: %s", queue->name,
	       error == -SQSQ_E_DAMAGED ? "it is damaged" : sqsq_strerror(error));
	if (!set_aside(recovery, queue)) {
		recovery->left++;
		return;
	}
	store_run(store, "BEGIN", "");
	store_forget_queue(store, queue->key);
	store_run(store, "COMMIT", "");
	store_roll_back(store);
	store_clear_error(store);
}

static struct saved_queue *waiting_dlq(struct recovery *recovery, const struct saved_queue *queue)
{
	const char *name = queue->records.len ? record_of(queue)->dlq : "";

	for (size_t i = 0; *name && i < recovery->count; i++)
		if (!recovery->queues[i].taken_up && strcmp(recovery->queues[i].name, name) == 0)
			return &recovery->queues[i];
	return NULL;
}

/*
 * A queue runs as soon as it is restored. If its dlq were still missing, it would hold the
 * messages that should move there, so the dlq is restored first.
 */
static void take_up_after_dlqs(struct recovery *recovery, struct saved_queue *queue)
{
	struct saved_queue **chain = must(calloc(recovery->count, sizeof(struct saved_queue *)));
	size_t len = 0;

	for (; queue; queue = waiting_dlq(recovery, queue)) {
		queue->taken_up = true;
		chain[len++] = queue;
	}
	while (len)
		take_up(recovery, chain[--len]);
	free(chain);
}

uint64_t recover(struct store *store, const char *folder, bool with_check)
{
	struct recovery recovery = { .store = store, .folder = folder };

	find_queues(&recovery);
	if (with_check)
		store_check(store);
	if (store->error && !store->damaged)
		fail("%s: %s", store->path, store->error);
	store_clear_error(store);
	for (size_t i = 0; i < recovery.count; i++)
		if (!recovery.queues[i].taken_up)
			take_up_after_dlqs(&recovery, &recovery.queues[i]);
	for (size_t i = 0; i < recovery.count; i++) {
		free(recovery.queues[i].name);
		free(recovery.queues[i].records.start);
		free(recovery.queues[i].device.start);
	}
	free(recovery.queues);
	if (recovery.count)
		report("restored " COUNT_FORMAT " with " COUNT_FORMAT,
		       COUNT_OF(recovery.restored, "queue"),
		       COUNT_OF(recovery.messages, "message"));
	return recovery.left;
}
