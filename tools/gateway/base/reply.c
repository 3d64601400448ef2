// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/sqs/text.h"
#include "reply.h"

void put_string(struct buffer *out, const char *key, const char *string)
{
	char *copy = strdup(string);
	size_t len = strlen(string);

	if (!copy) {
		out->failed = true;
		return;
	}
	/* The writer replaces this byte, which is not UTF-8. */
	for (size_t at = 0; (at += text_span(copy + at, len - at)) < len; at++)
		copy[at] = '\xff';
	put_bytes(out, key, copy, len);
	free(copy);
}

void put_decimal(struct buffer *out, const char *key, uint64_t number)
{
	char text[sizeof("18446744073709551615")];

	snprintf(text, sizeof(text), "%" PRIu64, number);
	put_plain(out, key, text);
}

void end_object_or_omit(struct buffer *out, size_t mark)
{
	end_object(out);
	omit_if_empty(out, mark);
}

void end_array_or_omit(struct buffer *out, size_t mark)
{
	end_array(out);
	omit_if_empty(out, mark);
}

void begin_reply(struct buffer *out)
{
	out->len = 0;
	out->failed = false;
	begin_json(out);
}
