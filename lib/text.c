// SPDX-License-Identifier: MIT
/* Ids and handles as text, for command lines and logs. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define WORD_DIGITS 16

char *sqsq_format_id(char text[SQSQ_ID_TEXT_SIZE], const struct sqsq_id *id)
{
	snprintf(text, SQSQ_ID_TEXT_SIZE, "%016llx-%llu", (unsigned long long)id->queue,
		 (unsigned long long)id->sequence);
	return text;
}

char *sqsq_format_handle(char text[SQSQ_HANDLE_TEXT_SIZE], const struct sqsq_handle *handle)
{
	/* Not by printf, which would cost more than the receive that gave the handle. */
	for (size_t i = 0; i < 3; i++) {
		uint64_t word = handle->opaque[i];

		for (int digit = WORD_DIGITS - 1; digit >= 0; digit--, word >>= 4)
			text[i * WORD_DIGITS + digit] = "0123456789abcdef"[word & 15];
	}
	text[SQSQ_HANDLE_TEXT_SIZE - 1] = '\0';
	return text;
}

/* Is right for hex digits of either case. */
static uint64_t parse_word(const char *text)
{
	uint64_t word = 0;

	for (int i = 0; i < WORD_DIGITS; i++)
		word = word << 4 | ((text[i] + (text[i] & 0x40 ? 9 : 0)) & 15);
	return word;
}

/*
 * parse_word() takes any bytes, and strtoull() signs, spaces and overflow, so
 * both parsers accept only the text that the value formats to.
 */
int sqsq_parse_id(struct sqsq_id *id, const char *text)
{
	char canonical[SQSQ_ID_TEXT_SIZE];
	struct sqsq_id parsed;

	if (strlen(text) <= WORD_DIGITS)
		return -EINVAL;
	parsed.queue = parse_word(text);
	parsed.sequence = strtoull(text + WORD_DIGITS + 1, NULL, 10);
	/* No message has a zero id, and in a selector it would mean all of them. */
	if (!parsed.queue || strcasecmp(text, sqsq_format_id(canonical, &parsed)) != 0)
		return -EINVAL;
	*id = parsed;
	return 0;
}

int sqsq_parse_handle(struct sqsq_handle *handle, const char *text)
{
	char canonical[SQSQ_HANDLE_TEXT_SIZE];
	struct sqsq_handle parsed;

	if (strlen(text) != SQSQ_HANDLE_TEXT_SIZE - 1)
		return -SQSQ_E_HANDLE;
	for (size_t i = 0; i < 3; i++)
		parsed.opaque[i] = parse_word(text + i * WORD_DIGITS);
	if (strcasecmp(text, sqsq_format_handle(canonical, &parsed)) != 0)
		return -SQSQ_E_HANDLE;
	*handle = parsed;
	return 0;
}
