// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <stdio.h>

#include "common/bytes/utf8.h"
#include "common/cell.h"
#include "common/json/write.h"
#include "common/queue.h"
#include "message.h"
#include "name_set.h"

const struct named_number message_flags[] = {
	{ "lease-expired", SQSQ_MSG_LEASE_EXPIRED }, { "released", SQSQ_MSG_RELEASED },
	{ "holder-closed", SQSQ_MSG_HOLDER_CLOSED }, { "rejected", SQSQ_MSG_REJECTED },
	{ "skipped", SQSQ_MSG_SKIPPED }, { "after-gap", SQSQ_MSG_AFTER_GAP },
	{ "overtaken", SQSQ_MSG_OVERTAKEN }, { "replayed", SQSQ_MSG_REPLAYED },
	{ "dead-letter", SQSQ_MSG_DEAD_LETTER }, { "last-delivery", SQSQ_MSG_LAST_DELIVERY },
	{ "recovered", SQSQ_MSG_RECOVERED }, {}
};

enum attribute_part { TEXTS, BINARIES, TYPES };

/*
 * The kernel passes on any bytes as attributes. Returns how many of them at the start make
 * attributes that an object can hold: well-formed, in UTF-8, and each with a name of its own.
 */
static size_t showable_len(const struct sqsq_message *message)
{
	struct sqsq_attribute attribute;
	size_t position = 0, len = 0;
	struct name_set names = {};

	while (sqsq_next_attribute(message, &position, &attribute) > 0 &&
	       is_utf8(attribute.name) && is_utf8(attribute.type) &&
	       add_name(&names, attribute.name))
		len = position;
	free_names(&names);
	return len;
}

static bool belongs_in(enum attribute_part part, const struct sqsq_attribute *attribute)
{
	size_t len = attribute->value_len;

	if (part == TYPES)
		return strcmp(attribute->type, "String") != 0;
	return part == (utf8_span(attribute->value, len) == len ? TEXTS : BINARIES);
}

/* Returns a mark for omit_if_empty(). */
static size_t put_part(struct buffer *out, const char *key, enum attribute_part part,
		       const struct sqsq_message *message, size_t len)
{
	size_t position = 0, mark = begin_object(out, key);
	struct sqsq_attribute attribute;

	while (position < len && sqsq_next_attribute(message, &position, &attribute) > 0) {
		if (!belongs_in(part, &attribute))
			continue;
		put_key(out, attribute.name);
		if (part == TYPES)
			put_text(out, NULL, attribute.type);
		else if (part == TEXTS)
			put_bytes(out, NULL, attribute.value, attribute.value_len);
		else
			put_base64(out, NULL, attribute.value, attribute.value_len);
	}
	end_object(out);
	return mark;
}

static void put_attributes(struct buffer *out, const struct sqsq_message *message)
{
	size_t len = message->attributes_len ? showable_len(message) : 0;

	put_part(out, "attributes", TEXTS, message, len);
	if (len) {
		omit_if_empty(out, put_part(out, "attributes_base64", BINARIES, message, len));
		omit_if_empty(out, put_part(out, "attribute_types", TYPES, message, len));
	}
	if (len < message->attributes_len)
		put_base64(out, "raw_attributes_base64", message->attributes,
			   message->attributes_len);
}

static inline void put_label(struct buffer *out, const char *key, const char *label)
{
	if (*label)
		put_text(out, key, label);
	else
		put_literal(out, key, "null");
}

void put_message(struct buffer *out, const struct sqsq_message *message, bool received)
{
	char id[SQSQ_ID_TEXT_SIZE], handle[SQSQ_HANDLE_TEXT_SIZE];
	size_t before_body;

	put_plain(out, "id", sqsq_format_id(id, &message->id));
	if (received)
		put_plain(out, "handle", sqsq_format_handle(handle, &message->handle));
	else
		put_plain(out, "state", state_name(message->state));
	put_number(out, "sequence", message->sequence);
	put_number(out, "receive_count", message->receive_count);
	put_number(out, "sent_ns", message->sent_ns);
	put_number(out, "first_received_ns", message->first_received_ns);
	put_number(out, "sender_uid", message->sender_uid);
	if (message->source) {
		snprintf(id, sizeof(id), "%016" PRIx64, message->source);
		put_plain(out, "source", id);
	}
	put_label(out, "group", message->group);
	put_label(out, "dedup_id", message->dedup_id);
	put_flags(out, "flags", message_flags, message->flags);
	put_attributes(out, message);
	before_body = out->len;
	if (!put_bytes(out, "body", message->body, message->body_len)) {
		out->len = before_body;
		put_base64(out, "body_base64", message->body, message->body_len);
	}
}
