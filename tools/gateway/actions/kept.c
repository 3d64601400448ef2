// SPDX-License-Identifier: GPL-2.0
/* The first piece of a value has the key aws:sqsq:NAME, and the next aws:sqsq:NAME:1. */
#include <stdio.h>

#include "common/sqs/text.h"
#include "kept.h"

static char *format_key(char key[KEPT_KEY_SIZE], const char *name, unsigned int piece)
{
	if (piece)
		snprintf(key, KEPT_KEY_SIZE, OWN_TAG_PREFIX "%s:%u", name, piece);
	else
		snprintf(key, KEPT_KEY_SIZE, OWN_TAG_PREFIX "%s", name);
	return key;
}

void keep_value(struct kept_tags *kept, const char *name, const char *value, size_t max)
{
	for (unsigned int piece = 0; piece < PIECES_FOR(max); piece++) {
		size_t len = text_span(value, strnlen(value, SQSQ_TAG_VALUE_MAX));
		char *key = kept->keys[kept->count], *copy = kept->values[kept->count];

		*(char *)mempcpy(copy, value, len) = '\0';
		kept->list[kept->count++] =
			(struct sqsq_tag){ format_key(key, name, piece), len ? copy : NULL };
		value += len;
	}
}

bool read_kept(const struct tags *tags, const char *name, char *value, size_t max)
{
	char key[KEPT_KEY_SIZE];
	size_t len = 0;

	for (unsigned int piece = 0; piece < PIECES_FOR(max); piece++) {
		const char *text = find_tag(tags, format_key(key, name, piece)) ?: "";

		len = (char *)mempcpy(value + len, text, strnlen(text, max - len)) - value;
	}
	value[len] = '\0';
	return len;
}
