// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "common/json/write.h"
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

static void put_attribute(struct buffer *entry, const char *name, const char *type,
			  const struct sqsq_attribute *attribute)
{
	put_key(entry, name);
	begin_object(entry, NULL);
	put_text(entry, "DataType", type);
	if (is_binary_type(type))
		put_base64(entry, "BinaryValue", attribute->value, attribute->value_len);
	else
		put_bytes(entry, "StringValue", attribute->value, attribute->value_len);
	end_object(entry);
}

static void put_attributes(struct buffer *entry, const struct sqsq_message *message, bool system)
{
	size_t mark = begin_object(entry, system ? "MessageSystemAttributes" : "MessageAttributes");
	struct sqsq_attribute attribute;
	size_t position = 0;

	while (sqsq_next_attribute(message, &position, &attribute) > 0)
		if (is_trace(&attribute) == system)
			put_attribute(entry, system ? TRACE_NAME : attribute.name,
				      system ? "String" : attribute.type, &attribute);
	end_object(entry);
	omit_if_empty(entry, mark);
}

void encode_message(struct buffer *entry, const struct sqsq_message *message)
{
	char id[SQSQ_ID_TEXT_SIZE];

	put_bytes(entry, "MessageBody", message->body, message->body_len);
	if (*message->group)
		put_text(entry, "MessageGroupId", message->group);
	/*
	 * We avoid the sender's dedup id. The local queue may have accepted two messages with that
	 * id, under a shorter window or another scope, and SQS would drop the second.
	 */
	if (bridge.fifo)
		put_plain(entry, "MessageDeduplicationId", sqsq_format_id(id, &message->id));
	put_attributes(entry, message, false);
	put_attributes(entry, message, true);
}
