// SPDX-License-Identifier: GPL-2.0
#include <openssl/asn1.h>
#include <openssl/evp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"
#include "text.h"

/* Terminals obey the second range too: U+009B starts a sequence as ESC [ does. */
static bool is_control(unsigned long character)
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
	const unsigned char *next = bytes, *end = next + len;
	char *text = must(malloc(len * strlen("\\xff") + 1)), *out = text;

	while (next < end) {
		unsigned long character;
		int width = UTF8_getc(next, (int)(end - next), &character);

		if (width > 0 && !is_control(character)) {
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

void *from_base64(const char *text, size_t *len)
{
	size_t text_len = strlen(text), padding = strlen(strchrnul(text, '='));
	unsigned char *bytes = must(malloc(text_len + 1));
	int decoded = EVP_DecodeBlock(bytes, (const unsigned char *)text, (int)text_len);

	if (decoded < 0 || padding > 2) {
		free(bytes);
		return NULL;
	}
	/* EVP_DecodeBlock() counts the padding as zero bytes. */
	*len = decoded - padding;
	return bytes;
}
