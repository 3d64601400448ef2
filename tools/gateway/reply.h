/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing a JSON reply from front to back. Building a tree to print would cost
 * more than the action itself.
 *
 * Each call adds one value: a member named @key, or with NULL an element of an
 * array. A key must be text by SQS's rules.
 */
#ifndef REPLY_H
#define REPLY_H

#include <stdint.h>

#include "common/buffer.h"

/* Takes any bytes, and writes U+FFFD for those that are not text. */
void put_string(struct buffer *out, const char *key, const char *string);
/* For what is known to be text by SQS's rules. */
void put_text(struct buffer *out, const char *key, const char *text);
void put_base64(struct buffer *out, const char *key, const void *bytes, size_t len);
void put_number(struct buffer *out, const char *key, uint64_t number);
/* A number in a string, which is how SQS gives attributes. */
void put_decimal(struct buffer *out, const char *key, uint64_t number);
void put_boolean(struct buffer *out, const char *key, bool value);

/* For the members that every message has: neither string may need an escape. */
static inline void put_plain(struct buffer *out, const char *key, const char *text)
{
	size_t key_len = strlen(key), text_len = strlen(text);
	char *at = buffer_room(out, key_len + text_len + 6);

	if (!at)
		return;
	*at++ = '"';
	at = mempcpy(at, key, key_len);
	at = mempcpy(at, "\":\"", 3);
	at = mempcpy(at, text, text_len);
	at = mempcpy(at, "\",", 2);
	out->len = at - out->bytes;
}

/* These return a mark, for the call that ends the object or array. */
size_t begin_object(struct buffer *out, const char *key);
size_t begin_array(struct buffer *out, const char *key);
/* As in SQS, one that stayed empty is left out. */
void end_object(struct buffer *out, size_t mark);
void end_array(struct buffer *out, size_t mark);

/* These go around all the members of a reply. */
void begin_reply(struct buffer *out);
void end_reply(struct buffer *out);

#endif /* REPLY_H */
