// SPDX-License-Identifier: GPL-2.0
/*
 * Checking labels, and taking their fingerprints. A fingerprint is the 128-bit form
 * of SipHash-1-3, which dumps depend on. The kernel's functions stop at 64 bits, so
 * this is built from their round. No caller ever sees a fingerprint, which is the
 * setting that the 1-3 variant is meant for.
 */
#include "util/label.h"

#define EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

/* SipHash's constants for a 128-bit output, and for the second half of that output. */
#define SIP_WIDE	0xee
#define SIP_HIGH_HALF	0xdd

const u64 sqsq_tail_masks[8] = {
	0, 0xff, 0xffff, 0xffffff, 0xffffffff, 0xffffffffff, 0xffffffffffff, 0xffffffffffffff,
};

struct sip_state {
	u64 v0, v1, v2, v3;
};

static __always_inline void sip_round(struct sip_state *s)
{
	SIPHASH_PERMUTATION(s->v0, s->v1, s->v2, s->v3);
}

static __always_inline void sip_absorb(struct sip_state *s, u64 word)
{
	s->v3 ^= word;
	sip_round(s);
	s->v0 ^= word;
}

static __always_inline u64 sip_squeeze(struct sip_state *s)
{
	sip_round(s);
	sip_round(s);
	sip_round(s);
	return s->v0 ^ s->v1 ^ s->v2 ^ s->v3;
}

/* Sets the top bit of some byte of the result if any byte is below 0x21 or above 0x7e. */
static __always_inline u64 unprintable(u64 word)
{
	return (word + EACH_BYTE(1)) | (word - EACH_BYTE(0x21));
}

/* Returns whether the label is valid, and feeds it to @hash unless that is NULL. */
static __always_inline bool scan(struct sqsq_label label, struct sip_state *hash)
{
	const char *next = label.text, *tail = next + round_down(label.len, 8);
	u64 found = 0, word, kept = sqsq_tail_mask(label.len);

	if (unlikely(label.len > SQSQ_LABEL_MAX))
		return false;
	for (; next < tail; next += 8) {
		word = sqsq_load_word(next);
		found |= unprintable(word);
		if (hash)
			sip_absorb(hash, word);
	}
	/* Carries only travel upwards, so the bytes after the label disturb none of it. */
	word = sqsq_load_word(tail) & kept;
	found |= unprintable(word) & kept;
	if (hash)
		sip_absorb(hash, (u64)label.len << 56 | word);
	return !(found & EACH_BYTE(0x80));
}

bool sqsq_label_is_valid(struct sqsq_label label)
{
	return scan(label, NULL);
}

struct sqsq_fingerprint sqsq_fingerprint(struct sqsq_label label, const siphash_key_t *key)
{
	struct sqsq_fingerprint fingerprint = {};
	struct sip_state s = {
		.v0 = SIPHASH_CONST_0 ^ key->key[0],
		.v1 = SIPHASH_CONST_1 ^ key->key[1] ^ SIP_WIDE,
		.v2 = SIPHASH_CONST_2 ^ key->key[0],
		.v3 = SIPHASH_CONST_3 ^ key->key[1],
	};

	if (unlikely(!scan(label, &s)))
		return fingerprint;
	s.v2 ^= SIP_WIDE;
	fingerprint.low = sip_squeeze(&s);
	s.v1 ^= SIP_HIGH_HALF;
	fingerprint.high = sip_squeeze(&s);
	return fingerprint;
}
