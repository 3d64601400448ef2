// SPDX-License-Identifier: GPL-2.0
/* Verifying AWS Signature Version 4. */
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>

#include "buffer.h"
#include "digest.h"
#include "signature.h"

#define ALGORITHM	"AWS4-HMAC-SHA256"
#define SCOPE_END	"/sqs/aws4_request"
#define DATE_LEN	8
#define TIME_LEN	16
#define SKEW_MAX	(15 * 60)

static const struct key *key;

/* What the HMAC's present key was derived for. */
static char signing_date[DATE_LEN], signing_region[REGION_MAX + 1];

void signature_init(const struct key *the_key)
{
	key = the_key;
}

/* Returns the value of "@name...," at *@next and moves on, or returns NULL. */
static const char *take_part(const char **next, const char *name, size_t *len)
{
	const char *value = *next ? after(*next + strspn(*next, ", "), name) : NULL;

	*len = value ? strcspn(value, ", ") : 0;
	*next = value ? value + *len : NULL;
	return value;
}

static int digits_at(const char *text, int count)
{
	int value = 0;

	while (count--)
		value = value * 10 + *text++ - '0';
	return value;
}

static bool check_time(struct fault *fault, const char *text, time_t now)
{
	char ours[TIME_LEN + 1];
	struct tm parts;

	if (!text || strspn(text, DIGITS) != DATE_LEN || text[8] != 'T' ||
	    strspn(text + 9, DIGITS) != 6 || !equal(text + 15, "Z"))
		return fail(fault, SIGNATURE_INCOMPLETE,
			    "X-Amz-Date must have the form YYYYMMDDTHHMMSSZ.");
	parts = (struct tm){
		.tm_year = digits_at(text, 4) - 1900,
		.tm_mon = digits_at(text + 4, 2) - 1,
		.tm_mday = digits_at(text + 6, 2),
		.tm_hour = digits_at(text + 9, 2),
		.tm_min = digits_at(text + 11, 2),
		.tm_sec = digits_at(text + 13, 2),
	};
	if (llabs(timegm(&parts) - now) <= SKEW_MAX)
		return true;
	strftime(ours, sizeof(ours), "%Y%m%dT%H%M%SZ", gmtime_r(&now, &parts));
	return fail(fault, SIGNATURE_WRONG,
		    "Signature expired: %s is more than 15 minutes from the gateway's time, %s.",
		    text, ours);
}

/* It reads ID/DATE/REGION/sqs/aws4_request. Any region will do: the key is the same. */
static bool check_credential(struct fault *fault, struct claim *claim, const char *text, size_t len)
{
	const char *end = text + len, *date = after(text, key->id), *region, *rest;

	if (!date || *date++ != '/')
		return fail(fault, UNKNOWN_KEY,
			    "That is not the gateway's key: see sqsq-gateway --setup.");
	if (end - date <= DATE_LEN || memcmp(date, claim->time, DATE_LEN) != 0 ||
	    date[DATE_LEN] != '/')
		return fail(fault, SIGNATURE_WRONG, "The credential's date is not X-Amz-Date's.");
	region = date + DATE_LEN + 1;
	rest = region + word_span(region);
	if (rest - region > REGION_MAX || after(rest, SCOPE_END) != end)
		return fail(fault, SIGNATURE_WRONG,
			    "The credential must end in a region and " SCOPE_END ".");
	*(char *)mempcpy(claim->region, region, rest - region) = '\0';
	return true;
}

/* Returns the length of the name at @name, in the list of signed headers. */
static size_t name_len_at(const char *name)
{
	return strcspn(name, ";, ");
}

/* Rising order allows no repeats, which would multiply the work of verifying. */
static bool check_signed_headers(struct fault *fault, const struct claim *claim)
{
	const char *end = claim->signed_headers + claim->signed_headers_len, *last = "";
	size_t last_len = 0, len;
	unsigned int needed = 0;

	for (const char *name = claim->signed_headers; name < end; name += len + 1) {
		struct header header = { name, len = name_len_at(name), NULL };
		int order = memcmp(last, name, len < last_len ? len : last_len);

		if (order > 0 || (!order && len <= last_len))
			return fail(fault, SIGNATURE_INCOMPLETE, "SignedHeaders must be sorted.");
		needed |= is_named(&header, "host", 4) | is_named(&header, "x-amz-target", 12) << 1;
		last = name;
		last_len = len;
	}
	/* Without the target, a signed GetQueueAttributes would serve as a DeleteQueue. */
	return needed == 3 ||
	       fail(fault, SIGNATURE_INCOMPLETE, "Host and X-Amz-Target must be signed.");
}

