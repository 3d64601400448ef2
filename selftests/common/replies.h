/* SPDX-License-Identifier: GPL-2.0 */
/* Checks that a reply holds only bytes that the module meant to write. */
#ifndef SELFTESTS_REPLIES_H
#define SELFTESTS_REPLIES_H

#include "shapes.h"

/* What a buffer is filled with before a call. */
#define UNWRITTEN 0xc7
/* For messages that the caller is not to see. */
#define SECRET 0xd9

/*
 * Goes through @count entries or records, which must be aligned, and returns
 * their size. No message may have been given four UNWRITTEN or SECRET in a row.
 */
size_t check_reply(const struct shape *shape, const void *reply, unsigned int count);
bool is_unwritten(const void *bytes, size_t size);

#endif
