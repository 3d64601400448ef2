// SPDX-License-Identifier: GPL-2.0
/* Verifying AWS Signature Version 4. */
#include <event2/http.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/bytes/buffer.h"
#include "common/sqs/digest.h"
#include "form.h"
#include "signature.h"

#define ALGORITHM	"AWS4-HMAC-SHA256"
#define SCOPE_END	"/sqs/aws4_request"
#define TIME_LEN	16
#define SKEW_MAX	(15 * 60)

static const struct key *key;

/* The date and region for which the HMAC's present key was derived. */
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

/* Copies the word at @text, which a slash must follow. Returns what is after that, or NULL. */
static const char *take_word(char *word, size_t max, const char *text)
{
	size_t len = text ? word_span(text) : 0;

	if (!text || len > max || text[len] != '/')
		return NULL;
	*(char *)mempcpy(word, text, len) = '\0';
	return text + len + 1;
}

/* The text has the form ID/DATE/REGION/SERVICE/aws4_request. */
static void read_credential(struct claim *claim, const char *text, size_t len)
{
	const char *slash = memchr(text, '/', len), *rest;

	claim->key_id = text;
	claim->key_id_len = slash ? (size_t)(slash - text) : len;
	rest = take_word(claim->date, DATE_LEN, slash ? slash + 1 : NULL);
	rest = take_word(claim->region, REGION_MAX, rest);
	rest = take_word(claim->service, SERVICE_MAX, rest);
	if (!rest || after(rest, "aws4_request") != text + len)
		*claim->region = *claim->service = '\0';
}

void read_claim(struct claim *claim, const struct head *head)
{
	const char *next = find_header(head, "authorization"), *credential;
	size_t credential_len, signature_len;

	claim->present = next;
	next = after(next ?: "", ALGORITHM " ");
	credential = take_part(&next, "Credential=", &credential_len);
	claim->signed_headers = take_part(&next, "SignedHeaders=", &claim->signed_headers_len);
	claim->signature = take_part(&next, "Signature=", &signature_len);
	claim->complete = signature_len == 2 * SHA256_LEN;
	claim->time = find_header(head, "x-amz-date");
	read_credential(claim, credential ?: "", credential_len);
}

/* Any region will do: the key is the same. */
static bool check_credential(struct fault *fault, const struct claim *claim)
{
	if (after(claim->key_id, key->id) != claim->key_id + claim->key_id_len)
		return fail(fault, UNKNOWN_KEY,
			    "That is not the gateway's key: see sqsq-gateway --setup.");
	if (memcmp(claim->date, claim->time, DATE_LEN) != 0)
		return fail(fault, SIGNATURE_WRONG, "The credential's date is not X-Amz-Date's.");
	return equal(claim->service, "sqs") ||
	       fail(fault, SIGNATURE_WRONG,
		    "The credential must end in a region and " SCOPE_END ".");
}

/* Returns the length of the name at @name, in the list of signed headers. */
static size_t name_len_at(const char *name)
{
	return strcspn(name, ";, ");
}

/* The names must be in rising order. That rules out repeats, which would multiply our work. */
static bool check_signed_headers(struct fault *fault, const struct claim *claim, bool has_target)
{
	const char *end = claim->signed_headers + claim->signed_headers_len, *last = "";
	size_t last_len = 0, len;
	bool host_signed = false, target_signed = false;

	for (const char *name = claim->signed_headers; name < end; name += len + 1) {
		struct header header = { name, len = name_len_at(name), NULL };
		int order = memcmp(last, name, len < last_len ? len : last_len);

		if (order > 0 || (!order && len <= last_len))
			return fail(fault, SIGNATURE_INCOMPLETE, "SignedHeaders must be sorted.");
		host_signed |= is_named(&header, "host", strlen("host"));
		target_signed |= is_named(&header, "x-amz-target", strlen("x-amz-target"));
		last = name;
		last_len = len;
	}
	/*
	 * If the target were not signed, a GetQueueAttributes could be replayed as a DeleteQueue.
	 */
	return (host_signed && target_signed == has_target) ||
	       fail(fault, SIGNATURE_INCOMPLETE, "Host and any X-Amz-Target must be signed.");
}

bool check_claim(struct fault *fault, const struct claim *claim, bool has_target, time_t now)
{
	if (!claim->present)
		return fail(fault, SIGNATURE_MISSING,
			    "The request has no Authorization header: see sqsq-gateway --setup.");
	if (!claim->complete)
		return fail(fault, SIGNATURE_INCOMPLETE,
			    "Authorization must be " ALGORITHM
			    " with Credential, SignedHeaders and Signature.");
	return check_time(fault, claim->time, now) && check_credential(fault, claim) &&
	       check_signed_headers(fault, claim, has_target);
}

/* Puts @text, which the form owns, back into its one encoded form. */
static bool encode(char **text, size_t len)
{
	char *encoded = evhttp_uriencode(*text, len, false);

	free(*text);
	*text = encoded;
	return encoded;
}

static int compare_fields(const void *a, const void *b)
{
	const struct field *first = a, *second = b;

	return strcmp(first->name, second->name) ?: strcmp(first->value, second->value);
}

static void add_canonical_query(struct fault *fault, struct buffer *text, const char *query)
{
	struct form form = {};
	bool good = read_form(fault, &form, query, strlen(query));

	for (struct field *field = form.fields; good && field < form.fields + form.count; field++)
		good = encode(&field->name, field->name_len) &&
		       encode(&field->value, field->value_len);
	if (good)
		qsort(form.fields, form.count, sizeof(*form.fields), compare_fields);
	for (size_t i = 0; good && i < form.count; i++) {
		buffer_add_string(text, i ? "&" : "");
		buffer_add_string(text, form.fields[i].name);
		buffer_add_string(text, "=");
		buffer_add_string(text, form.fields[i].value);
	}
	text->failed |= !good;
	free_form(&form);
}

/* Adds @value without the blanks at its ends, and with one space for each run of blanks inside. */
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

static void add_canonical_request(struct fault *fault, struct buffer *text,
				  const struct claim *claim, const struct head *head,
				  const char *body_digest)
{
	const char *end = claim->signed_headers + claim->signed_headers_len;

	buffer_add_string(text, head->method);
	buffer_add_string(text, "\n");
	buffer_add_string(text, head->path);
	buffer_add_string(text, "\n");
	if (*head->query)
		add_canonical_query(fault, text, head->query);
	buffer_add_string(text, "\n");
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

	add_canonical_request(fault, &text, claim, head, hash_of(HASH_SHA256, digest, body, len));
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
