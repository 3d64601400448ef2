// SPDX-License-Identifier: GPL-2.0
/*
 * Every possible label is also some text's own, so the encoded ones need a range
 * that ordinary values keep out of. They start with PREFIX, and a text that starts
 * with it is encoded too. A percent-encoded text never has PREFIX within it, so
 * that also sets off the digest that ends a label which would be too long.
 */
#include <openssl/sha.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#include "common/bytes/buffer.h"
#include "common/report.h"
#include "label.h"

#define PREFIX "%:"
#define PREFIX_LEN (sizeof(PREFIX) - 1)
#define DIGEST_TEXT_LEN (PREFIX_LEN + 2 * (size_t)SHA256_DIGEST_LENGTH)
/* Within this file, this byte and four hex digits stand for what a label writes as %uXXXX. */
#define UNIT_MARK 0x01

_Static_assert(SQSQ_LABEL_MAX + sizeof("%XX") <= SQSQ_LABEL_SIZE,
	       "encoding stops just past the limit");

static bool is_label_character(char character)
{
	return character >= '!' && character <= '~';
}

/* Returns whether @text is its own label. */
static bool copy_own_label(char *label, const char *text)
{
	size_t len = 0;

	for (; len < SQSQ_LABEL_MAX && is_label_character(text[len]); len++)
		label[len] = text[len];
	label[len] = '\0';
	return len && !text[len] && strncmp(text, PREFIX, PREFIX_LEN) != 0;
}

/* Marks U+0000, half a surrogate pair, and the mark itself. */
static void mark_units(struct buffer *marked, const unsigned char *text)
{
	for (; *text; text++) {
		char unit[sizeof("\1FFFF")];
		uint16_t code = *text;

		if (*text == 0xc0) {
			code = *++text & 0x3f;
		} else if (*text == 0xed && text[1] >= 0xa0) {
			code = 0xd000 | (text[1] & 0x3f) << 6 | (text[2] & 0x3f);
			text += 2;
		} else if (*text != UNIT_MARK) {
			buffer_add(marked, text, 1);
			continue;
		}
		buffer_add(marked, unit, snprintf(unit, sizeof(unit), "%c%04X", UNIT_MARK, code));
	}
}

static void end_with_digest(char *label, const char *text, size_t len)
{
	char *out = stpcpy(label + SQSQ_LABEL_MAX - DIGEST_TEXT_LEN, PREFIX);
	unsigned char digest[SHA256_DIGEST_LENGTH];

	SHA256((const unsigned char *)text, len, digest);
	for (size_t i = 0; i < sizeof(digest); i++)
		out += sprintf(out, "%02x", digest[i]);
}

/* Few texts get here. Inlined, this would slow down all the others. */
static __attribute__((noinline)) void encode_text(char *label, const char *text)
{
	char *out = stpcpy(label, PREFIX);
	static struct buffer marked;
	size_t len;

	marked.len = 0;
	mark_units(&marked, (const unsigned char *)text);
	text = must(buffer_string(&marked));
	len = marked.len;
	for (size_t i = 0; i < len && out - label <= SQSQ_LABEL_MAX; i++) {
		if (text[i] == UNIT_MARK)
			out = stpcpy(out, "%u");
		else if (is_label_character(text[i]) && text[i] != '%')
			*out++ = text[i];
		else
			out += sprintf(out, "%%%02X", (unsigned char)text[i]);
	}
	*out = '\0';
	if (out - label > SQSQ_LABEL_MAX)
		end_with_digest(label, text, len);
}

void encode_label(char label[SQSQ_LABEL_SIZE], const char *text)
{
	if (!copy_own_label(label, text))
		encode_text(label, text);
}
