// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/report.h"
#include "folder.h"
#include "store.h"

/* Returns 0 or an errno. */
static int flush_folder(const char *folder)
{
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int error = fd < 0 || fsync(fd) ? errno : 0;

	if (fd >= 0)
		close(fd);
	return error;
}

void prepare_folder(const char *folder)
{
	int parent;

	/* The store has every user's messages. */
	umask(077);
	if (mkdir(folder, 0700)) {
		if (errno != EEXIST || !is_folder(folder))
			fail("%s: %s", folder, strerror(errno == EEXIST ? ENOTDIR : errno));
		return;
	}
	parent = open_folder_of(folder);
	if (fsync(parent))
		fail("%s: %m", folder);
	close(parent);
}

static uint64_t visit_set_aside(const char *folder, bool reserve)
{
	DIR *entries = opendir(folder);
	uint64_t count = 0;

	for (struct dirent *entry; entries && (entry = readdir(entries));) {
		char *name_end = strchr(entry->d_name, NAME_END);

		if (fnmatch("*" REFUSED_SUFFIX, entry->d_name, 0))
			continue;
		count++;
		if (reserve && name_end) {
			*name_end = '\0';
			sqsq_reserve(entry->d_name);
		}
	}
	if (entries)
		closedir(entries);
	return count;
}

uint64_t count_set_aside(const char *folder)
{
	return visit_set_aside(folder, false);
}

void reserve_set_aside(const char *folder)
{
	visit_set_aside(folder, true);
}

void set_dump_aside(const char *path)
{
	int stem = (int)(strlen(path) - strlen(DUMP_SUFFIX));
	char *aside = format_text("%.*s" REFUSED_SUFFIX, stem, path);

	if (renameat2(AT_FDCWD, path, AT_FDCWD, aside, RENAME_NOREPLACE))
		report("cannot rename %s: %m", path);
	else
		report("%s was not restored, and is now %s", path, aside);
	free(aside);
}

/* The log is renamed first, because SQLite would apply a leftover log to the next store. */
void set_store_aside(const char *folder)
{
	static const char *const suffixes[] = { "-wal", "" };
	uint64_t now = now_ns(CLOCK_REALTIME);

	for (size_t i = 0; i < 2; i++) {
		char *path = format_text("%s/" STORE_NAME "%s", folder, suffixes[i]);
		char *aside = format_text("%s/" STORE_NAME ".%" PRIu64 REFUSED_SUFFIX "%s", folder,
					  now, suffixes[i]);

		if (rename(path, aside) && errno != ENOENT)
			fail("cannot rename %s: %m", path);
		if (!*suffixes[i])
			report("%s is damaged, and is now %s; a new store takes its place", path,
			       aside);
		free(path);
		free(aside);
	}
}

struct dump_file begin_dump(const char *folder, const char *path,
			    const struct sqsq_dump_start *start)
{
	struct dump_file file = {
		.path = path,
		.fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600),
		.evacuated = true,
		.tolerant = true,
	};

	file.error = file.fd < 0 ? errno : 0;
	write_dump_header(&file);
	write_block(&file, BLOCK_RECORDS, start, sizeof(*start));
	return file;
}

int finish_dump(struct dump_file *file, const char *folder)
{
	struct sqsq_dump_head end = make_head(SQSQ_DUMP_END, sizeof(end));

	write_block(file, BLOCK_RECORDS, &end, sizeof(end));
	write_block(file, BLOCK_END, "", 0);
	/* If the name exists, an earlier attempt wrote the same queue there. */
	if (!file->error && (fsync(file->fd) || (unlink(file->path) && errno != ENOENT) ||
			     linkat(file->fd, "", AT_FDCWD, file->path, AT_EMPTY_PATH) ||
			     fsync(file->fd)))
		file->error = errno;
	if (file->fd >= 0)
		close(file->fd);
	return file->error ?: flush_folder(folder);
}
