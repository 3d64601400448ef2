// SPDX-License-Identifier: GPL-2.0
/* OpenSSL's hashes, fetched once: looking one up costs more than hashing a small message. */
#include <err.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>

#include "digest.h"

static EVP_MD_CTX *states[HASH_SHA256 + 1];
static EVP_MAC_CTX *hmac;	/* has the key, and no data */

/* After the start these calls fail only for lack of memory. No wrong digest may get out. */
static void must(bool succeeded)
{
	if (!succeeded)
		errx(1, "OpenSSL could not compute MD5, SHA-256 or HMAC");
}

static EVP_MD_CTX *new_state(const char *name)
{
	EVP_MD *algorithm = EVP_MD_fetch(NULL, name, NULL);
	EVP_MD_CTX *state = EVP_MD_CTX_new();

	must(algorithm && state && EVP_DigestInit_ex2(state, algorithm, NULL));
	EVP_MD_free(algorithm);
	return state;
}

void digests_init(void)
{
	OSSL_PARAM sha256[] = {
		OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, "SHA256", 0),
		OSSL_PARAM_construct_end(),
	};
	EVP_MAC *algorithm;

	if (hmac)
		return;
	algorithm = EVP_MAC_fetch(NULL, "HMAC", NULL);
	hmac = algorithm ? EVP_MAC_CTX_new(algorithm) : NULL;
	must(hmac && EVP_MAC_CTX_set_params(hmac, sha256));
	EVP_MAC_free(algorithm);
	states[HASH_MD5] = new_state("MD5");
	states[HASH_SHA256] = new_state("SHA256");
}

void hash_begin(enum hash hash)
{
	must(EVP_DigestInit_ex2(states[hash], NULL, NULL));
}

void hash_add(enum hash hash, const void *bytes, size_t len)
{
	must(EVP_DigestUpdate(states[hash], bytes, len));
}

char *hash_end(enum hash hash, char *text)
{
	uint8_t digest[EVP_MAX_MD_SIZE];
	unsigned int len;

	must(EVP_DigestFinal_ex(states[hash], digest, &len));
	return to_hex(text, digest, len);
}

char *hash_of(enum hash hash, char *text, const void *bytes, size_t len)
{
	hash_begin(hash);
	hash_add(hash, bytes, len);
	return hash_end(hash, text);
}

void hmac_set_key(const void *key, size_t len)
{
	must(EVP_MAC_init(hmac, key, len, NULL));
}

/* It works on a copy, because before OpenSSL 3.0.3 an init without a key resets nothing. */
void hmac_of(uint8_t mac[SHA256_LEN], const void *bytes, size_t len)
{
	EVP_MAC_CTX *copy = EVP_MAC_CTX_dup(hmac);

	must(copy && EVP_MAC_update(copy, bytes, len) &&
	     EVP_MAC_final(copy, mac, NULL, SHA256_LEN));
	EVP_MAC_CTX_free(copy);
}
