/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writing JSON from front to back, which every tool does through these calls. The writers
 * of YAJL, cJSON, json-c and jansson take several times what a whole receive may cost.
 *
 * Each put adds one value: a member named @key, or with NULL an element of an array.
 * @key is a name of the program's own, and is not escaped. Any other name is written
 * with put_key(), and its value then with NULL.
 */
#ifndef JSON_WRITE_H
#define JSON_WRITE_H

#include "common/bytes/buffer.h"
#include "tree.h"

/* These two go around the members of the outermost object. */
void begin_json(struct buffer *out);
void end_json(struct buffer *out);

/* For the calls below. It is inline, as they are, so that a literal key is one short copy. */
static inline __attribute__((always_inline)) void put_own_key(struct buffer *out, const char *key)
{
	size_t len = key ? strlen(key) : 0;
	char *at = key ? buffer_room(out, len + 3) : NULL;

	if (!at)
		return;
	out->len += len + 3;
	*at = '"';
	memcpy(mempcpy(at + 1, key, len), (char[]){ '"', ':' }, 2);
}

bool append_json_string(struct buffer *out, const void *bytes, size_t len);
void append_json_number(struct buffer *out, uint64_t number);

/* These three write U+FFFD for each byte that is not UTF-8, and then return false. */
bool put_key(struct buffer *out, const char *key);

static inline bool put_bytes(struct buffer *out, const char *key, const void *bytes, size_t len)
{
	put_own_key(out, key);
	return append_json_string(out, bytes, len);
}

static inline bool put_text(struct buffer *out, const char *key, const char *text)
{
	return put_bytes(out, key, text, strlen(text));
}

/* For a text of the program's own that needs no escape, such as an id or a digest. */
static inline void put_plain(struct buffer *out, const char *key, const char *text)
{
	size_t len = strlen(text);
	char *at;

	put_own_key(out, key);
	at = buffer_room(out, len + 3);
	if (!at)
		return;
	out->len += len + 3;
	*at = '"';
	memcpy(mempcpy(at + 1, text, len), (char[]){ '"', ',' }, 2);
}

/* @spelling is a number or a word of JSON. */
static inline void put_literal(struct buffer *out, const char *key, const char *spelling)
{
	put_own_key(out, key);
	buffer_add_string(out, spelling);
	buffer_add_string(out, ",");
}

static inline void put_number(struct buffer *out, const char *key, uint64_t number)
{
	put_own_key(out, key);
	append_json_number(out, number);
}

static inline void put_boolean(struct buffer *out, const char *key, bool value)
{
	put_literal(out, key, value ? "true" : "false");
}

/* These two return a mark, for omit_if_empty(). */
static inline size_t begin_object(struct buffer *out, const char *key)
{
	size_t mark = out->len;

	put_own_key(out, key);
	buffer_add_string(out, "{");
	return mark;
}

static inline size_t begin_array(struct buffer *out, const char *key)
{
	size_t mark = out->len;

	put_own_key(out, key);
	buffer_add_string(out, "[");
	return mark;
}

void end_object(struct buffer *out);
void end_array(struct buffer *out);
/* Takes back the object or array that has just been ended, and its key, if nothing is in it. */
void omit_if_empty(struct buffer *out, size_t mark);

void put_base64(struct buffer *out, const char *key, const void *bytes, size_t len);
/* Writes all that is in an object or array. Returns false if some text was not UTF-8. */
bool put_children(struct buffer *out, const struct json *parent);

#endif
