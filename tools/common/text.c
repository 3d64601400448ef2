// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/bytes/base64.h"
#include "common/bytes/utf8.h"
#include "report.h"
#include "text.h"

/* Terminals obey the second range too: U+009B starts a sequence as ESC [ does. */
static bool is_control(uint32_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0);
}

static char *escape_byte(char *out, unsigned char byte)
{
	switch (byte) {
	case '\n':
		return stpcpy(out, "\\n");
	case '\r':
		return stpcpy(out, "\\r");
	case '\t':
		return stpcpy(out, "\\t");
	default:
		return out + snprintf(out, sizeof("\\xff"), "\\x%02x", byte);
	}
}

char *escape(const void *bytes, size_t len)
{
	const uint8_t *next = bytes, *end = next + len;
	char *text = must(malloc(len * strlen("\\xff") + 1)), *out = text;

	while (next < end) {
		uint32_t character;
		size_t width = decode_utf8(next, end - next, &character);

		if (!width || is_control(character))
			out = escape_byte(out, *next++);
		else
			while (width--)
				*out++ = (char)*next++;
	}
	*out = '\0';
	return text;
}

char *as_utf8(const char *text)
{
	return is_utf8(text) ? must(strdup(text)) : escape(text, strlen(text));
}

char *to_base64(const void *bytes, size_t len)
{
	return encode_base64(must(malloc(BASE64_SIZE(len))), bytes, len);
}

void *parse_base64(const char *text, size_t *len)
{
	char *bytes = must(calloc(strlen(text) + 1, 1)), *out = bytes;
	ssize_t decoded;

	/* base64(1) wraps its lines. */
	for (; *text; text++)
		if (!isspace((unsigned char)*text))
			*out++ = *text;
	decoded = decode_base64(bytes, bytes);
	*len = decoded;
	if (decoded >= 0)
		return bytes;
	free(bytes);
	return NULL;
}
