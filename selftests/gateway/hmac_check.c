// SPDX-License-Identifier: GPL-2.0
/* Usage: hmac_check OPENSSL-VERSION. Checks that a key serves for more than one HMAC. */
#include <err.h>
#include <openssl/crypto.h>
#include <stdio.h>

#include "common/sqs/digest.h"

/* The second test case of RFC 4231. */
#define KEY	"Jefe"
#define DATA	"what do ya want for nothing?"
#define MAC	"5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843"

int main(int argc, char **argv)
{
	const char *version = OpenSSL_version(OPENSSL_VERSION_STRING);
	char text[HEX_SIZE(SHA256_LEN)];
	uint8_t mac[SHA256_LEN];

	if (argc != 2 || !equal(argv[1], version))
		errx(2, "the OpenSSL that was loaded is %s, and not the one to check", version);
	digests_init();
	for (int i = 0; i < 4; i++) {
		if (i % 2 == 0)
			hmac_set_key(KEY, strlen(KEY));
		hmac_of(mac, DATA, strlen(DATA));
		if (!equal(to_hex(text, mac, sizeof(mac)), MAC))
			errx(1, "HMAC number %d is %s", i + 1, text);
	}
	printf("HMACs are right with OpenSSL %s\n", version);
	return 0;
}
