// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "common/command.h"
#include "common/output.h"
#include "common/queue.h"
#include "common/report.h"
#include "common/text.h"
#include "message.h"

const struct named_number message_flags[] = {
	{ "lease-expired", SQSQ_MSG_LEASE_EXPIRED }, { "released", SQSQ_MSG_RELEASED },
	{ "holder-closed", SQSQ_MSG_HOLDER_CLOSED }, { "rejected", SQSQ_MSG_REJECTED },
	{ "skipped", SQSQ_MSG_SKIPPED }, { "after-gap", SQSQ_MSG_AFTER_GAP },
	{ "overtaken", SQSQ_MSG_OVERTAKEN }, { "replayed", SQSQ_MSG_REPLAYED },
	{ "dead-letter", SQSQ_MSG_DEAD_LETTER }, { "last-delivery", SQSQ_MSG_LAST_DELIVERY },
	{ "recovered", SQSQ_MSG_RECOVERED }, {}
};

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

static void print_name(FILE *stream, const char *name)
{
	fputs(",\"", stream);
	fputs(name, stream);
	fputs("\":", stream);
}

/* Frees @value. */
static void print_member(FILE *stream, const char *name, json_t *value)
{
	print_name(stream, name);
	print_json_value(stream, value);
}

static void print_label(FILE *stream, const char *name, const char *label)
{
	print_name(stream, name);
	if (*label)
		print_json_value(stream, json_string_nocheck(label));
	else
		fputs("null", stream);
}

static void print_attributes(FILE *stream, const struct sqsq_message *message)
{
	json_t *fields, *value;
	const char *name;

	if (!message->attributes_len) {
		fputs(",\"attributes\":{}", stream);
		return;
	}
	fields = describe_attributes(message);
	json_object_foreach(fields, name, value)
		print_member(stream, name, json_incref(value));
	json_decref(fields);
}

/*
 * jansson encodes all that the sender wrote. The rest needs no escapes, and is
 * printed directly: building an object for each message costs several times more.
 */
void print_message_json(FILE *stream, const struct sqsq_message *message, bool received)
{
	char id[SQSQ_ID_TEXT_SIZE], handle[SQSQ_HANDLE_TEXT_SIZE];
	json_t *body = json_stringn(message->body, message->body_len);

	fprintf(stream, "{\"id\":\"%s\",\"%s\":\"%s\",\"sequence\":%" PRIu64
		",\"receive_count\":%" PRIu32 ",\"sent_ns\":%" PRIu64
		",\"first_received_ns\":%" PRIu64 ",\"sender_uid\":%" PRIu32,
		sqsq_format_id(id, &message->id), received ? "handle" : "state",
		received ? sqsq_format_handle(handle, &message->handle) : state_name(message->state),
		message->sequence, message->receive_count, message->sent_ns,
		message->first_received_ns, message->sender_uid);
	if (message->source)
		fprintf(stream, ",\"source\":\"%016" PRIx64 "\"", message->source);
	print_label(stream, "group", message->group);
	print_label(stream, "dedup_id", message->dedup_id);
	if (message->flags)
		print_member(stream, "flags", json_flags(message_flags, message->flags));
	else
		fputs(",\"flags\":[]", stream);
	print_attributes(stream, message);
	if (body)
		print_member(stream, "body", body);
	else
		print_member(stream, "body_base64", json_base64(message->body, message->body_len));
	fputs("}\n", stream);
}
