// SPDX-License-Identifier: GPL-2.0
#include <openssl/evp.h>
#include <string.h>

#include "base64.h"

#define ALPHABET "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

char *encode_base64(char *text, const void *bytes, size_t len)
{
	EVP_EncodeBlock((unsigned char *)text, bytes, (int)len);
	return text;
}

/* OpenSSL decodes padding, wherever it stands, as zero bytes. */
ssize_t decode_base64(void *bytes, const char *text)
{
	size_t digits = strspn(text, ALPHABET), padding = strspn(text + digits, "=");
	size_t len = digits + padding;

	if (text[len] || len % 4 || padding > 2)
		return -1;
	return EVP_DecodeBlock(bytes, (const unsigned char *)text, (int)len) - (ssize_t)padding;
}
