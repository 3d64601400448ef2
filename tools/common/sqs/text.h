/* SPDX-License-Identifier: GPL-2.0 */
/* SQS's rules for characters, and bytes as text. */
#ifndef SQS_TEXT_H
#define SQS_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define DIGITS		"0123456789"
#define ALPHANUMERIC	"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz" DIGITS

#define UUID_SIZE		37
#define HEX_SIZE(len)		(2 * (len) + 1)

static inline bool equal(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

/* Returns what follows @prefix in @text, or NULL if it does not start so. */
static inline const char *after(const char *text, const char *prefix)
{
	size_t len = strlen(prefix);

	return strncmp(text, prefix, len) == 0 ? text + len : NULL;
}

bool is_made_of(const char *text, const char *characters, size_t min, size_t max);
/* How many letters, digits, hyphens and underscores @text starts with. */
size_t word_span(const char *text);
/* A group, dedup id or attempt id. */
bool is_label(const char *text);

/* How many bytes at the start are UTF-8 of the characters that SQS allows in a body. */
size_t text_span(const void *bytes, size_t len);

static inline bool is_text(const void *bytes, size_t len)
{
	return text_span(bytes, len) == len;
}

size_t count_characters(const char *text);

/* Writes lower-case digits and a NUL, and returns @text. */
char *to_hex(char *text, const void *bytes, size_t len);
char *to_uuid(char text[UUID_SIZE], uint64_t high, uint64_t low);

#endif /* SQS_TEXT_H */
