// SPDX-License-Identifier: GPL-2.0
/* Checking labels, and their fingerprints. */
#include "copy.h"
#include "label.h"

#define EACH_BYTE(byte) (0x0101010101010101ULL * (byte))

/* The last len % 8 bytes, and zeros. */
static __always_inline u64 load_tail(struct sqsq_label label)
{
	return sqsq_load_word(label.text + round_down(label.len, 8)) &
	       (__force u64)sqsq_first_bytes[label.len % 8];
}

/* Has a byte's top bit set somewhere if any byte is below 0x21 or above 0x7e. */
static __always_inline u64 unprintable(u64 word)
{
	return word | (word + EACH_BYTE(1)) | (word - EACH_BYTE(0x21));
}

bool sqsq_label_is_valid(struct sqsq_label label)
{
	const char *next = label.text, *tail = next + round_down(label.len, 8);
	u64 found;

	if (label.len > SQSQ_LABEL_MAX)
		return false;
	found = unprintable(load_tail(label) |
			    (EACH_BYTE('x') & ~(__force u64)sqsq_first_bytes[label.len % 8]));
	for (; next < tail; next += 8)
		found |= unprintable(sqsq_load_word(next));
	return !(found & EACH_BYTE(0x80));
}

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

/*
 * SipHash-1-3 with its 128-bit output. The kernel's own functions stop at 64
 * bits, and calling one twice would take every round twice. No caller ever sees
 * a fingerprint, which is the setting that the 1-3 variant is meant for.
 */
struct sqsq_fingerprint sqsq_fingerprint(struct sqsq_label label, const siphash_key_t *key)
{
	struct sip_state s = {
		.v0 = SIPHASH_CONST_0 ^ key->key[0],
		.v1 = SIPHASH_CONST_1 ^ key->key[1] ^ 0xee,
		.v2 = SIPHASH_CONST_2 ^ key->key[0],
		.v3 = SIPHASH_CONST_3 ^ key->key[1],
	};
	struct sqsq_fingerprint fingerprint;
	const char *next = label.text, *tail = next + round_down(label.len, 8);

	for (; next < tail; next += 8)
		sip_absorb(&s, le64_to_cpu((__force __le64)sqsq_load_word(next)));
	sip_absorb(&s, (u64)label.len << 56 | le64_to_cpu((__force __le64)load_tail(label)));
	s.v2 ^= 0xee;
	fingerprint.low = sip_squeeze(&s);
	s.v1 ^= 0xdd;
	fingerprint.high = sip_squeeze(&s);
	return fingerprint;
}
