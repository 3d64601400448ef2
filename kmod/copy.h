/* SPDX-License-Identifier: GPL-2.0 */
/* Copies of a few words, for which the usual functions cost more than the copying. */
#ifndef SQSQ_COPY_H
#define SQSQ_COPY_H

#include <linux/uaccess.h>

#include "../uapi/sqsq.h"
#include "compat.h"

/* Masks that keep the first 0 to 7 bytes of a word. */
static const __le64 sqsq_first_bytes[] = {
	cpu_to_le64(0), cpu_to_le64(0xff), cpu_to_le64(0xffff), cpu_to_le64(0xffffff),
	cpu_to_le64(0xffffffff), cpu_to_le64(0xffffffffff), cpu_to_le64(0xffffffffffff),
	cpu_to_le64(0xffffffffffffff),
};

static __always_inline u64 sqsq_load_word(const void *from)
{
	u64 word;

	__builtin_memcpy(&word, from, sizeof(word));
	return word;
}

/* @to is aligned. */
static __always_inline void sqsq_copy_words(void *to, const void *from, unsigned long words)
{
	u64 *out = to;

	for (; words % 4; words--)
		out[words - 1] = sqsq_load_word(from + 8 * words - 8);
	for (; words; words -= 4) {
		out[words - 1] = sqsq_load_word(from + 8 * words - 8);
		out[words - 2] = sqsq_load_word(from + 8 * words - 16);
		out[words - 3] = sqsq_load_word(from + 8 * words - 24);
		out[words - 4] = sqsq_load_word(from + 8 * words - 32);
	}
}

static __always_inline unsigned long sqsq_field_words(unsigned long len)
{
	return (len + 8 * !!len) / 8;
}

/*
 * Stores @len bytes as a field of a record, and returns its end. It reads whole
 * words, so up to 8 bytes after @bytes must be readable too.
 */
static __always_inline void *sqsq_put_field(void *field, const void *bytes, unsigned long len)
{
	unsigned long words = len / 8;
	u64 *out = field;

	if (!len)
		return field;
	out[words] = sqsq_load_word(bytes + 8 * words) & (__force u64)sqsq_first_bytes[len % 8];
	sqsq_copy_words(out, bytes, words);
	return out + words + 1;
}

/* Whether a field of @len bytes holds those @bytes, which are read as above. */
static __always_inline bool sqsq_field_equals(const void *field, const void *bytes,
					      unsigned long len)
{
	unsigned long words = len / 8;
	const u64 *stored = field;
	u64 tail = sqsq_load_word(bytes + 8 * words) & (__force u64)sqsq_first_bytes[len % 8];
	u64 differs = stored[words] ^ tail;

	while (words--)
		differs |= stored[words] ^ sqsq_load_word(bytes + 8 * words);
	return !differs;
}

/* These two are for a @size that is a small constant, and a multiple of 8. */
static __always_inline int sqsq_read_words(void *to, const void __user *from, size_t size)
{
	size_t i;

	if (should_fail_usercopy() || !user_read_access_begin(from, size))
		return -EFAULT;
#pragma GCC unroll 16
	for (i = 0; i < size / 8; i++)
		unsafe_get_user(((u64 *)to)[i], (const u64 __user *)from + i, fault);
	user_read_access_end();
	return 0;
fault:
	user_read_access_end();
	return -EFAULT;
}

static __always_inline int sqsq_write_words(void __user *to, const void *from, size_t size)
{
	size_t i;

	if (should_fail_usercopy() || !user_write_access_begin(to, size))
		return -EFAULT;
#pragma GCC unroll 16
	for (i = 0; i < size / 8; i++)
		unsafe_put_user(((const u64 *)from)[i], (u64 __user *)to + i, fault);
	user_write_access_end();
	return 0;
fault:
	user_write_access_end();
	return -EFAULT;
}

/*
 * Hardened usercopy looks the buffer up in the slab to learn its size, which
 * takes as long as queueing a message. These are told its @capacity instead.
 * They return the bytes not copied.
 */
static __always_inline size_t sqsq_copy_in(void *to, size_t capacity, const void __user *from,
					   size_t len)
{
	return WARN_ON_ONCE(len > capacity) ? len : sqsq_copy_from_user_unsized(to, from, len);
}

static __always_inline size_t sqsq_copy_out(void __user *to, const void *from, size_t capacity,
					    size_t len)
{
	return WARN_ON_ONCE(len > capacity) ? len : sqsq_copy_to_user_unsized(to, from, len);
}

#endif
