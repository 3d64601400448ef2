// SPDX-License-Identifier: GPL-2.0
/* Not stdio: getline() has no limit, and cannot tell whether its next call would block. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "input.h"
#include "report.h"
#include "sqsq.h"
#include "streams.h"

#define READ_SIZE ((size_t)128 * 1024)

void start_input(struct input *input, size_t limit)
{
	/* A line may come with a mark and a carriage return, which are not sent. */
	limit += MARK_LEN + 1;
	*input = (struct input){ .buffer = must(malloc(limit + READ_SIZE)), .limit = limit };
}

int read_more(struct input *input)
{
	ssize_t got;

	input->end -= input->start;
	input->searched -= input->start;
	if (input->start)
		memmove(input->buffer, input->buffer + input->start, input->end);
	input->start = 0;
	if (input->end > input->limit)
		return -SQSQ_E_TOO_BIG;

	got = read_input(input->buffer + input->end, READ_SIZE);
	if (got < 0)
		return -errno;
	input->end += got;
	input->ended = !got;
	return 0;
}

static bool is_blank(const char *text, const char *end)
{
	while (text < end && (*text == ' ' || *text == '\t' || *text == '\r'))
		text++;
	return text == end;
}

bool next_line(struct input *input, const void **line, size_t *len)
{
	while (input->start < input->end) {
		const char *text = input->buffer + input->start;
		const char *end = memchr(input->buffer + input->searched, '\n',
					 input->end - input->searched);

		input->searched = end ? (size_t)(end + 1 - input->buffer) : input->end;
		if (!end && !input->ended)
			return false;
		if (!end)
			end = input->buffer + input->end;
		input->start = input->searched;
		input->line_number++;

		/* On any line, since files get concatenated. */
		if ((size_t)(end - text) >= MARK_LEN &&
		    memcmp(text, BYTE_ORDER_MARK, MARK_LEN) == 0)
			text += MARK_LEN;
		if (is_blank(text, end))
			continue;
		*line = text;
		*len = end - text - (end[-1] == '\r');
		return true;
	}
	return false;
}

bool next_piece(struct input *input, const void **piece, size_t *len)
{
	const char *text = input->buffer + input->start;
	const char *end = memchr(text, '\n', input->end - input->start);

	*piece = text;
	*len = end ? (size_t)(end - text) : input->end - input->start;
	input->start += *len + !!end;
	input->searched = input->start;
	if (!end && !input->ended)
		return false;
	input->line_number++;
	return true;
}

const char *utf16_fault(const char *text, size_t len)
{
	if (len >= 2 && (memcmp(text, "\xff\xfe", 2) == 0 || memcmp(text, "\xfe\xff", 2) == 0))
		return "the input is UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'";
	return NULL;
}

const char *line_fault(const struct input *input, const char *line, size_t len)
{
	if (utf16_fault(line, len))
		return utf16_fault(line, len);
	if (memchr(line, '\0', len))
		return "it holds a NUL, so it is not text in UTF-8; convert UTF-16 with iconv, "
		       "and send binary data without --lines";
	/* Where there are line feeds too, a carriage return is part of its line. */
	if (input->ended && input->line_number == 1 && memchr(line, '\r', len))
		return "the lines end in CR alone; convert them with \"tr '\\r' '\\n'\"";
	return NULL;
}
