// SPDX-License-Identifier: GPL-2.0
/*
 * Restores a dump. For an evacuation, removing the file is the step that decides: when the
 * descriptor closes, the module keeps the queues only if the file has gone.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "child.h"
#include "dump_node.h"
#include "dump_progress.h"
#include "output.h"
#include "report.h"
#include "restore.h"

#define USE_KEEP "; nothing was restored, but --keep can restore a copy"

enum { KEEP };

static struct saved_node *load(struct transfer *transfer, struct dump_file *file)
{
	struct saved_node *nodes = NULL;

	for (enum block_type type; (type = read_block(file)) != BLOCK_END;) {
		if (type == BLOCK_NODE && !note_node(&nodes, file->block, file->block_len))
			fail("%s is damaged: a block describes no device", file->path);
		if (type == BLOCK_RECORDS)
			check_transfer(transfer, sqsq_restore_write(transfer->handle, file->block,
								    file->block_len));
		report_progress(transfer);
	}
	free(file->block);
	return nodes;
}

/* Returns false if the removal may not last. */
static bool remove_file(const struct dump_file *file)
{
	char *path = realpath(file->path, NULL);
	int folder = path ? open_folder_of(path) : -1;
	struct stat status;
	bool lasts;

	if (!path || unlink(path))
		fail("cannot remove %s: %s" USE_KEEP, file->path, strerror(errno));
	/* NFS only hides a file that is open, and the module would see it as still there. */
	if (fstat(file->fd, &status) == 0 && status.st_nlink) {
		if (linkat(file->fd, "", AT_FDCWD, path, AT_EMPTY_PATH))
			report("cannot put %s back: %s", path, strerror(errno));
		fail("%s still has a name after its removal" USE_KEEP, path);
	}
	lasts = !fsync(folder);
	if (!lasts)
		report("%s: %s; if it is back after a crash, remove it", path, strerror(errno));
	close(folder);
	free(path);
	return lasts;
}

static int restore_file(const struct invocation *call, const char *path, bool only_evacuated)
{
	struct transfer transfer = start_transfer(path);
	struct dump_file file = { .path = path, .fd = open(path, O_RDONLY | O_CLOEXEC) };
	struct saved_node *nodes;
	bool move, flawless;
	int result;

	if (file.fd < 0)
		fail("%s: %s", path, strerror(errno));
	read_dump_header(&file);
	if (only_evacuated && !file.evacuated) {
		/* The flag may be damaged, which the first block's checksum would show. */
		read_block(&file);
		free(file.block);
		report("%s is a copy, and is restored only by its name", path);
		return EXIT_SUCCESS;
	}
	move = file.evacuated && !call->options[KEEP].given;

	nodes = load(&transfer, &file);
	result = sqsq_restore_commit(transfer.handle, move ? file.fd : SQSQ_COPY);
	if (result == -SQSQ_E_FILE)
		fail("%s: %s" USE_KEEP, path, sqsq_strerror(result));
	check_transfer(&transfer, result);
	flawless = restore_nodes(nodes);
	/* The file stays until the keeper has the queues, or a crash would find them in neither. */
	if (!wait_for_keeper(path) && move)
		fail("%s is the only copy on disk" USE_KEEP, path);
	if (move)
		flawless &= remove_file(&file);
	finish_transfer(&transfer, call, "restored");
	return flawless ? EXIT_SUCCESS : EXIT_FAILURE;
}

struct restore {
	const struct invocation *call;
	const char *path;
};

static int restore_evacuation(void *context)
{
	const struct restore *restore = context;

	return restore_file(restore->call, restore->path, true);
}

/* A file that is refused ends only its own process, and so does not hold up the others. */
bool restore_apart(const struct invocation *call, const char *path)
{
	return run_apart(restore_evacuation, &(struct restore){ call, path });
}

/* The newest first: if two have the same queue, it is the older that has to wait. */
static int restore_folder(const struct invocation *call, const char *folder)
{
	struct dirent **entries;
	int count = find_dumps(folder, &entries);
	bool all_done = true;

	while (count--) {
		char *path = format_text("%s/%s", folder, entries[count]->d_name);

		all_done &= restore_apart(call, path);
		free(path);
		free(entries[count]);
	}
	free(entries);
	return all_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_restore(const struct invocation *call)
{
	const char *path = call->operands[0];

	return is_folder(path) ? restore_folder(call, path) : restore_file(call, path, false);
}

static const struct option_spec restore_options[] = {
	[KEEP] = { "keep", .help = "leave an evacuation's file where it is" },
	{},
};

const struct command restore_command = {
	.name = "restore", .operands = "FILE", .min_operands = 1, .max_operands = 1,
	.summary = "Bring back the queues of a dump (root only)",
	.details = "All of them come back, or none. A queue of the same name is replaced if it is\n"
		   "empty, but for its newer settings, and otherwise stops the restore. The file\n"
		   "of an evacuation is removed, so that it cannot be restored twice. If FILE is\n"
		   "a folder, every evacuation in it named *" DUMP_SUFFIX " is restored.\n",
	.options = restore_options, .run = run_restore,
};
