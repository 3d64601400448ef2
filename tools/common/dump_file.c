// SPDX-License-Identifier: GPL-2.0
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "dump_file.h"
#include "report.h"
#include "sqsq.h"

#define MAGIC "SQSQDUMP"
#define VERSION 1
#define EVACUATED 1U
/* Room for the largest message, and what comes before it in its block. */
#define BLOCK_MAX (2 * SQSQ_MAX_MESSAGE_MAX)

struct file_header {
	char magic[8];
	uint32_t version;
	uint32_t flags;
};

struct block_header {
	uint32_t type;
	uint32_t len;
};

static void add_to_checksum(struct dump_file *file, const void *bytes, size_t len)
{
	file->checksum = XXH3_64bits_withSeed(bytes, len, file->checksum);
}

static void write_all(struct dump_file *file, const char *bytes, size_t len)
{
	for (ssize_t done; len && !file->error; bytes += done, len -= done) {
		done = write(file->fd, bytes, len);
		if (done < 0 && file->tolerant)
			file->error = errno;
		else if (done < 0)
			fail("%s: %s; the queues go on as before", file->path, strerror(errno));
	}
}

static void write_summed(struct dump_file *file, const void *bytes, size_t len)
{
	add_to_checksum(file, bytes, len);
	write_all(file, bytes, len);
}

void write_dump_header(struct dump_file *file)
{
	struct file_header header = {
		.version = htole32(VERSION),
		.flags = htole32(file->evacuated ? EVACUATED : 0),
	};

	memcpy(header.magic, MAGIC, sizeof(header.magic));
	write_summed(file, &header, sizeof(header));
}

void write_block(struct dump_file *file, enum block_type type, const void *contents, size_t len)
{
	struct block_header header = { htole32(type), htole32(len) };
	uint64_t checksum;

	write_summed(file, &header, sizeof(header));
	write_summed(file, contents, len);
	checksum = htole64(file->checksum);
	write_all(file, (const char *)&checksum, sizeof(checksum));
}

/* Returns false if the file ends first. */
static bool try_read(struct dump_file *file, void *bytes, size_t len)
{
	for (ssize_t done; len; bytes = (char *)bytes + done, len -= done) {
		done = read(file->fd, bytes, len);
		if (done < 0)
			fail("%s: %s", file->path, strerror(errno));
		if (!done)
			return false;
		file->offset += done;
	}
	return true;
}

/* Returns what a tolerant reader does next. */
static enum block_type damaged(struct dump_file *file, const char *how, uint64_t offset,
			       enum block_type next)
{
	if (!file->tolerant)
		fail("%s is damaged: %s at byte %" PRIu64 "; nothing of it was restored",
		     file->path, how, offset);
	file->error = EBADMSG;
	return next;
}

void read_dump_header(struct dump_file *file)
{
	struct file_header header;

	if (!try_read(file, &header, sizeof(header)) ||
	    memcmp(header.magic, MAGIC, sizeof(header.magic)) != 0)
		fail("%s is not a file from 'sqsq dump'", file->path);
	if (le32toh(header.version) > VERSION)
		fail("%s: %s, or is damaged", file->path, sqsq_strerror(SQSQ_E_VERSION));
	add_to_checksum(file, &header, sizeof(header));
	file->evacuated = le32toh(header.flags) & EVACUATED;
}

enum block_type read_block(struct dump_file *file)
{
	uint64_t start = file->offset, checksum;
	struct block_header header;
	uint32_t type;

	if (!try_read(file, &header, sizeof(header)))
		return damaged(file, "it ends too early,", file->offset, BLOCK_END);
	type = le32toh(header.type);
	file->block_len = le32toh(header.len);
	if (type < BLOCK_RECORDS || type > BLOCK_END || file->block_len > BLOCK_MAX)
		return damaged(file, "there is no block", start, BLOCK_END);
	/* Only the pages that are used take memory. */
	if (!file->block)
		file->block = must(malloc(BLOCK_MAX));
	if (!try_read(file, file->block, file->block_len) ||
	    !try_read(file, &checksum, sizeof(checksum)))
		return damaged(file, "it ends too early,", file->offset, BLOCK_END);
	add_to_checksum(file, &header, sizeof(header));
	add_to_checksum(file, file->block, file->block_len);
	if (le64toh(checksum) != file->checksum) {
		file->checksum = le64toh(checksum);
		return damaged(file, "the checksum is wrong for the block", start, BLOCK_DAMAGED);
	}
	if (type == BLOCK_END && try_read(file, &checksum, 1))
		return damaged(file, "something follows its end,", file->offset - 1, BLOCK_END);
	return type;
}

static int is_dump(const struct dirent *entry)
{
	return fnmatch("*" DUMP_SUFFIX, entry->d_name, 0) == 0;
}

int find_dumps(const char *folder, struct dirent ***entries)
{
	int count = scandir(folder, entries, is_dump, alphasort);

	if (count < 0)
		fail("%s: %s", folder, strerror(errno));
	return count;
}

int open_folder_of(const char *path)
{
	char *copy = must(strdup(path));
	const char *name = dirname(copy);
	int folder = open(name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (folder < 0)
		fail("%s: %s", name, strerror(errno));
	free(copy);
	return folder;
}

bool is_folder(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}
