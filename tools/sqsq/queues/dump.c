// SPDX-License-Identifier: GPL-2.0
/*
 * The dump command. The file has no name until it is whole and on disk. For an evacuation,
 * naming it is the step that decides: when the descriptor closes, the module destroys the
 * queues only if the file has a name.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/dump_node.h"
#include "common/dump_progress.h"
#include "common/queue.h"
#include "common/report.h"

enum { EVACUATE };

struct dump {
	const struct invocation *call;
	struct dump_file file;
	int folder;
};

/* The names sort by time. */
static char *new_path_in(const char *folder)
{
	struct timespec now = to_timespec(now_ns(CLOCK_REALTIME));
	char date[sizeof("YYYYmmdd-HHMMSS")];

	strftime(date, sizeof(date), "%Y%m%d-%H%M%S", gmtime(&now.tv_sec));
	return format_text("%s/%s.%09ld" DUMP_SUFFIX, folder, date, now.tv_nsec);
}

static _Noreturn void refuse_to_overwrite(const char *path)
{
	fail("%s exists, and a dump overwrites nothing; restore or remove it, or name another file",
	     path);
}

static void create_file(struct dump *dump)
{
	struct dump_file *file = &dump->file;
	struct stat status;

	if (lstat(file->path, &status) == 0)
		refuse_to_overwrite(file->path);
	if (errno != ENOENT)
		fail("%s: %s", file->path, strerror(errno));
	dump->folder = open_folder_of(file->path);
	file->fd = openat(dump->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	if (file->fd < 0)
		fail("%s: %s; choose %s", file->path, strerror(errno),
		     errno == ENOTSUP ? "a local file system, which has O_TMPFILE" :
					"a folder in which a file can be made");
}

static void name_file(const struct dump *dump)
{
	const struct dump_file *file = &dump->file;
	int error;

	if (fsync(file->fd) || linkat(file->fd, "", AT_FDCWD, file->path, AT_EMPTY_PATH)) {
		if (errno == EEXIST)
			refuse_to_overwrite(file->path);
		fail("%s: %s; the queues go on as before", file->path, strerror(errno));
	}
	if (!fsync(file->fd) && !fsync(dump->folder))
		return;
	error = errno;
	fail("%s: %s; %s", file->path, strerror(error),
	     unlink(file->path) ? "the file stays, so restore it before a reboot" :
				  "the queues go on as before");
}

static void save_node_if_dumped(const struct sqsq_queue_info *info, void *context)
{
	struct dump *dump = context;
	bool dumped = dump->call->operand_count == 1 && !(info->flags & SQSQ_QUEUE_TEMPORARY);

	for (int i = 1; i < dump->call->operand_count; i++)
		dumped |= strcmp(dump->call->operands[i], info->name) == 0;
	if (dumped && (info->flags & SQSQ_QUEUE_PUBLISHED))
		save_node(&dump->file, info->name);
}

static int run_dump(const struct invocation *call)
{
	bool in_folder = is_folder(call->operands[0]);
	char *path = in_folder ? new_path_in(call->operands[0]) : must(strdup(call->operands[0]));
	struct dump dump = {
		.call = call,
		.file = { .path = path, .evacuated = call->options[EVACUATE].given },
	};
	struct transfer transfer = start_transfer(path);
	const void *records;
	int len;

	create_file(&dump);
	write_dump_header(&dump.file);
	check_transfer(&transfer,
		       sqsq_dump_begin(transfer.handle, call->operands + 1, call->operand_count - 1,
				       dump.file.evacuated ? dump.file.fd : SQSQ_COPY));
	for_each_queue(save_node_if_dumped, &dump);
	while ((len = check_transfer(&transfer, sqsq_dump_read(transfer.handle, &records)))) {
		write_block(&dump.file, BLOCK_RECORDS, records, len);
		report_progress(&transfer);
	}
	write_block(&dump.file, BLOCK_END, "", 0);
	name_file(&dump);
	finish_transfer(&transfer, call, dump.file.evacuated ? "evacuated" : "copied");
	if (dump.file.evacuated)
		wait_for_keeper(path);
	free(path);
	return EXIT_SUCCESS;
}

static const struct option_spec dump_options[] = {
	[EVACUATE] = { "evacuate", .help = "stop the queues, and destroy them once saved" },
	{},
};

const struct command dump_command = {
	.name = "dump", .operands = "FILE [NAME]...", .min_operands = 1, .max_operands = ANY_NUMBER,
	.summary = "Save queues in a new file (root only)",
	.details = "Saves the queues named, or else all, as they are at one moment. If FILE is a\n"
		   "folder, the file is made in it. An evacuation that fails or is killed leaves\n"
		   "no file, and the queues go on as before.\n",
	.options = dump_options, .run = run_dump,
};
