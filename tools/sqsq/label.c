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

#include "label.h"

#define PREFIX "%:"
#define PREFIX_LEN (sizeof(PREFIX) - 1)
#define DIGEST_TEXT_LEN (PREFIX_LEN + 2 * (size_t)SHA256_DIGEST_LENGTH)

_Static_assert(SQSQ_LABEL_MAX + sizeof("%XX") <= SQSQ_LABEL_SIZE,
	       "encoding stops just past the limit");

static bool is_label_character(char character)
{
	return character >= '!' && character <= '~';
}

static bool is_own_label(const char *text, size_t len)
{
	if (!len || len > SQSQ_LABEL_MAX ||
	    (len >= PREFIX_LEN && memcmp(text, PREFIX, PREFIX_LEN) == 0))
		return false;
	while (len && is_label_character(text[len - 1]))
		len--;
	return !len;
}

static void end_with_digest(char *label, const char *text, size_t len)
{
	char *out = stpcpy(label + SQSQ_LABEL_MAX - DIGEST_TEXT_LEN, PREFIX);
	unsigned char digest[SHA256_DIGEST_LENGTH];

	SHA256((const unsigned char *)text, len, digest);
	for (size_t i = 0; i < sizeof(digest); i++)
		out += sprintf(out, "%02x", digest[i]);
}

void encode_label(char label[SQSQ_LABEL_SIZE], const char *text, size_t len)
{
	char *out;

	if (is_own_label(text, len)) {
		*(char *)mempcpy(label, text, len) = '\0';
		return;
	}
	out = stpcpy(label, PREFIX);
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
