/* SPDX-License-Identifier: GPL-2.0 */
/* The hashes of the protocol. Each kind has one running state, as there is one thread. */
#ifndef DIGEST_H
#define DIGEST_H

#include <stdint.h>

#include "text.h"

#define MD5_LEN		16
#define SHA256_LEN	32

enum hash {
	HASH_MD5,
	HASH_SHA256,
};

/* Ends the program if OpenSSL lacks one of them. */
void digests_init(void);

void hash_begin(enum hash hash);
void hash_add(enum hash hash, const void *bytes, size_t len);
/* These write the digest in hex, and return @text. */
char *hash_end(enum hash hash, char *text);
char *hash_of(enum hash hash, char *text, const void *bytes, size_t len);

/* HMAC-SHA256, under the key that was set last. */
void hmac_set_key(const void *key, size_t len);
void hmac_of(uint8_t mac[SHA256_LEN], const void *bytes, size_t len);

#endif /* DIGEST_H */
