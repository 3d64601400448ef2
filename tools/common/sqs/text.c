// SPDX-License-Identifier: GPL-2.0
/* SQS's rules for characters, and bytes as text. */
#include <endian.h>
#include <sqsq.h>

#include "common/bytes/utf8.h"
#include "text.h"

bool is_made_of(const char *text, const char *characters, size_t min, size_t max)
{
	size_t len = strspn(text, characters);

	return !text[len] && len >= min && len <= max;
}

/* strspn() would first build a table, which costs more than reading a short word. */
size_t word_span(const char *text)
{
	const char *c = text;

	while ((*c >= '0' && *c <= '9') || ((*c | 0x20) >= 'a' && (*c | 0x20) <= 'z') ||
	       *c == '-' || *c == '_')
		c++;
	return c - text;
}

bool is_label(const char *text)
{
	size_t len = 0;

	while (text[len] >= 0x21 && text[len] <= 0x7e)
		len++;
	return !text[len] && len && len <= SQSQ_LABEL_MAX;
}

/* Returns the length of the character at @c, or 0 if it is not one that SQS allows. */
static size_t character_len(const uint8_t *c, size_t available)
{
	uint32_t code;
	size_t len = decode_utf8(c, available, &code);

	if (code < 0x20)
		return len && (code == '\t' || code == '\n' || code == '\r');
	return code == 0xfffe || code == 0xffff ? 0 : len;
}

static bool is_printable_ascii(const uint8_t *eight_bytes)
{
	uint64_t word = load_word(eight_bytes);

	return !((word | (word - EACH_BYTE(0x20))) & EACH_BYTE(0x80));
}

size_t text_span(const void *bytes, size_t len)
{
	const uint8_t *text = bytes;
	size_t done = 0, step = 1;

	while (step) {
		while (done + 8 <= len && is_printable_ascii(text + done))
			done += 8;
		step = done < len ? character_len(text + done, len - done) : 0;
		done += step;
	}
	return done;
}

size_t count_characters(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += (*text & 0xc0) != 0x80;
	return count;
}

char *to_hex(char *text, const void *bytes, size_t len)
{
	const uint8_t *byte = bytes;

	for (size_t i = 0; i < len; i++) {
		text[2 * i] = "0123456789abcdef"[byte[i] >> 4];
		text[2 * i + 1] = "0123456789abcdef"[byte[i] & 15];
	}
	text[2 * len] = '\0';
	return text;
}

char *to_uuid(char text[UUID_SIZE], uint64_t high, uint64_t low)
{
	uint8_t bytes[16];

	memcpy(bytes, (uint64_t[]){ htobe64(high), htobe64(low) }, sizeof(bytes));
	to_hex(text, bytes, 4);
	to_hex(text + 9, bytes + 4, 2);
	to_hex(text + 14, bytes + 6, 2);
	to_hex(text + 19, bytes + 8, 2);
	to_hex(text + 24, bytes + 10, 6);
	text[8] = text[13] = text[18] = text[23] = '-';
	return text;
}
