// SPDX-License-Identifier: GPL-2.0
#include "utf8.h"

static bool is_ascii(const uint8_t *eight_bytes)
{
	return !(load_word(eight_bytes) & EACH_BYTE(0x80));
}

size_t utf8_span(const void *bytes, size_t len)
{
	const uint8_t *text = bytes;
	size_t done = 0, step = 1;
	uint32_t code;

	while (step) {
		while (done + 8 <= len && is_ascii(text + done))
			done += 8;
		/* The last few bytes are checked at once, together with some before them. */
		if (done + 8 > len && len >= 8 && is_ascii(text + len - 8))
			return len;
		step = done < len ? decode_utf8(text + done, len - done, &code) : 0;
		done += step;
	}
	return done;
}