bool read_claim(struct fault *fault, struct claim *claim, const struct head *head, time_t now)
{
	const char *authorization = find_header(head, "authorization"), *next, *credential;
	size_t credential_len, signature_len;

	if (!authorization)
		return fail(fault, SIGNATURE_MISSING,
			    "The request is not signed: see sqsq-gateway --setup.");
	next = after(authorization, ALGORITHM " ");
	credential = take_part(&next, "Credential=", &credential_len);
	claim->signed_headers = take_part(&next, "SignedHeaders=", &claim->signed_headers_len);
	claim->signature = take_part(&next, "Signature=", &signature_len);
	if (!credential || !claim->signed_headers || signature_len != 2 * SHA256_LEN)
		return fail(fault, SIGNATURE_INCOMPLETE,
			    "Authorization must be " ALGORITHM
			    " with Credential, SignedHeaders and Signature.");
	claim->time = find_header(head, "x-amz-date");
	return check_time(fault, claim->time, now) &&
	       check_credential(fault, claim, credential, credential_len) &&
	       check_signed_headers(fault, claim);
}

/* Without blanks at its ends, and with one space for each run of them inside. */
static void add_trimmed(struct buffer *text, const char *value)
{
	for (value += strspn(value, " \t"); *value;) {
		size_t len = strcspn(value, " \t");

		buffer_add(text, value, len);
		value += len + strspn(value + len, " \t");
		if (*value)
			buffer_add_string(text, " ");
	}
}

static void add_canonical_header(struct buffer *text, const struct head *head, const char *name,
				 size_t len)
{
	bool first = true;

	buffer_add(text, name, len);
	buffer_add_string(text, ":");
	for (unsigned int i = 0; i < head->count; i++) {
		if (!is_named(&head->headers[i], name, len))
			continue;
		if (!first)
			buffer_add_string(text, ",");
		add_trimmed(text, head->headers[i].value);
		first = false;
	}
	buffer_add_string(text, "\n");
}

static void add_canonical_request(struct buffer *text, const struct claim *claim,
				  const struct head *head, const char *body_digest)
{
	const char *end = claim->signed_headers + claim->signed_headers_len;

	buffer_add_string(text, "POST\n");
	buffer_add_string(text, head->path);
	buffer_add_string(text, "\n\n");
	for (const char *name = claim->signed_headers; name < end; name += name_len_at(name) + 1)
		add_canonical_header(text, head, name, name_len_at(name));
	buffer_add_string(text, "\n");
	buffer_add(text, claim->signed_headers, claim->signed_headers_len);
	buffer_add_string(text, "\n");
	buffer_add_string(text, body_digest);
}

static void add_string_to_sign(struct buffer *text, const struct claim *claim, const char *digest)
{
	buffer_add_string(text, ALGORITHM "\n");
	buffer_add(text, claim->time, TIME_LEN);
	buffer_add_string(text, "\n");
	buffer_add(text, claim->time, DATE_LEN);
	buffer_add_string(text, "/");
	buffer_add_string(text, claim->region);
	buffer_add_string(text, SCOPE_END "\n");
	buffer_add_string(text, digest);
}

static void derive_from(const char *text, size_t len)
{
	uint8_t derived[SHA256_LEN];

	hmac_of(derived, text, len);
	hmac_set_key(derived, sizeof(derived));
}

static void use_signing_key(const struct claim *claim)
{
	char secret[sizeof("AWS4") + KEY_MAX];

	if (memcmp(signing_date, claim->time, DATE_LEN) == 0 &&
	    equal(signing_region, claim->region))
		return;
	memcpy(signing_date, claim->time, DATE_LEN);
	memcpy(signing_region, claim->region, sizeof(signing_region));
	hmac_set_key(secret, snprintf(secret, sizeof(secret), "AWS4%s", key->secret));
	derive_from(signing_date, DATE_LEN);
	derive_from(signing_region, strlen(signing_region));
	derive_from("sqs", strlen("sqs"));
	derive_from("aws4_request", strlen("aws4_request"));
}

bool verify_claim(struct fault *fault, const struct claim *claim, const struct head *head,
		  const char *body, size_t len)
{
	char digest[HEX_SIZE(SHA256_LEN)];
	struct buffer text = {};
	uint8_t mac[SHA256_LEN];

	add_canonical_request(&text, claim, head, hash_of(HASH_SHA256, digest, body, len));
	hash_of(HASH_SHA256, digest, text.bytes, text.len);
	text.len = 0;
	add_string_to_sign(&text, claim, digest);
	use_signing_key(claim);
	hmac_of(mac, text.bytes, text.len);
	if (text.failed)
		out_of_memory(fault);
	else if (CRYPTO_memcmp(to_hex(digest, mac, sizeof(mac)), claim->signature, 2 * sizeof(mac)))
		fail(fault, SIGNATURE_WRONG,
		     "The signature does not match the request: check the secret key.");
	buffer_free(&text);
	return !fault->kind;
}
