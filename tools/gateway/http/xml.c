// SPDX-License-Identifier: GPL-2.0
/* Actions write JSON. For the Query protocol it is read back, and written by libxml2. */
#include <libxml/entities.h>
#include <libxml/xmlwriter.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/sqs/text.h"
#include "xml.h"

#define SQS_NAMESPACE "http://queue.amazonaws.com/doc/2012-11-05/"
#define STS_NAMESPACE "https://sts.amazonaws.com/doc/2011-06-15/"

/* A list or a map has no element of its own: there is one for each value in it. */
static const struct collection {
	const char *member;	/* its name in JSON */
	const char *element;
	const char *key;	/* the element that holds a value's key; NULL for a list */
	bool of_action;		/* the name of the element starts with the action's */
} collections[] = {
	{ "Attributes", "Attribute", "Name", false },
	{ "MessageAttributes", "MessageAttribute", "Name", false },
	{ "Tags", "Tag", "Key", false },
	{ "Messages", "Message", NULL, false },
	{ "QueueUrls", "QueueUrl", NULL, false },
	{ "queueUrls", "QueueUrl", NULL, false },
	{ "Failed", "BatchResultErrorEntry", NULL, false },
	{ "Successful", "ResultEntry", NULL, true },
	{ "Results", "ResultEntry", NULL, true },
};

struct document {
	xmlTextWriter *writer;
	struct buffer *out;
	const char *action;
};

static int add_bytes(void *out, const char *bytes, int len)
{
	buffer_add(out, bytes, len);
	return len;
}

static void check(const struct document *document, int result)
{
	document->out->failed |= result < 0;
}

static void begin_element(const struct document *document, const char *prefix, const char *name)
{
	char whole[128];

	snprintf(whole, sizeof(whole), "%s%s", prefix, name);
	check(document, xmlTextWriterStartElement(document->writer, BAD_CAST whole));
}

static void end_element(const struct document *document)
{
	check(document, xmlTextWriterEndElement(document->writer));
}

/* Short of memory, xmlTextWriterWriteString() would leave the text out and report success. */
static void write_text(const struct document *document, const char *text)
{
	xmlChar *escaped = xmlEncodeSpecialChars(NULL, BAD_CAST text);

	check(document, escaped ? xmlTextWriterWriteRaw(document->writer, escaped) : -1);
	xmlFree(escaped);
}

static void write_element(const struct document *document, const char *name, const char *text)
{
	begin_element(document, "", name);
	write_text(document, text);
	end_element(document);
}

static void write_member(const struct document *document, const struct json *member);

static void write_content(const struct document *document, const struct json *value)
{
	if (value->text)
		write_text(document, value->text);
	for_each_child(member, value)
		write_member(document, member);
}

static void write_value(const struct document *document, const char *prefix, const char *name,
			const struct json *value)
{
	begin_element(document, prefix, name);
	write_content(document, value);
	end_element(document);
}

static void write_collection(const struct document *document, const struct collection *kind,
			     const struct json *all)
{
	for_each_child(value, all) {
		begin_element(document, kind->of_action ? document->action : "", kind->element);
		if (kind->key) {
			write_element(document, kind->key, value->key);
			write_value(document, "", "Value", value);
		} else {
			write_content(document, value);
		}
		end_element(document);
	}
}

static void write_member(const struct document *document, const struct json *member)
{
	for (size_t i = 0; member->first && i < ARRAY_SIZE(collections); i++) {
		if (equal(member->key, collections[i].member)) {
			write_collection(document, &collections[i], member);
			return;
		}
	}
	write_value(document, "", member->key, member);
}

static void begin_document(const struct document *document, const char *name, const char *space)
{
	xmlTextWriter *writer = document->writer;

	check(document, xmlTextWriterStartDocument(writer, NULL, NULL, NULL));
	begin_element(document, name, "Response");
	check(document, xmlTextWriterWriteAttribute(writer, BAD_CAST "xmlns", BAD_CAST space));
}

static void write_error(const struct document *document, enum fault_kind kind,
			const struct json *reply)
{
	begin_document(document, "Error", SQS_NAMESPACE);
	begin_element(document, "", "Error");
	write_element(document, "Type", culprit_of(kind));
	write_element(document, "Code", codes_of(kind)->code);
	write_value(document, "", "Message", find_member(reply, "message"));
	write_element(document, "Detail", "");
	end_element(document);
}

static void write_result(const struct document *document, const struct action *action,
			 const struct json *reply)
{
	begin_document(document, action->name,
		       action->flags & OF_STS ? STS_NAMESPACE : SQS_NAMESPACE);
	if (reply)
		write_value(document, action->name, "Result", reply);
	begin_element(document, "", "ResponseMetadata");
}

/* @reply is NULL for an action that has no output. */
static void write_document(struct request *request, const struct action *action,
			   const struct json *reply, const char *request_id)
{
	xmlOutputBuffer *sink = xmlOutputBufferCreateIO(add_bytes, NULL, &request->reply, NULL);
	struct document document = { sink ? xmlNewTextWriter(sink) : NULL, &request->reply,
				     action ? action->name : "" };

	if (!document.writer) {
		xmlOutputBufferClose(sink);
		request->reply.failed = true;
		return;
	}
	if (action && !request->fault.kind)
		write_result(&document, action, reply);
	else
		write_error(&document, request->fault.kind, reply);
	write_element(&document, "RequestId", request_id);
	check(&document, xmlTextWriterEndDocument(document.writer));
	xmlFreeTextWriter(document.writer);
}

void reply_in_xml(struct request *request, const struct action *action, const char *request_id)
{
	struct buffer *out = &request->reply;
	char *json = buffer_string(out);
	struct json *reply = json && out->len ?
			     parse_object(&request->fault, json, out->len) : NULL;

	if (json && (reply || !out->len)) {
		out->len = 0;
		write_document(request, action, reply, request_id);
	} else {
		out->failed = true;
	}
	if (out->failed)
		out_of_memory(&request->fault);
	free_json(reply);
}
