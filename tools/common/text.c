// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <openssl/evp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "report.h"
#include "text.h"

#define UNICODE_MAX 0x10ffff
#define BASE64_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

/* Terminals obey the second range too: U+009B starts a sequence as ESC [ does. */
static bool is_control(wchar_t character)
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

/* It decodes as libsmartcols does, which loops for ever on text that mbrtowc() refuses. */
char *escape(const void *bytes, size_t len)
{
	const char *next = bytes, *end = next + len;
	char *text = must(malloc(len * strlen("\\xff") + 1)), *out = text;

	while (next < end) {
		wchar_t character = (unsigned char)*next;
		ssize_t width = 1;

		if (!isascii(character))
			width = (ssize_t)mbrtowc(&character, next, end - next, &(mbstate_t){});
		if (width > 0 && character <= UNICODE_MAX && !is_control(character)) {
			out = mempcpy(out, next, width);
			next += width;
		} else {
			out = escape_byte(out, *next++);
		}
	}
	*out = '\0';
	return text;
}

char *to_base64(const void *bytes, size_t len)
{
	unsigned char *text = must(malloc((len + 2) / 3 * 4 + 1));

	EVP_EncodeBlock(text, bytes, (int)len);
	return (char *)text;
}

/* EVP_DecodeBlock() alone takes padding in any place, and ignores some trailing characters. */
void *parse_base64(const char *text, size_t *len)
{
	char *packed = must(calloc(strlen(text) + 1, 1));
	size_t packed_len = 0, digits, padding;
	unsigned char *bytes = NULL;

	/* base64(1) wraps its lines. */
	for (; *text; text++)
		if (!isspace((unsigned char)*text))
			packed[packed_len++] = *text;
	digits = strspn(packed, BASE64_DIGITS);
	padding = strspn(packed + digits, "=");
	if (digits + padding == packed_len && packed_len % 4 == 0 && padding <= 2) {
		bytes = must(malloc(packed_len + 1));
		/* It counts the padding as zero bytes. */
		*len = EVP_DecodeBlock(bytes, (unsigned char *)packed, (int)packed_len) - padding;
	}
	free(packed);
	return bytes;
}
