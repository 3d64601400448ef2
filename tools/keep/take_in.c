// SPDX-License-Identifier: GPL-2.0
/*
 * A dump is restored whole or not at all. So one that is refused is split into a file for
 * each queue, and only the queues that are at fault are set aside.
 */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/child.h"
#include "common/report.h"
#include "common/restore.h"
#include "folder.h"
#include "sqsq.h"
#include "take_in.h"

/* Each queue's file has this suffix until all of the files are written. */
#define UNFINISHED ".part"

struct split {
	const char *folder, *name, *path;
	struct sqsq_dump_start start;
	struct bytes devices;	/* the blocks that describe them, each after its length */
	struct bytes queue;	/* the records of the queue that is being read */
	uint64_t messages;
	struct bytes written;	/* paths, each with its NUL */
	bool unwritten;		/* some queue's file could not be written */
};

static void write_device(const struct split *split, struct dump_file *file, const char *name)
{
	for (size_t at = 0, len; at < split->devices.len; at += sizeof(len) + len) {
		const char *device = split->devices.start + at + sizeof(len);

		memcpy(&len, device - sizeof(len), sizeof(len));
		if (len > SQSQ_NAME_SIZE && strncmp(device, name, SQSQ_NAME_SIZE) == 0)
			write_block(file, BLOCK_NODE, device, len);
	}
}

static void write_queue(struct split *split)
{
	const char *name = ((const struct sqsq_dump_queue *)split->queue.start)->name;
	const char *block = split->queue.start;
	struct dump_file file;
	char *path;
	int error;

	if (strnlen(name, SQSQ_NAME_SIZE) > SQSQ_NAME_MAX || strchr(name, '/'))
		fail("%s is damaged: a queue has no proper name", split->path);
	/* The name stays reserved unless the queue is restored. */
	sqsq_reserve(name);
	path = format_text("%s/%s%c%s" UNFINISHED, split->folder, name, NAME_END, split->name);
	split->start.queues = htole32(1);
	split->start.messages = htole64(split->messages);
	file = begin_dump(split->folder, path, &split->start);
	write_device(split, &file, name);
	for_each_record(record, split->queue.start, split->queue.len) {
		if (record - block > 1 << 20) {
			write_block(&file, BLOCK_RECORDS, block, record - block);
			block = record;
		}
	}
	write_block(&file, BLOCK_RECORDS, block, split->queue.start + split->queue.len - block);
	error = finish_dump(&file, split->folder);
	if (error && !split->unwritten)
		report("%s: %s", path, strerror(error));
	split->unwritten |= error != 0;
	append(&split->written, path, strlen(path) + 1);
	free(path);
}

/* A queue is known to be complete only when the next queue, or the end, is reached. */
static void split_record(struct split *split, const void *record)
{
	bool is_queue = type_of(record) == SQSQ_DUMP_QUEUE &&
			size_of(record) == sizeof(struct sqsq_dump_queue);

	if (type_of(record) == SQSQ_DUMP_START && size_of(record) == sizeof(split->start))
		memcpy(&split->start, record, sizeof(split->start));
	if (is_queue || type_of(record) == SQSQ_DUMP_END) {
		if (split->queue.len)
			write_queue(split);
		split->queue.len = 0;
		split->messages = 0;
	}
	if (is_queue || split->queue.len) {
		append(&split->queue, record, size_of(record));
		split->messages += type_of(record) == SQSQ_DUMP_MESSAGE;
	}
}

/* Succeeds if every queue has a file of its own, so that the dump is no longer needed. */
static int split_dump(void *context)
{
	struct split *split = context;
	struct dump_file file = {
		.path = split->path,
		.fd = open(split->path, O_RDONLY | O_CLOEXEC),
		.tolerant = true,
	};

	if (file.fd < 0)
		fail("%s: %m", file.path);
	read_dump_header(&file);
	for (enum block_type type; file.evacuated && (type = read_block(&file)) != BLOCK_END;) {
		if (type == BLOCK_NODE) {
			append(&split->devices, &file.block_len, sizeof(file.block_len));
			append(&split->devices, file.block, file.block_len);
		} else if (type == BLOCK_RECORDS && are_records(file.block, file.block_len)) {
			for_each_record(record, file.block, file.block_len)
				split_record(split, record);
		} else {
			split->queue.len = 0;
			file.error = 1;
		}
	}
	for (size_t at = 0; at < split->written.len; at += strlen(split->written.start + at) + 1) {
		const char *path = split->written.start + at;
		char *finished = must(strndup(path, strlen(path) - strlen(UNFINISHED)));

		if (split->unwritten)
			unlink(path);
		else if (rename(path, finished))
			fail("cannot rename %s: %m", path);
		free(finished);
	}
	return file.error || split->unwritten || split->queue.len || !split->written.len;
}

static void take_in(const char *folder, const char *name, bool may_split)
{
	static const struct invocation call;
	char *path = format_text("%s/%s", folder, name);
	/* If the first block is damaged, assume version 1, which release 0.1.0 wrote. */
	struct split split = {
		.folder = folder, .name = name, .path = path,
		.start.head = make_head(SQSQ_DUMP_START, sizeof(split.start)),
		.start.version = htole32(1),
	};

	/* A restore can report a failure after it has succeeded and removed its file. */
	if (!restore_apart(&call, path) && access(path, F_OK) == 0 &&
	    (!may_split || !run_apart(split_dump, &split) || unlink(path)))
		set_dump_aside(path);
	free(path);
}

/* The newest file goes first, so if two have the same queue, the older is set aside. */
static void take_in_all(const char *folder, bool of_one_queue)
{
	struct dirent **entries;

	for (int count = find_dumps(folder, &entries); count--; free(entries[count]))
		if (of_one_queue == (strchr(entries[count]->d_name, NAME_END) != NULL))
			take_in(folder, entries[count]->d_name, !of_one_queue);
	free(entries);
}

void take_in_dumps(const char *folder)
{
	take_in_all(folder, false);
	take_in_all(folder, true);
}
