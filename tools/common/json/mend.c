// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdint.h>
#include <string.h>

#include "mend.h"

/* \uXXXX */
#define ESCAPE_LEN 6

/* Returns the number in the \uXXXX at @text, or -1 if there is no such escape. */
static int32_t code_unit(const char *text, const char *end)
{
	int32_t unit = 0;

	if (end - text < ESCAPE_LEN || text[0] != '\\' || text[1] != 'u')
		return -1;
	for (int i = 2; i < ESCAPE_LEN; i++) {
		if (!isxdigit((unsigned char)text[i]))
			return -1;
		unit = unit << 4 | (text[i] <= '9' ? text[i] - '0' : (text[i] | 0x20) - 'a' + 10);
	}
	return unit;
}

/* Returns how much of the escape at @text may stay as it is, which is 0 if it is odd. */
static size_t sound_len(const char *text, const char *end)
{
	int32_t unit = code_unit(text, end);

	if ((unit & ~0x3ff) == 0xd800 && (code_unit(text + ESCAPE_LEN, end) & ~0x3ff) == 0xdc00)
		return 2 * (size_t)ESCAPE_LEN;
	if (!unit || (unit & ~0x7ff) == 0xd800)
		return 0;
	return end - text > 1 ? 2 : 1;
}

bool has_odd_escape(const char *text, size_t len)
{
	for (const char *end = text + len; (text = memchr(text, '\\', end - text)); text += len) {
		len = sound_len(text, end);
		if (!len)
			return true;
	}
	return false;
}

static char *put_unit(char *out, int32_t unit)
{
	*out++ = unit ? '\xed' : '\xc0';
	if (unit)
		*out++ = (char)(0x80 | (unit >> 6 & 0x3f));
	*out++ = (char)(0x80 | (unit & 0x3f));
	return out;
}

/* Returns the length of the word at @text if it is one of Python's, or else 0. */
static size_t non_finite_len(const char *text, const char *end)
{
	static const char *const words[] = { "NaN", "Infinity", "-Infinity", NULL };

	for (const char *const *word = words; *word; word++)
		if (*text == **word && (size_t)(end - text) >= strlen(*word) &&
		    memcmp(text, *word, strlen(*word)) == 0)
			return strlen(*word);
	return 0;
}

size_t mend_json(char *mended, const char *text, size_t len, bool non_finite)
{
	bool in_string = false;
	char *out = mended;

	for (const char *end = text + len; text < end; text += len) {
		size_t word_len = non_finite && !in_string ? non_finite_len(text, end) : 0;

		len = *text == '\\' ? sound_len(text, end) : 1;
		in_string ^= *text == '"';
		if (word_len) {
			out = mempcpy(out, "null", strlen("null"));
			len = word_len;
		} else if (len) {
			out = mempcpy(out, text, len);
		} else {
			out = put_unit(out, code_unit(text, end));
			len = ESCAPE_LEN;
		}
	}
	return out - mended;
}
