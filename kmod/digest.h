/* SPDX-License-Identifier: GPL-2.0 */
/* The dedup id of a message that is deduplicated by its body: the SHA-256, in hex. */
#ifndef SQSQ_DIGEST_H
#define SQSQ_DIGEST_H

#include <crypto/sha2.h>

#include "blob.h"

#define SQSQ_BODY_ID_LEN (2 * SHA256_DIGEST_SIZE)

int sqsq_digest_init(void);
void sqsq_digest_exit(void);
int sqsq_digest_bytes(const void *body, size_t len, char id[SQSQ_BODY_ID_LEN]);
int sqsq_digest_blob(const struct sqsq_blob *blob, char id[SQSQ_BODY_ID_LEN]);

#endif
