// SPDX-License-Identifier: GPL-2.0
/* Holds a record from a receive or a peek against the model's message. */
#include <string.h>

#include "checker.h"

size_t record_size(const struct message *message)
{
	return sizeof(struct sqsq_record) + SQSQ_FIELD_SIZE(strlen(group_name(message->group))) +
	       SQSQ_FIELD_SIZE(strlen(message->dedup_id)) +
	       SQSQ_FIELD_SIZE(message->attributes.len) + SQSQ_FIELD_SIZE(message->body.len);
}

const struct sqsq_record *next_record(const struct sqsq_record *record)
{
	return (const struct sqsq_record *)((const char *)record + record->size);
}

/* Returns the next field. */
static const char *check_field(const char *field, size_t len, const char *expected,
			       size_t expected_len)
{
	size_t size = SQSQ_FIELD_SIZE(len);

	expect_equal(len, expected_len);
	expect(!len || memcmp(field, expected, len) == 0);
	expect(is_zero(field + len, size - len));
	return field + size;
}

void check_record(struct queue *queue, struct message *message, const struct sqsq_record *record)
{
	const char *field = (const char *)(record + 1), *group = group_name(message->group);
	bool is_last = message->state == SQSQ_LEASED && is_exhausted(queue, message);
	unsigned int flags = message->flags | (is_last ? SQSQ_MSG_LAST_DELIVERY : 0);

	focus_on(queue, message);
	expect_equal(record->sequence, message->sequence);
	expect_equal(record->state, message->state);
	expect_equal(record->receive_count, message->receive_count);
	expect_equal(record->flags & ~open_flags(message), flags & ~open_flags(message));
	expect_equal(record->source, message->source ? message->source->id : 0);
	expect_equal(moment_of(record->sent_ns), message->sent);
	expect_equal(moment_of(record->first_received_ns), message->first_received);
	expect_equal(record->sender_uid, 0);
	expect(is_zero(record->reserved, sizeof(record->reserved)));

	field = check_field(field, record->group_len, group, strlen(group));
	field = check_field(field, record->dedup_id_len, message->dedup_id,
			    strlen(message->dedup_id));
	field = check_field(field, record->attributes_len, message->attributes.start,
			    message->attributes.len);
	field = check_field(field, record->body_len, message->body.start, message->body.len);
	expect_equal(record->size, field - (const char *)record);
	focus_on(queue, NULL);
}
