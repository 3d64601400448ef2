// SPDX-License-Identifier: GPL-2.0
/*
 * A received message as SQS presents it. A native sender can make one that SQS
 * could not carry. What does not fit is then given in base64, and announced by
 * a system attribute, which no sender can forge.
 */
#include <arpa/inet.h>
#include <stdlib.h>

#include "common/bytes/base64.h"
#include "common/sqs/attribute.h"
#include "common/sqs/digest.h"
#include "message.h"

/* SQS's sequence numbers have 20 digits, and some programs compare them as strings. */
#define SEQUENCE_BASE 10000000000000000000ULL

enum system_attribute {
	SENDER,
	SENT,
	RECEIVE_COUNT,
	FIRST_RECEIVED,
	GROUP,
	DEDUP_ID,
	SEQUENCE,
	SOURCE,
	TRACE,
};

static const char *const system_names[] = {
	[SENDER] = "SenderId",
	[SENT] = "SentTimestamp",
	[RECEIVE_COUNT] = "ApproximateReceiveCount",
	[FIRST_RECEIVED] = "ApproximateFirstReceiveTimestamp",
	[GROUP] = "MessageGroupId",
	[DEDUP_ID] = "MessageDeduplicationId",
	[SEQUENCE] = "SequenceNumber",
	[SOURCE] = "DeadLetterQueueSourceArn",
	[TRACE] = TRACE_NAME,
};

struct contents {
	bool body_is_text;
	struct sqsq_attribute attributes[ATTRIBUTES_MAX];
	unsigned int count;
	bool left_out;		/* some attribute that SQS could not carry */
	const char *trace;
};

static unsigned int system_bits(const struct json *names)
{
	unsigned int bits = 0;

	for_each_child(name, names)
		for (size_t bit = 0; bit < ARRAY_SIZE(system_names); bit++)
			if (equal(name->text, "All") ||
			    equal(name->text, system_names[bit]))
				bits |= 1U << bit;
	return bits;
}

void read_selection(struct fault *fault, struct selection *selection,
		    const struct endpoint *endpoint, const struct json *input)
{
	const struct json *names = get_strings(fault, input, "MessageAttributeNames");

	*selection = (struct selection){
		.endpoint = endpoint,
		.system = system_bits(get_strings(fault, input, "MessageSystemAttributeNames")) |
			  system_bits(get_strings(fault, input, "AttributeNames")),
	};
	for_each_child(name, names)
		buffer_add(&selection->patterns, name->text, strlen(name->text) + 1);
	if (selection->patterns.failed)
		out_of_memory(fault);
}

static bool is_selected(const struct selection *selection, const char *name)
{
	for (size_t at = 0, len; at < selection->patterns.len; at += len + 1) {
		const char *pattern = selection->patterns.bytes + at;

		len = strlen(pattern);
		if (equal(pattern, name) || equal(pattern, "All") || equal(pattern, "*") ||
		    (len >= 2 && equal(pattern + len - 2, ".*") &&
		     !strncmp(pattern, name, len - 2)))
			return true;
	}
	return false;
}

static bool has_attribute(const struct contents *contents, const char *name)
{
	for (unsigned int i = 0; i < contents->count; i++)
		if (equal(contents->attributes[i].name, name))
			return true;
	return false;
}

static void unpack(struct contents *contents, const struct sqsq_message *message)
{
	struct sqsq_attribute attribute;
	size_t position = 0;
	int result;

	contents->body_is_text = is_text(message->body, message->body_len);
	contents->count = 0;
	contents->left_out = false;
	contents->trace = NULL;
	while ((result = sqsq_next_attribute(message, &position, &attribute)) > 0) {
		if (!contents->trace && equal(attribute.name, STORED_TRACE_NAME) &&
		    is_trace_header(attribute.value, attribute.value_len))
			contents->trace = attribute.value;
		else if (contents->count == ATTRIBUTES_MAX || attribute_flaw(&attribute) ||
			 has_attribute(contents, attribute.name))
			contents->left_out = true;
		else
			contents->attributes[contents->count++] = attribute;
	}
	contents->left_out |= result < 0;
}

static void put_body(struct buffer *out, const struct sqsq_message *message, bool as_text)
{
	char digest[HEX_SIZE(MD5_LEN)];
	size_t start = out->len + strlen("\"Body\":\"");

	if (as_text) {
		put_bytes(out, "Body", message->body, message->body_len);
		hash_of(HASH_MD5, digest, message->body, message->body_len);
	} else {
		/* SDKs check the digest against the body as they get it. */
		put_base64(out, "Body", message->body, message->body_len);
		if (out->failed)
			return;
		hash_of(HASH_MD5, digest, out->bytes + start, BASE64_SIZE(message->body_len) - 1);
	}
	put_plain(out, "MD5OfBody", digest);
}

void put_sequence_number(struct buffer *out, uint64_t sequence)
{
	put_decimal(out, system_names[SEQUENCE], SEQUENCE_BASE + sequence);
}

