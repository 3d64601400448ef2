/* SPDX-License-Identifier: GPL-2.0 */
/* Checking UTF-8, whatever the locale is. */
#ifndef UTF8_H
#define UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* For looking at eight bytes at a time. */
#define EACH_BYTE(value) (0x0101010101010101ULL * (value))

static inline uint64_t load_word(const void *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

/* Returns the length of the character at @c and gives its *@code, or 0 if it is malformed. */
static inline size_t decode_utf8(const uint8_t *c, size_t available, uint32_t *code)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t len = *c >= 0xf0 ? 4 : *c >= 0xe0 ? 3 : 2;

	*code = *c;
	if (*c < 0x80)
		return 1;
	if (*c < 0xc0 || *c > 0xf4 || len > available)
		return 0;
	*code &= 0x7f >> len;
	for (size_t i = 1; i < len; i++) {
		if ((c[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (c[i] & 0x3f);
	}
	if (*code < smallest[len] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return len;
}

/* How many bytes at the start are UTF-8. */
size_t utf8_span(const void *bytes, size_t len);

static inline bool is_utf8(const char *text)
{
	return !text[utf8_span(text, strlen(text))];
}

#endif
