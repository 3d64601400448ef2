/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Labels are the short texts that callers choose: groups, dedup ids and attempt ids.
 * A field is a label or a body as a received record has it, padded with NULs.
 */
#ifndef SQSQ_LABEL_H
#define SQSQ_LABEL_H

#include <linux/siphash.h>
#include <linux/string.h>

#include "../uapi/sqsq.h"

/* A label is read in whole words, so the 8 bytes after its text must be readable too. */
struct sqsq_label {
	const char *text;
	size_t len;	/* zero for none */
};

/* A keyed hash that is stored in place of a label. Two labels collide at odds of 2^-128. */
struct sqsq_fingerprint {
	u64 low, high;
};

bool sqsq_label_is_valid(struct sqsq_label label);
/* Checks the label in the same pass, and returns zero if it is not valid. */
struct sqsq_fingerprint sqsq_fingerprint(struct sqsq_label label, const siphash_key_t *key);

static __always_inline u64 sqsq_load_word(const void *from)
{
	__le64 word;

	__builtin_memcpy(&word, from, sizeof(word));
	return le64_to_cpu(word);
}

extern const u64 sqsq_tail_masks[8];

/* The mask for the last, partial word of a text of @len bytes. */
static __always_inline u64 sqsq_tail_mask(size_t len)
{
	return sqsq_tail_masks[len % 8];
}

static __always_inline void sqsq_copy_word(__le64 *to, const void *from, size_t index)
{
	to[index] = cpu_to_le64(sqsq_load_word(from + 8 * index));
}

/* For the few words of a small message, a call of memcpy() costs more than the copy. */
static __always_inline void sqsq_copy_words(void *to, const void *from, size_t words)
{
	if (words % 2) {
		words--;
		sqsq_copy_word(to, from, words);
	}
	if (words % 4) {
		words -= 2;
		sqsq_copy_word(to, from, words);
		sqsq_copy_word(to, from, words + 1);
	}
	for (; words; words -= 4) {
		sqsq_copy_word(to, from, words - 1);
		sqsq_copy_word(to, from, words - 2);
		sqsq_copy_word(to, from, words - 3);
		sqsq_copy_word(to, from, words - 4);
	}
}

/* Stores @len bytes, after which 8 more must be readable, as a field. Returns its end. */
static __always_inline void *sqsq_put_field(void *field, const void *bytes, size_t len)
{
	size_t whole = len / 8;
	__le64 *words = field;

	if (!len)
		return field;
	words[whole] = cpu_to_le64(sqsq_load_word(bytes + 8 * whole) & sqsq_tail_mask(len));
	sqsq_copy_words(field, bytes, whole);
	return words + whole + 1;
}

static __always_inline size_t sqsq_field_words(size_t len)
{
	return len ? len / 8 + 1 : 0;
}

/* The caller has checked that the field and the label have the same length. */
static __always_inline bool sqsq_field_equals(const void *field, struct sqsq_label label)
{
	size_t at = round_down(label.len, 8);
	u64 differs = sqsq_load_word(field + at) ^
		      (sqsq_load_word(label.text + at) & sqsq_tail_mask(label.len));

	for (; at; at -= 8)
		differs |= sqsq_load_word(field + at - 8) ^ sqsq_load_word(label.text + at - 8);
	return !differs;
}

#endif
