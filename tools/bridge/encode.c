// SPDX-License-Identifier: GPL-2.0
#include <openssl/evp.h>
#include <stdlib.h>

#include "common/report.h"
#include "common/sqs/attribute.h"
#include "common/sqs/text.h"
#include "bridge.h"
#include "encode.h"

#define MESSAGE_MAX (1 << 20)

static bool is_trace(const struct sqsq_attribute *attribute)
{
	return equal(attribute->name, STORED_TRACE_NAME) &&
	       is_trace_header(attribute->value, attribute->value_len);
}

static char *judge_attributes(const struct sqsq_message *message, size_t *size)
{
	const char *names[ATTRIBUTES_MAX + 1], *flaw;
	unsigned int seen = 0, counted = 0;
	struct sqsq_attribute attribute;
	size_t position = 0;
	int result;

	while ((result = sqsq_next_attribute(message, &position, &attribute)) > 0) {
		for (unsigned int i = 0; i < seen; i++)
			if (equal(names[i], attribute.name))
				return format_text("it has the attribute '%s' twice", attribute.name);
		if (!is_trace(&attribute)) {
			flaw = attribute_flaw(&attribute);
			if (flaw)
				return format_text("its attribute '%.256s': %s", attribute.name, flaw);
			if (++counted > ATTRIBUTES_MAX)
				return format_text("it has more than %d attributes", ATTRIBUTES_MAX);
			*size += strlen(attribute.name) + strlen(attribute.type) + attribute.value_len;
		}
		names[seen++] = attribute.name;
	}
	return result < 0 ? format_text("%s", sqsq_strerror(result)) : NULL;
}

char *judge_message(const struct sqsq_message *message, size_t *size)
{
	size_t text_len = text_span(message->body, message->body_len);
	char *reason;

	*size = message->body_len;
	if (!message->body_len)
		return format_text("its body is empty");
	if (text_len < message->body_len)
		return format_text("its body is not UTF-8 text that SQS allows, at byte %zu", text_len);
	reason = judge_attributes(message, size);
	if (!reason && *size > MESSAGE_MAX)
		reason = format_text("it has %zu bytes, and SQS carries %d", *size, MESSAGE_MAX);
	return reason;
}

static void add_attribute(cJSON *entry, const char *map_name, const struct sqsq_attribute *attribute)
{
	cJSON *map = cJSON_GetObjectItemCaseSensitive(entry, map_name) ?:
		     cJSON_AddObjectToObject(entry, map_name);
	cJSON *object = cJSON_AddObjectToObject(map, attribute->name);
	unsigned char *text;

	cJSON_AddStringToObject(object, "DataType", attribute->type);
	if (!is_binary_type(attribute->type)) {
		cJSON_AddStringToObject(object, "StringValue", attribute->value);
		return;
	}
	text = must(malloc(BASE64_SIZE(attribute->value_len)));
	EVP_EncodeBlock(text, attribute->value, (int)attribute->value_len);
	cJSON_AddStringToObject(object, "BinaryValue", (char *)text);
	free(text);
}

void encode_message(cJSON *entry, const struct sqsq_message *message)
{
	struct sqsq_attribute attribute;
	char id[SQSQ_ID_TEXT_SIZE];
	size_t position = 0;

	cJSON_AddStringToObject(entry, "MessageBody", message->body);
	if (*message->group)
		cJSON_AddStringToObject(entry, "MessageGroupId", message->group);
	/*
	 * Not the sender's dedup id. The local queue may have let two messages with that
	 * id in, under a shorter window or another scope, and SQS would drop the second.
	 */
	if (bridge.fifo)
		cJSON_AddStringToObject(entry, "MessageDeduplicationId",
					sqsq_format_id(id, &message->id));
	while (sqsq_next_attribute(message, &position, &attribute) > 0) {
		if (is_trace(&attribute))
			add_attribute(entry, "MessageSystemAttributes", &(struct sqsq_attribute){
				TRACE_NAME, "String", attribute.value, attribute.value_len });
		else
			add_attribute(entry, "MessageAttributes", &attribute);
	}
}
