// SPDX-License-Identifier: MIT
/* Ids and handles as text, for command lines and logs. */
#include <stdlib.h>
#include <string.h>

#include "internal.h"

#define WORD_DIGITS 16

/* snprintf() would cost more than the system call that brought the message. */
static char *format_word(char *text, uint64_t word)
{
#pragma GCC unroll 16
	for (int i = WORD_DIGITS - 1; i >= 0; i--, word >>= 4)
		text[i] = "0123456789abcdef"[word & 15];
	return text + WORD_DIGITS;
}

char *sqsq_format_id(char text[SQSQ_ID_TEXT_SIZE], const struct sqsq_id *id)
{
	char *dash = format_word(text, id->queue), *last = dash + 1;
	uint64_t rest = id->sequence;

	*dash = '-';
	while (rest /= 10)
		last++;
	last[1] = '\0';
	for (rest = id->sequence; last > dash; rest /= 10)
		*last-- = (char)('0' + rest % 10);
	return text;
}

char *sqsq_format_handle(char text[SQSQ_HANDLE_TEXT_SIZE], const struct sqsq_handle *handle)
{
	char *end = text;

	for (size_t i = 0; i < 3; i++)
		end = format_word(end, handle->opaque[i]);
	*end = '\0';
	return text;
}

static uint64_t parse_word(const char *text)
{
	char digits[WORD_DIGITS + 1] = { 0 };

	return strtoull(memcpy(digits, text, WORD_DIGITS), NULL, 16);
}

/* strtoull() forgives signs, spaces and overflow, so only the text that the id formats to passes. */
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
	size_t digits = strspn(text, "0123456789abcdefABCDEF");

	if (digits != SQSQ_HANDLE_TEXT_SIZE - 1 || text[digits])
		return -SQSQ_E_HANDLE;
	for (size_t i = 0; i < 3; i++)
		handle->opaque[i] = parse_word(text + i * WORD_DIGITS);
	return 0;
}
