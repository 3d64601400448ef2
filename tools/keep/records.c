// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "common/report.h"
#include "records.h"

void append(struct bytes *bytes, const void *more, size_t len)
{
	if (!len)
		return;
	if (bytes->len + len > bytes->room) {
		bytes->room = 2 * bytes->room + len;
		bytes->start = must(realloc(bytes->start, bytes->room));
	}
	memcpy(bytes->start + bytes->len, more, len);
	bytes->len += len;
}

bool are_records(const void *records, size_t len)
{
	for (const char *next = records, *end = next + len; next < end; next += size_of(next)) {
		size_t left = end - next;

		if (left < sizeof(struct sqsq_dump_head) || !size_of(next) || size_of(next) % 8 ||
		    size_of(next) > left)
			return false;
	}
	return true;
}
