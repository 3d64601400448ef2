/* SPDX-License-Identifier: GPL-2.0 */
/* Bytes that grow at their end. A lack of memory is remembered, to be looked at once. */
#ifndef BUFFER_H
#define BUFFER_H

#include <stdbool.h>
#include <string.h>

struct buffer {
	char *bytes;
	size_t len, size;
	bool failed;
};

/* What all the buffers of the program take together. */
extern size_t buffered_bytes;

bool buffer_grow(struct buffer *buffer, size_t more);
/* Leaves it empty and usable. */
void buffer_free(struct buffer *buffer);

/* Returns room for @more bytes at the end, or NULL. The caller adds to len what it used. */
static inline char *buffer_room(struct buffer *buffer, size_t more)
{
	if (buffer->size - buffer->len <= more && !buffer_grow(buffer, more))
		return NULL;
	return buffer->bytes + buffer->len;
}

static inline void buffer_add(struct buffer *buffer, const void *bytes, size_t len)
{
	char *room = buffer_room(buffer, len);

	if (room) {
		memcpy(room, bytes, len);
		buffer->len += len;
	}
}

static inline void buffer_add_string(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

/* Puts a NUL after the bytes and returns them, or NULL if any were lost. */
static inline char *buffer_string(struct buffer *buffer)
{
	char *end = buffer_room(buffer, 0);

	if (!end || buffer->failed)
		return NULL;
	*end = '\0';
	return buffer->bytes;
}

#endif /* BUFFER_H */
