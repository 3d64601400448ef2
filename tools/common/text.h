/* SPDX-License-Identifier: GPL-2.0 */
/* Users' bytes as text. The caller frees what these return. */
#ifndef TEXT_H
#define TEXT_H

#include <stddef.h>

/* Writes control characters and invalid UTF-8 as \n, \r, \t or \xNN. */
char *escape(const void *bytes, size_t len);
/* For JSON, which cannot carry other bytes: a copy, which is escaped if it is not UTF-8. */
char *as_utf8(const char *text);
char *to_base64(const void *bytes, size_t len);
/* NULL if @text is not base64. White space in it is ignored. */
void *parse_base64(const char *text, size_t *len);

#endif
