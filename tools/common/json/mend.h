/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Rewrites the few things in a text that YAJL would misread or refuse. It turns half a
 * surrogate pair into a question mark, or joins it with whatever escape follows. Only
 * read.c uses this, and read.h says what the things become.
 */
#ifndef JSON_MEND_H
#define JSON_MEND_H

#include <stdbool.h>
#include <stddef.h>

/* Only NaN grows, to null. */
#define MENDED_SIZE(len) ((len) + (len) / 3 + 1)

/* Whether the text has the escape of U+0000 or of half a surrogate pair. */
bool has_odd_escape(const char *text, size_t len);
/* Returns the length of the copy. */
size_t mend_json(char *mended, const char *text, size_t len, bool non_finite);

#endif
