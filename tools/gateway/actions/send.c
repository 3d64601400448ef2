// SPDX-License-Identifier: GPL-2.0
/* SendMessage and SendMessageBatch. */
#include "batch.h"
#include "common/bytes/base64.h"
#include "common/sqs/attribute.h"
#include "common/sqs/digest.h"
#include "message.h"
#include "settings.h"

struct draft {
	struct sqsq_outgoing message;
	/* The sender's attributes, and then perhaps the trace header. */
	struct sqsq_attribute attributes[ATTRIBUTES_MAX + 1];
	unsigned int own_count;
	const char *trace;	/* if it came as a system attribute */
	size_t size;		/* as SQS counts */
	struct sqsq_send_result result;
};

/* A binary value is decoded where it lies, in the request. */
static void read_attribute(struct fault *fault, struct sqsq_attribute *attribute, const char *name,
			   const struct json *input)
{
	const char *type, *text, *encoded;
	ssize_t len;

	input = of_type(fault, input, JSON_OBJECT, name);
	type = get_string(fault, input, "DataType") ?: "";
	text = get_string(fault, input, "StringValue") ?: "";
	encoded = get_string(fault, input, "BinaryValue") ?: "";
	if ((*text && *encoded) ||
	    length_of(get_member(fault, input, "StringListValues", JSON_ARRAY)) ||
	    length_of(get_member(fault, input, "BinaryListValues", JSON_ARRAY)))
		fail(fault, INVALID_PARAMETER, "The attribute '%.100s' may have only one value.",
		     name);
	*attribute = (struct sqsq_attribute){ name, type, text, strlen(text) };
	if (!is_binary_type(type))
		return;
	len = *encoded ? decode_base64((char *)encoded, encoded) : 0;
	if (len < 0)
		fail(fault, MALFORMED_INPUT, "The BinaryValue of '%.100s' is not base64.", name);
	attribute->value = encoded;
	attribute->value_len = len < 0 ? 0 : len;
}

static void read_attributes(struct fault *fault, struct draft *draft, const struct json *input)
{
	const struct json *map = get_map(fault, input, "MessageAttributes");

	if (length_of(map) > ATTRIBUTES_MAX)
		fail(fault, INVALID_PARAMETER, "A message has at most %d attributes.",
		     ATTRIBUTES_MAX);
	if (fault->kind)
		return;
	for_each_child(value, map) {
		struct sqsq_attribute *attribute = &draft->attributes[draft->own_count++];
		const char *name = value->key, *flaw;

		read_attribute(fault, attribute, name, value);
		flaw = attribute_flaw(attribute);
		if (flaw)
			fail(fault, INVALID_PARAMETER, "The attribute '%.100s': %s", name, flaw);
		draft->size += strlen(name) + strlen(attribute->type) + attribute->value_len;
	}
}

static struct sqsq_attribute trace_attribute(const char *name, const char *value)
{
	return (struct sqsq_attribute){ name, "String", value, strlen(value) };
}

/* A proxy may have added the @header, so a bad one is no reason to refuse the message. */
static void read_trace(struct fault *fault, struct draft *draft, const struct json *input,
		       const char *header)
{
	const struct json *map = get_member(fault, input, "MessageSystemAttributes", JSON_OBJECT);
	struct sqsq_attribute given;

	if (length_of(map)) {
		const struct json *value = get_member(fault, map, TRACE_NAME, JSON_OBJECT);

		if (!value || length_of(map) > 1)
			fail(fault, INVALID_PARAMETER,
			     "The only system attribute is " TRACE_NAME ".");
		read_attribute(fault, &given, TRACE_NAME, value);
		if (equal(given.type, "String") && is_trace_header(given.value, given.value_len))
			header = draft->trace = given.value;
		else
			fail(fault, INVALID_PARAMETER, TRACE_NAME " is a String of 1 to %d bytes.",
			     TRACE_MAX);
	}
	if (header && is_trace_header(header, strlen(header)))
		draft->attributes[draft->message.attribute_count++] =
			trace_attribute(STORED_TRACE_NAME, header);
}

/* The module checks these too, but SQS refuses a whole batch before it sends any of it. */
static void check_fifo(struct fault *fault, const struct queue *queue,
		       const struct sqsq_outgoing *message, bool in_batch)
{
	if (!message->group)
		fail(fault, in_batch ? INVALID_PARAMETER : MISSING_PARAMETER,
		     "A FIFO queue needs a MessageGroupId.");
	if (!message->dedup_id && queue->stat.settings.dedup == SQSQ_DEDUP_ID)
		fail(fault, INVALID_PARAMETER,
		     "A FIFO queue needs a MessageDeduplicationId or ContentBasedDeduplication.");
	if (message->delay_ns)
		fail(fault, INVALID_PARAMETER,
		     "A FIFO message may have no DelaySeconds of its own.");
}

