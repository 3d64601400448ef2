// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "message.h"
#include "output.h"
#include "report.h"
#include "text.h"

const struct named_number message_flags[] = {
	{ "lease-expired", SQSQ_MSG_LEASE_EXPIRED }, { "released", SQSQ_MSG_RELEASED },
	{ "holder-closed", SQSQ_MSG_HOLDER_CLOSED }, { "rejected", SQSQ_MSG_REJECTED },
	{ "skipped", SQSQ_MSG_SKIPPED }, { "after-gap", SQSQ_MSG_AFTER_GAP },
	{ "overtaken", SQSQ_MSG_OVERTAKEN }, { "replayed", SQSQ_MSG_REPLAYED },
	{ "dead-letter", SQSQ_MSG_DEAD_LETTER }, {}
};

const char *state_name(enum sqsq_state state)
{
	static const char *const names[] = {
		[SQSQ_READY] = "ready", [SQSQ_LEASED] = "leased",
		[SQSQ_DELAYED] = "delayed", [SQSQ_HELD] = "held",
	};

	return state < ARRAY_SIZE(names) ? names[state] : "unknown";
}

static json_t *json_base64(const void *bytes, size_t len)
{
	char *text = to_base64(bytes, len);
	json_t *string = json_string_nocheck(text);

	free(text);
	return string;
}

/* Fails, as jansson does, if @name is not UTF-8. */
static int put_member(json_t *fields, const char *field, const char *name, json_t *value)
{
	if (!json_object_get(fields, field))
		json_object_set_new(fields, field, json_object());
	return json_object_set_new(json_object_get(fields, field), name, value);
}

static bool put_attribute(json_t *fields, const struct sqsq_attribute *attribute)
{
	json_t *text;

	if (json_object_get(json_object_get(fields, "attributes"), attribute->name) ||
	    json_object_get(json_object_get(fields, "attributes_base64"), attribute->name))
		return false;
	if (strcmp(attribute->type, "String") != 0 &&
	    put_member(fields, "attribute_types", attribute->name, json_string(attribute->type)))
		return false;
	text = json_stringn(attribute->value, attribute->value_len);
	if (text)
		return !put_member(fields, "attributes", attribute->name, text);
	return !put_member(fields, "attributes_base64", attribute->name,
			   json_base64(attribute->value, attribute->value_len));
}

/* The kernel passes on any bytes as attributes. What an object cannot hold is shown whole. */
static json_t *describe_attributes(const struct sqsq_message *message)
{
	json_t *fields = json_pack("{s{}}", "attributes");
	struct sqsq_attribute attribute;
	size_t position = 0;
	int found;

	do
		found = sqsq_next_attribute(message, &position, &attribute);
	while (found > 0 && put_attribute(fields, &attribute));
	if (found)
		json_object_set_new(fields, "raw_attributes_base64",
				    json_base64(message->attributes, message->attributes_len));
	return fields;
}

void print_message_json(const struct sqsq_message *message, bool received)
{
	char id[SQSQ_ID_TEXT_SIZE], handle[SQSQ_HANDLE_TEXT_SIZE];
	json_t *body = json_stringn(message->body, message->body_len);
	json_t *object = json_pack("{ss ss ss? ss? sI sI so sI sI}", "id", sqsq_format_id(id, &message->id),
		received ? "handle" : "state", received ? sqsq_format_handle(handle, &message->handle) : state_name(message->state),
		"group", *message->group ? message->group : NULL, "dedup_id", *message->dedup_id ? message->dedup_id : NULL,
		"sequence", (json_int_t)message->sequence, "receive_count", (json_int_t)message->receive_count,
		"flags", json_flags(message_flags, message->flags), "sent_ns", (json_int_t)message->sent_ns, "sender_uid", (json_int_t)message->sender_uid);

	json_object_update_new(object, describe_attributes(message));
	json_object_set_new(object, body ? "body" : "body_base64", body ? body : json_base64(message->body, message->body_len));
	print_json(object);
}
