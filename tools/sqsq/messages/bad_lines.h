/* SPDX-License-Identifier: GPL-2.0 */
/* The file in which 'send --lines' puts the lines that it can never send. */
#ifndef BAD_LINES_H
#define BAD_LINES_H

#include <stdio.h>

#include "common/input.h"

struct bad_lines {
	const char *path;	/* NULL if there is no such file */
	FILE *file;
	uint64_t count;
};

/* Opens the file for appending, or exits. */
void open_bad_lines(struct bad_lines *bad, const char *path);
/* These two return whether the line is in the file, and report a failure. */
bool set_aside(struct bad_lines *bad, const void *line, size_t len);
/* For the line that read_more() has found too long. It reads the rest of it. */
bool set_aside_long_line(struct bad_lines *bad, struct input *input);

#endif