static void read_routing(struct fault *fault, const struct queue *queue,
			 struct sqsq_outgoing *message, const struct json *input, bool in_batch)
{
	int delay = get_integer(fault, input, "DelaySeconds", 0, DELAY_MAX);

	message->group = get_label(fault, input, "MessageGroupId");
	message->dedup_id = get_label(fault, input, "MessageDeduplicationId");
	if (delay != ABSENT) {
		message->flags = SQSQ_DELAY_GIVEN;
		message->delay_ns = delay * SQSQ_SEC;
	}
	if (is_fifo(queue))
		check_fifo(fault, queue, message, in_batch);
	else if (message->dedup_id)
		fail(fault, INVALID_PARAMETER, "MessageDeduplicationId is for FIFO queues.");
}

static void read_draft(struct request *request, struct entry *entry, struct draft *draft,
		       bool in_batch)
{
	struct fault *fault = &entry->fault;
	const char *body = need_string(fault, entry->input, "MessageBody") ?: "";
	struct queue *queue = request->queue;

	draft->size = strlen(body);
	draft->own_count = 0;
	draft->trace = NULL;
	draft->message = (struct sqsq_outgoing){
		.body = body,
		.body_len = draft->size,
		.attributes = draft->attributes,
	};
	if (!is_text(body, draft->size))
		fail(fault, INVALID_CONTENTS,
		     "MessageBody has a character that SQS does not allow.");
	read_attributes(fault, draft, entry->input);
	draft->message.attribute_count = draft->own_count;
	read_trace(fault, draft, entry->input, request->trace_header);
	read_routing(in_batch && is_fifo(queue) ? &request->fault : fault, queue, &draft->message,
		     entry->input, in_batch);
	check_message_size(fault, queue, draft->size);
}

/*
 * The module stops a FIFO batch at its first failure. If that message can never be sent, we
 * send the rest all the same, as SQS does. If the client may retry it, the rest fail too,
 * which keeps the order.
 */
static void submit(struct request *request, struct entry *entries, struct draft *drafts,
		   unsigned int count)
{
	struct sqsq_send_result results[BATCH_MAX];
	struct sqsq_outgoing messages[BATCH_MAX];
	unsigned int indexes[BATCH_MAX], good = 0;
	bool stopped = false;

	for (unsigned int i = 0; i < count; i++) {
		if (entries[i].fault.kind)
			continue;
		messages[good] = drafts[i].message;
		indexes[good++] = i;
	}
	for (unsigned int i = 0; i < good; i++) {
		struct fault *fault = &entries[indexes[i]].fault;

		if (!i || (!stopped && results[i].status == -SQSQ_E_NOT_TRIED))
			sqsq_send_batch(request->queue->native, messages + i, good - i, results + i,
					0);
		drafts[indexes[i]].result = results[i];
		if (!succeeded(fault, results[i].status))
			stopped = fault->kind != INVALID_PARAMETER;
	}
}

static void put_receipt(struct request *request, void *drafts, unsigned int index)
{
	struct draft *draft = (struct draft *)drafts + index;
	struct buffer *out = &request->reply;
	char text[UUID_SIZE];

	put_plain(out, "MessageId", format_message_id(text, &draft->result.id));
	put_plain(out, "MD5OfMessageBody",
		  hash_of(HASH_MD5, text, draft->message.body, draft->message.body_len));
	put_attributes_digest(out, "MD5OfMessageAttributes", draft->attributes, draft->own_count);
	if (draft->trace) {
		struct sqsq_attribute trace = trace_attribute(TRACE_NAME, draft->trace);

		put_attributes_digest(out, "MD5OfMessageSystemAttributes", &trace, 1);
	}
	if (is_fifo(request->queue))
		put_sequence_number(out, draft->result.sequence);
}

void send_message(struct request *request)
{
	struct entry entry;
	struct draft draft;

	single_entry(request, &entry);
	read_draft(request, &entry, &draft, false);
	submit(request, &entry, &draft, 1);
	if (stands_or_falls_with(request, &entry))
		put_receipt(request, &draft, 0);
}

void send_message_batch(struct request *request)
{
	struct entry entries[BATCH_MAX];
	struct draft drafts[BATCH_MAX];
	unsigned int count = read_entries(request, entries);
	size_t total = 0;

	for (unsigned int i = 0; i < count; i++) {
		read_draft(request, &entries[i], &drafts[i], true);
		total += drafts[i].size;
	}
	if (total > MESSAGE_MAX)
		fail(&request->fault, BATCH_TOO_LONG,
		     "The messages of a batch may total %d bytes, not %zu.", MESSAGE_MAX, total);
	if (!are_well_formed(request, entries, count))
		return;
	submit(request, entries, drafts, count);
	put_entries(request, entries, count, put_receipt, drafts);
}
