/* SPDX-License-Identifier: GPL-2.0 */
/* What SQS's replies need beyond the JSON writer. */
#ifndef REPLY_H
#define REPLY_H

#include "common/json/write.h"

/* Takes any bytes, and writes U+FFFD for those that are not text by SQS's rules. */
void put_string(struct buffer *out, const char *key, const char *string);
/* A number in a string, which is how SQS gives attributes. */
void put_decimal(struct buffer *out, const char *key, uint64_t number);

/* As in SQS, an empty object or array is left out. @mark is from the call that began it. */
void end_object_or_omit(struct buffer *out, size_t mark);
void end_array_or_omit(struct buffer *out, size_t mark);

/* Forgets all that has been written, and begins the outermost object. */
void begin_reply(struct buffer *out);

#endif