static void put_system_attribute(struct buffer *out, enum system_attribute which,
				 const struct sqsq_message *message, bool fifo, const char *trace,
				 const struct endpoint *endpoint)
{
	bool dead_letter = message->flags & SQSQ_MSG_DEAD_LETTER;
	const char *key = system_names[which], *source;
	char id[UUID_SIZE];

	switch (which) {
	case SENDER:
		put_decimal(out, key, message->sender_uid);
		break;
	case SENT:
		put_decimal(out, key, message->sent_ns / SQSQ_MSEC);
		break;
	case RECEIVE_COUNT:
		put_decimal(out, key, message->receive_count);
		break;
	case FIRST_RECEIVED:
		put_decimal(out, key, message->first_received_ns / SQSQ_MSEC);
		break;
	case GROUP:
		if (*message->group)
			put_text(out, key, message->group);
		break;
	case DEDUP_ID:
		/*
		 * In SQS a dead letter's dedup id is its message id. The module keeps the sender's.
		 */
		if (fifo && (dead_letter || !*message->dedup_id))
			put_text(out, key, format_message_id(id, &message->id));
		else if (fifo)
			put_text(out, key, message->dedup_id);
		break;
	case SEQUENCE:
		if (fifo)
			put_sequence_number(out, message->sequence);
		break;
	case SOURCE:
		source = message->source ? name_of_queue(message->source) : NULL;
		if (source)
			put_arn(out, key, endpoint, source);
		break;
	case TRACE:
		if (trace)
			put_text(out, key, trace);
		break;
	}
}

static void put_system_attributes(struct buffer *out, const struct sqsq_message *message,
				  const struct contents *contents, bool fifo,
				  const struct selection *selection)
{
	size_t object;

	if (!selection->system && contents->body_is_text && !contents->left_out)
		return;
	object = begin_object(out, "Attributes");
	for (size_t which = 0; which < ARRAY_SIZE(system_names); which++)
		if (selection->system & 1U << which)
			put_system_attribute(out, which, message, fifo, contents->trace,
					     selection->endpoint);
	if (!contents->body_is_text)
		put_plain(out, "SqsqBodyEncoding", "base64");
	if (contents->left_out)
		put_base64(out, "SqsqRawAttributes", message->attributes, message->attributes_len);
	end_object_or_omit(out, object);
}

static int compare_names(const void *a, const void *b)
{
	const struct sqsq_attribute *first = a, *second = b;

	return strcmp(first->name, second->name);
}

static void hash_with_length(const void *bytes, size_t len)
{
	uint32_t length = htonl(len);

	hash_add(HASH_MD5, &length, sizeof(length));
	hash_add(HASH_MD5, bytes, len);
}

void put_attributes_digest(struct buffer *out, const char *key, struct sqsq_attribute *attributes,
			   unsigned int count)
{
	char digest[HEX_SIZE(MD5_LEN)];

	if (!count)
		return;
	qsort(attributes, count, sizeof(*attributes), compare_names);
	hash_begin(HASH_MD5);
	for (const struct sqsq_attribute *each = attributes; each < attributes + count; each++) {
		hash_with_length(each->name, strlen(each->name));
		hash_with_length(each->type, strlen(each->type));
		hash_add(HASH_MD5, is_binary_type(each->type) ? "\2" : "\1", 1);
		hash_with_length(each->value, each->value_len);
	}
	put_plain(out, key, hash_end(HASH_MD5, digest));
}

static void put_attribute(struct buffer *out, const struct sqsq_attribute *attribute)
{
	put_key(out, attribute->name);
	begin_object(out, NULL);
	put_text(out, "DataType", attribute->type);
	if (is_binary_type(attribute->type))
		put_base64(out, "BinaryValue", attribute->value, attribute->value_len);
	else
		put_text(out, "StringValue", attribute->value);
	end_object(out);
}

static void put_attributes(struct buffer *out, const struct contents *contents,
			   const struct selection *selection)
{
	struct sqsq_attribute chosen[ATTRIBUTES_MAX];
	unsigned int count = 0;

	for (unsigned int i = 0; i < contents->count; i++)
		if (is_selected(selection, contents->attributes[i].name))
			chosen[count++] = contents->attributes[i];
	if (!count)
		return;
	put_attributes_digest(out, "MD5OfMessageAttributes", chosen, count);
	begin_object(out, "MessageAttributes");
	for (unsigned int i = 0; i < count; i++)
		put_attribute(out, &chosen[i]);
	end_object(out);
}

void put_message(struct buffer *out, const struct sqsq_message *message, bool fifo,
		 const struct selection *selection)
{
	char id[UUID_SIZE], handle[SQSQ_HANDLE_TEXT_SIZE];
	struct contents contents;

	begin_object(out, NULL);
	unpack(&contents, message);
	put_plain(out, "MessageId", format_message_id(id, &message->id));
	put_plain(out, "ReceiptHandle", sqsq_format_handle(handle, &message->handle));
	put_body(out, message, contents.body_is_text);
	put_system_attributes(out, message, &contents, fifo, selection);
	put_attributes(out, &contents, selection);
	end_object(out);
}
