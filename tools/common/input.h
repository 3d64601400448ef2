/* SPDX-License-Identifier: GPL-2.0 */
/* Standard input, in memory that does not grow beyond one message. */
#ifndef INPUT_H
#define INPUT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MARK_LEN (sizeof(BYTE_ORDER_MARK) - 1)

struct input {
	char *buffer;
	size_t limit;
	size_t start, searched, end;	/* of the bytes that next_line() has yet to return */
	uint64_t line_number;		/* of the last line returned */
	bool ended;
};

/* @limit is the length of the longest message. */
void start_input(struct input *input, size_t limit);
/*
 * Waits for more bytes or the end, and invalidates the lines returned so far.
 * Returns 0, a negated errno, or -SQSQ_E_TOO_BIG if what is left over is too long.
 */
int read_more(struct input *input);
/* Finds a line that is not blank among the bytes read, without its end or byte-order mark. */
bool next_line(struct input *input, const void **line, size_t *len);
/* Takes what has been read of a line that is too long, and returns whether it ends there. */
bool next_piece(struct input *input, const void **piece, size_t *len);
/* If @text starts with the byte-order mark of UTF-16, says so and gives the remedy; or NULL. */
const char *utf16_fault(const char *text, size_t len);
/* What shows that the line just found is not one line of text, and the remedy; or NULL. */
const char *line_fault(const struct input *input, const char *line, size_t len);

#endif
