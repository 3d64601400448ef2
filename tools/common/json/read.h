/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading JSON, which every tool does through this call. YAJL parses it.
 *
 * Strings are not checked for UTF-8. JSON can also spell two things that a C string of
 * UTF-8 cannot hold: U+0000 and half a surrogate pair. Each is given the bytes that the
 * pattern of UTF-8 has for it, C0 80 for the first. So no string is cut short, different
 * strings stay different, and any check for UTF-8 refuses these.
 */
#ifndef JSON_READ_H
#define JSON_READ_H

#include "tree.h"

struct json_error {
	enum json_failure failure;
	size_t offset;		/* in the text, if it is malformed */
	char text[96];		/* what is wrong there */
};

/*
 * Returns the object that @text holds, for free_json(), or else NULL with the cause in
 * @error. With @non_finite, the NaN and Infinity that Python writes are read as null.
 * It keeps a parser between calls, so only one thread may use it.
 */
struct json *read_json(const char *text, size_t len, size_t values_max, bool non_finite,
		       struct json_error *error);

#endif
