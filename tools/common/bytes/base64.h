/* SPDX-License-Identifier: GPL-2.0 */
/* Base64 with padding and without line breaks, by OpenSSL. */
#ifndef BASE64_H
#define BASE64_H

#include <stddef.h>
#include <sys/types.h>

/* With the NUL. */
#define BASE64_SIZE(len) (((len) + 2) / 3 * 4 + 1)

/* Returns @text. */
char *encode_base64(char *text, const void *bytes, size_t len);
/* @bytes may be @text itself. Returns how many it holds, or -1 if @text is not base64. */
ssize_t decode_base64(void *bytes, const char *text);

#endif
