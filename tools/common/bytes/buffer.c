// SPDX-License-Identifier: GPL-2.0
/* Bytes that grow at their end. */
#include <stdlib.h>
#include <sys/param.h>

#include "buffer.h"

/* Holds the usual request or reply. */
#define FIRST_SIZE 4096

size_t buffered_bytes;

bool buffer_grow(struct buffer *buffer, size_t more)
{
	size_t size = MAX(buffer->len + more + 1, buffer->size + buffer->size / 2 + FIRST_SIZE);
	char *larger = realloc(buffer->bytes, size);

	if (!larger) {
		buffer->failed = true;
		return false;
	}
	buffered_bytes += size - buffer->size;
	buffer->bytes = larger;
	buffer->size = size;
	return true;
}

void buffer_free(struct buffer *buffer)
{
	buffered_bytes -= buffer->size;
	free(buffer->bytes);
	*buffer = (struct buffer){};
}
