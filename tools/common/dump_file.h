/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The file around the module's records: a header, and then blocks, each with a
 * checksum that depends on all before it. docs/reboot.md has the layout. Each of
 * these reports a failure and exits.
 */
#ifndef DUMP_FILE_H
#define DUMP_FILE_H

#include <dirent.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Of the files that a folder is searched for. */
#define DUMP_SUFFIX ".dump"

enum block_type {
	BLOCK_DAMAGED,		/* only from a tolerant read */
	BLOCK_RECORDS,
	BLOCK_NODE,
	BLOCK_END,
};

struct dump_file {
	const char *path;
	int fd;
	bool evacuated;
	bool tolerant;		/* a failed write or a damaged block only sets @error */
	int error;
	uint64_t checksum;	/* of all so far */
	uint64_t offset;	/* when reading */
	void *block;		/* the contents of the last one read */
	size_t block_len;
};

void write_dump_header(struct dump_file *file);
void write_block(struct dump_file *file, enum block_type type, const void *contents, size_t len);

void read_dump_header(struct dump_file *file);
enum block_type read_block(struct dump_file *file);

/* Returns how many, the oldest first, as scandir() does. */
int find_dumps(const char *folder, struct dirent ***entries);
/* Opens the folder that holds @path. */
int open_folder_of(const char *path);
bool is_folder(const char *path);

#endif
