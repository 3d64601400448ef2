// SPDX-License-Identifier: GPL-2.0
/*
 * Checking labels, and hashing them with SipHash-1-3. The kernel's own functions
 * stop at 64 bits and would need a second pass for the check. No caller ever
 * sees a hash, which is the setting that the 1-3 variant is meant for.
 */
#include <linux/hash.h>

#include "copy.h"
#include "label.h"

#define EACH_BYTE(byte) (0x0101010101010101ULL * (byte))
#define NOT_ZERO	BIT(31)

/* What tells SipHash's 128-bit output from its 64-bit one, and its halves apart. */
#define SIP_WIDE	0xee
#define SIP_HIGH_HALF	0xdd
#define SIP_NARROW	0xff

struct sip_state {
	u64 v0, v1, v2, v3;
};

static __always_inline struct sip_state sip_start(const siphash_key_t *key, u64 width)
{
	return (struct sip_state){
		.v0 = SIPHASH_CONST_0 ^ key->key[0],
		.v1 = SIPHASH_CONST_1 ^ key->key[1] ^ width,
		.v2 = SIPHASH_CONST_2 ^ key->key[0],
		.v3 = SIPHASH_CONST_3 ^ key->key[1],
	};
}

static __always_inline void sip_round(struct sip_state *s)
{
	SIPHASH_PERMUTATION(s->v0, s->v1, s->v2, s->v3);
}

static __always_inline void sip_absorb(void *state, u64 word)
{
	struct sip_state *s = state;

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

/* Has a byte's top bit set somewhere if any byte is below 0x21 or above 0x7e. */
static __always_inline u64 unprintable(u64 word)
{
	return (word + EACH_BYTE(1)) | (word - EACH_BYTE(0x21));
}

static __always_inline u64 load_le(const void *from)
{
	return le64_to_cpu((__force __le64)sqsq_load_word(from));
}

/* Gives the label to @absorb a word at a time, and returns whether it is valid. */
static __always_inline bool scan(struct sqsq_label label, void (*absorb)(void *state, u64 word),
				 void *state)
{
	const char *next = label.text, *tail = next + round_down(label.len, 8);
	u64 found = 0, word, kept;

	if (unlikely(label.len > SQSQ_LABEL_MAX))
		return false;
	for (; next < tail; next += 8) {
		word = load_le(next);
		found |= unprintable(word);
		absorb(state, word);
	}
	/* Carries only travel upwards, so the bytes after the label disturb none of it. */
	kept = le64_to_cpu(sqsq_first_bytes[label.len % 8]);
	word = load_le(tail) & kept;
	found |= unprintable(word) & kept;
	absorb(state, (u64)label.len << 56 | word);
	return !(found & EACH_BYTE(0x80));
}

static __always_inline void quick_absorb(void *state, u64 word)
{
	u64 *sum = state;

	*sum = (*sum + word) * GOLDEN_RATIO_64;
}

/* It has no key, so anyone can make labels collide. */
u32 sqsq_label_quick_hash(struct sqsq_label label)
{
	u64 sum = 0;

	/* The top bits of a product are the ones that every input bit has stirred. */
	return likely(scan(label, quick_absorb, &sum)) ? swab32(sum >> 32) | NOT_ZERO : 0;
}

u32 sqsq_label_hash(struct sqsq_label label, const siphash_key_t *key)
{
	struct sip_state s = sip_start(key, 0);

	if (unlikely(!scan(label, sip_absorb, &s)))
		return 0;
	s.v2 ^= SIP_NARROW;
	return sip_squeeze(&s) | NOT_ZERO;
}

struct sqsq_fingerprint sqsq_fingerprint(struct sqsq_label label, const siphash_key_t *key)
{
	struct sip_state s = sip_start(key, SIP_WIDE);
	struct sqsq_fingerprint fingerprint = {};

	if (unlikely(!scan(label, sip_absorb, &s)))
		return fingerprint;
	s.v2 ^= SIP_WIDE;
	fingerprint.low = sip_squeeze(&s);
	s.v1 ^= SIP_HIGH_HALF;
	fingerprint.high = sip_squeeze(&s);
	return fingerprint;
}
