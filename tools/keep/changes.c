// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "changes.h"

static int compare(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

static int compare_runs(const void *a, const void *b)
{
	return compare(le64toh(((const struct sqsq_dump_run *)a)->first),
		       le64toh(((const struct sqsq_dump_run *)b)->first));
}

/* Two records of one message keep their order, so that the later one wins. */
static int compare_messages(const void *a, const void *b)
{
	const void *first = *(const void *const *)a, *second = *(const void *const *)b;

	return compare(sequence_of(first), sequence_of(second)) ?:
	       compare((uintptr_t)first, (uintptr_t)second);
}

static void apply_runs(struct changes *changes)
{
	struct sqsq_dump_run *runs = (void *)changes->runs.start;
	size_t count = changes->runs.len / sizeof(*runs);

	if (count)
		qsort(runs, count, sizeof(*runs), compare_runs);
	for (size_t i = 0; i < count; i++)
		apply_run(&changes->editor, &runs[i]);
	changes->runs.len = 0;
}

/* Removals are applied first, since a message may have left and then come back. */
static void apply_messages(struct changes *changes)
{
	const void **messages = (void *)changes->messages.start;
	size_t count = changes->messages.len / sizeof(*messages), sorted = 1;

	if (!count)
		return;
	apply_runs(changes);
	while (sorted < count && sequence_of(messages[sorted - 1]) < sequence_of(messages[sorted]))
		sorted++;
	if (sorted < count)
		qsort(messages, count, sizeof(*messages), compare_messages);
	for (size_t i = 0; i < count; i++)
		put_message(&changes->editor, messages[i]);
	changes->messages.len = 0;
}

static void put_group(struct editor *editor, const struct sqsq_dump_group *group)
{
	size_t name_len = le32toh(group->name_len);

	if (le32toh(group->flags) & SQSQ_DUMP_PLAIN)
		store_run(editor->store, "DELETE FROM groups WHERE queue = ? AND name = ?", "ib",
			  editor->key, group + 1, name_len);
	else
		store_run(editor->store, "REPLACE INTO groups VALUES (?, ?, ?, ?)", "ibbi",
			  editor->key, group + 1, name_len, group, size_of(group),
			  checksum(editor->key, group, size_of(group)));
}

/* A block of ids has its last sequence number as its key, which shows when all have expired. */
static void write_dedup_ids(struct changes *changes)
{
	write_row(changes->editor.store, changes->editor.key, DEDUP_IDS,
		  changes->dedup_ids.sequence, &changes->dedup_ids.bytes);
}

static void add_dedup_ids(struct changes *changes, const char *record)
{
	if (changes->dedup_ids.bytes.len + size_of(record) > BLOCK_SIZE)
		write_dedup_ids(changes);
	pack_ids(&changes->dedup_ids, record);
}

static void forget_dedup_ids(struct editor *editor, int64_t from, int64_t to)
{
	store_run(editor->store,
		  "DELETE FROM blocks WHERE queue = ? AND kind = ? AND sequence BETWEEN ? AND ?",
		  "iiii", editor->key, (int64_t)DEDUP_IDS, from, to);
}

static void put_queue(struct editor *editor, const struct bytes *records)
{
	const struct sqsq_dump_queue *queue = (const void *)records->start;
	const struct sqsq_dump_kept *kept = (const void *)(queue + 1);
	bool published = le32toh(queue->flags) & SQSQ_DUMP_PUBLISHED;

	forget_dedup_ids(editor, 0, (int64_t)le64toh(kept->dedup_from) - 1);
	/* A published queue has an empty device until save_devices() has read its permissions. */
	store_run(editor->store,
		  "INSERT INTO queues VALUES (?1, ?2, ?3, 0, ?4, ?5, iif(?6, x'', NULL), 0)"
		  " ON CONFLICT DO UPDATE SET state = ?3, skip = 0, records = ?4, checksum = ?5,"
		  " device = iif(?6, ifnull(device, x''), NULL)",
		  "itibii", editor->key, queue->name, (int64_t)RUNNING, records->start,
		  records->len, checksum(editor->key, records->start, records->len),
		  (int64_t)published);
}

void finish_changes(struct changes *changes)
{
	apply_messages(changes);
	apply_runs(changes);
	close_block(&changes->editor);
	write_dedup_ids(changes);
	if (changes->queue.len > sizeof(struct sqsq_dump_queue))
		put_queue(&changes->editor, &changes->queue);
	changes->queue.len = 0;
}

static void begin_queue(struct changes *changes, const struct sqsq_dump_changes *record)
{
	struct editor *editor = &changes->editor;

	finish_changes(changes);
	editor->key = (int64_t)le64toh(record->key);
	if (le64toh(record->flags) & SQSQ_DUMP_GONE)
		store_forget_queue(editor->store, editor->key);
	if (le64toh(record->flags) & SQSQ_DUMP_REWRITE)
		store_forget_messages(editor->store, editor->key);
	forget_dedup_ids(editor, (int64_t)le64toh(record->dedup_after) + 1, INT64_MAX);
}

void apply_changes(struct changes *changes, const void *records, size_t len)
{
	for_each_record(record, records, len) {
		switch (type_of(record)) {
		case SQSQ_DUMP_MESSAGE:
			append(&changes->messages, &record, sizeof(record));
			break;
		case SQSQ_DUMP_CHANGES:
			begin_queue(changes, (const void *)record);
			break;
		case SQSQ_DUMP_REMOVED:
		case SQSQ_DUMP_GAPS:
			append(&changes->runs, record, size_of(record));
			break;
		case SQSQ_DUMP_GROUP:
			put_group(&changes->editor, (const void *)record);
			break;
		case SQSQ_DUMP_DEDUP:
			add_dedup_ids(changes, record);
			break;
		default:
			append(&changes->queue, record, size_of(record));
		}
	}
	apply_messages(changes);
}
