// SPDX-License-Identifier: GPL-2.0
#include <openssl/evp.h>
#include <stdlib.h>

#include "bridge.h"
#include "common/bytes/base64.h"
#include "common/report.h"
#include "common/sqs/attribute.h"
#include "common/sqs/text.h"
#include "decode.h"
#include "remote.h"

/*
 * Besides damage, this check catches U+0000, which SQS forbids and which read_json()
 * replaces with other bytes.
 */
static bool has_digest(const char *body, const char *expected)
{
	char text[HEX_SIZE(EVP_MAX_MD_SIZE)];
	unsigned char digest[EVP_MAX_MD_SIZE];
	static EVP_MD *md5;
	unsigned int len;

	/* This MD5 guards no secret, so it need not come from a FIPS module. */
	md5 = md5 ?: EVP_MD_fetch(NULL, "MD5", "-fips");
	if (!md5 || !EVP_Digest(body, strlen(body), digest, &len, md5, NULL))
		fail("OpenSSL has no MD5, with which SQS's messages are checked");
	return equal(to_hex(text, digest, len), expected);
}

static bool decode_in_place(const char *text, size_t *len)
{
	ssize_t decoded = decode_base64((char *)text, text);

	*len = decoded;
	return decoded >= 0;
}

static void append(struct sqsq_outgoing *message, const struct sqsq_attribute *attribute)
{
	struct sqsq_attribute *list = (struct sqsq_attribute *)message->attributes;
	unsigned int count = message->attribute_count++;

	/* The room doubles whenever the count reaches a power of two. */
	if (!(count & (count - 1)))
		list = must(reallocarray(list, 2 * count + 1, sizeof(*list)));
	list[count] = *attribute;
	message->attributes = list;
}

static bool decode_attributes(struct sqsq_outgoing *message, const struct json *map,
			      const char *trace)
{
	for_each_child(member, map) {
		struct sqsq_attribute attribute = {
			.name = member->key, .type = string_in(member, "DataType"),
		};
		bool binary = attribute.type && is_binary_type(attribute.type);

		attribute.value = string_in(member, binary ? "BinaryValue" : "StringValue");
		if (!attribute.name || !attribute.type || !attribute.value)
			return false;
		attribute.value_len = strlen(attribute.value);
		if (binary && !decode_in_place(attribute.value, &attribute.value_len))
			return false;
		append(message, &attribute);
	}
	if (trace)
		append(message, &(struct sqsq_attribute){
			STORED_TRACE_NAME, "String", trace, strlen(trace) });
	return true;
}

/* sqsq-gateway gives all attributes in their native encoding if SQS could not carry some. */
static bool decode_raw_attributes(struct sqsq_outgoing *message, const char *text)
{
	struct sqsq_message native = { .attributes = text };
	struct sqsq_attribute attribute;
	size_t position = 0;
	int result;

	if (!decode_in_place(text, &native.attributes_len))
		return false;
	while ((result = sqsq_next_attribute(&native, &position, &attribute)) > 0)
		append(message, &attribute);
	return !result;
}

const char *decode_message(struct sqsq_outgoing *message, const struct json *received)
{
	const struct json *system = find_member(received, "Attributes");
	const struct json *map = find_member(received, "MessageAttributes");
	const char *raw_attributes = string_in(system, "SqsqRawAttributes");
	const char *digest = string_in(received, "MD5OfBody");
	const char *body = string_in(received, "Body");

	*message = (struct sqsq_outgoing){
		.body = body,
		.body_len = strlen(body ?: ""),
		.group = string_in(system, "MessageGroupId"),
		/* We avoid the sender's dedup id, because a later message may have it too. */
		.dedup_id = bridge.fifo ? string_in(received, "MessageId") ?: "" : NULL,
	};
	if (!body || !string_in(received, "ReceiptHandle"))
		return "it has no Body or no ReceiptHandle";
	if (digest && !has_digest(body, digest))
		return "its body does not match its MD5OfBody";
	if (string_in(system, "SqsqBodyEncoding") && !decode_in_place(body, &message->body_len))
		return "its body is not the base64 that it claims to be";
	if (raw_attributes ? !decode_raw_attributes(message, raw_attributes) :
			     !decode_attributes(message, map, string_in(system, TRACE_NAME)))
		return "its attributes are malformed";
	return NULL;
}
