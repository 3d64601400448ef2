// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/report.h"
#include "bad_lines.h"

void open_bad_lines(struct bad_lines *bad, const char *path)
{
	/* The lines are as private as a queue is by default. */
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOCTTY | O_CLOEXEC, 0600);
	struct stat file, input;

	if (fd < 0 || fstat(fd, &file))
		fail("%s: %m; give --bad-lines a file that can be written", path);
	/* Each bad line would be read again, without end. */
	if (!S_ISCHR(file.st_mode) && !fstat(STDIN_FILENO, &input) && input.st_dev == file.st_dev &&
	    input.st_ino == file.st_ino)
		fail("%s is also the input; give --bad-lines another file", path);
	*bad = (struct bad_lines){ .path = path, .file = must(fdopen(fd, "a")) };
}

/* The line is written out at once, since the command may be killed while it waits for more. */
static bool end_line(struct bad_lines *bad)
{
	putc('\n', bad->file);
	if (!fflush(bad->file) && !ferror(bad->file))
		return true;
	report("cannot write to %s: %m", bad->path);
	return false;
}

bool set_aside(struct bad_lines *bad, const void *line, size_t len)
{
	if (ferror(bad->file))
		return false;
	fwrite(line, 1, len, bad->file);
	if (!end_line(bad))
		return false;
	bad->count++;
	return true;
}

bool set_aside_long_line(struct bad_lines *bad, struct input *input)
{
	const void *piece;
	size_t len;

	while (!next_piece(input, &piece, &len)) {
		int error;

		fwrite(piece, 1, len, bad->file);
		error = ferror(bad->file) ? 0 : read_more(input);
		if (error)
			report("cannot read the rest of a long line: %s", strerror(-error));
		if (error || ferror(bad->file)) {
			end_line(bad);
			return false;
		}
	}
	return set_aside(bad, piece, len);
}
