// SPDX-License-Identifier: GPL-2.0
#include "utf8.h"

size_t utf8_span(const void *bytes, size_t len)
{
	const uint8_t *text = bytes;
	size_t done = 0, step = 1;
	uint32_t code;

	while (step) {
		while (done + 8 <= len && !(load_word(text + done) & EACH_BYTE(0x80)))
			done += 8;
		step = done < len ? decode_utf8(text + done, len - done, &code) : 0;
		done += step;
	}
	return done;
}
