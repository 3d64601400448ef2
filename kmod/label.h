/* SPDX-License-Identifier: GPL-2.0 */
/* Labels are the short texts that callers choose: groups, dedup ids and attempt ids. */
#ifndef SQSQ_LABEL_H
#define SQSQ_LABEL_H

#include <linux/siphash.h>

/* It is read in whole words, so 8 bytes after the text must be readable too. */
struct sqsq_label {
	const char *text;
	size_t len;	/* zero for none */
};

/* Stands for a label. Under a secret key, two labels share one at odds of 2^-128. */
struct sqsq_fingerprint {
	u64 low, high;
};

/* These check the label in the same pass, and return zero if it is not valid. */
u32 sqsq_label_quick_hash(struct sqsq_label label);
u32 sqsq_label_hash(struct sqsq_label label, const siphash_key_t *key);
struct sqsq_fingerprint sqsq_fingerprint(struct sqsq_label label, const siphash_key_t *key);

static inline bool sqsq_label_is_valid(struct sqsq_label label)
{
	return sqsq_label_quick_hash(label);
}

#endif
