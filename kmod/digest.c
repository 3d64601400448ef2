// SPDX-License-Identifier: GPL-2.0
/* Through the crypto API, since before Linux 6.16 only that uses the CPU's SHA instructions. */
#include <crypto/hash.h>
#include <linux/module.h>
#include <linux/sched.h>

#include "compat.h"
#include "digest.h"

MODULE_SOFTDEP("pre: sha256");

static struct crypto_shash *algorithm;

int __init sqsq_digest_init(void)
{
	algorithm = crypto_alloc_shash("sha256", 0, 0);
	return PTR_ERR_OR_ZERO(algorithm);
}

void sqsq_digest_exit(void)
{
	crypto_free_shash(algorithm);
}

int sqsq_digest_bytes(const void *body, size_t len, char id[SQSQ_BODY_ID_LEN])
{
	u8 digest[SHA256_DIGEST_SIZE];
	int err = crypto_shash_tfm_digest(algorithm, body, len, digest);

	if (!err)
		bin2hex(id, digest, sizeof(digest));
	return err;
}

/* Of the body alone. May sleep. */
int sqsq_digest_blob(const struct sqsq_blob *blob, char id[SQSQ_BODY_ID_LEN])
{
	const struct sqsq_segment *segment;
	u32 attributes = blob->attributes_len;
	SHASH_DESC_ON_STACK(state, algorithm);
	u8 digest[SHA256_DIGEST_SIZE];
	int err;

	state->tfm = algorithm;
	err = crypto_shash_init(state);
	for (segment = &blob->first; segment && !err; segment = segment->next) {
		u32 skipped = min(attributes, segment->len);

		attributes -= skipped;
		err = crypto_shash_update(state, segment->data + skipped, segment->len - skipped);
		cond_resched();
	}
	err = err ?: crypto_shash_final(state, digest);
	if (!err)
		bin2hex(id, digest, sizeof(digest));
	return err;
}
