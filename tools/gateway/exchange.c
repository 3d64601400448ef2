// SPDX-License-Identifier: GPL-2.0
/* One HTTP request and its response. Nothing of a body is parsed until its signature holds. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "address.h"
#include "exchange.h"
#include "text.h"

#define JSON_TYPE "application/x-amz-json-1.0"
#define FORM_TYPE "application/x-www-form-urlencoded"

/* JSON may spend six bytes on each of a message's 1 MiB. */
#define BODY_MAX	(7 << 20)
/* Larger bodies together get half of the memory, so that they cannot shut out the rest. */
#define SMALL_BODY_MAX	8192

static const char query_refusal[] =
	"<?xml version=\"1.0\"?>"
	"<ErrorResponse xmlns=\"http://queue.amazonaws.com/doc/2012-11-05/\"><Error>"
	"<Type>Sender</Type><Code>AWS.SimpleQueueService.UnsupportedOperation</Code><Message>"
	"This client speaks the Query protocol, and sqsq-gateway speaks only JSON. Use a current "
	"AWS SDK, such as boto3 1.35.7 or later, or @aws-sdk/client-sqs 3.450 or later."
	"</Message><Detail/></Error></ErrorResponse>";

static enum protocol protocol_of(const struct exchange *exchange)
{
	const struct head *head = &exchange->head;
	const char *type = find_header(head, "content-type") ?: "";
	const char *rest = after(type, JSON_TYPE);

	if (head->has_query || after(type, FORM_TYPE))
		return PROTOCOL_QUERY;
	if (equal(head->method, "POST") && exchange->target && rest && (!*rest || *rest == ';'))
		return PROTOCOL_JSON;
	return PROTOCOL_UNKNOWN;
}

bool begin_exchange(struct exchange *exchange, time_t now)
{
	struct request *request = &exchange->request;
	const struct head *head = &exchange->head;
	unsigned long long len = strtoull(find_header(head, "content-length") ?: "", NULL, 10);

	exchange->target = find_header(head, "x-amz-target");
	exchange->protocol = protocol_of(exchange);
	request->host = find_header(head, "host");
	request->trace_header = find_header(head, "x-amzn-trace-id");
	if (len > BODY_MAX)
		return fail(&request->fault, REQUEST_TOO_LARGE, "A request has at most %d bytes.",
			    BODY_MAX);
	exchange->announced_len = len;
	if (head->count > HEADERS_MAX)
		fail(&request->fault, REQUEST_TOO_LARGE, "A request has at most %d headers.",
		     HEADERS_MAX);
	else if (exchange->protocol != PROTOCOL_JSON)
		fail(&request->fault, UNSUPPORTED, "That is not the JSON protocol.");
	else if (!request->host || strlen(request->host) > HOST_MAX)
		fail(&request->fault, MALFORMED_INPUT, "A Host of up to %d bytes is needed.",
		     HOST_MAX);
	else
		read_claim(&request->fault, &exchange->claim, head, now);
	return true;
}

/* The rest of a refused body is read and dropped: a client that is cut off sees no reason. */
void add_to_body(struct exchange *exchange, const char *bytes, size_t len)
{
	struct fault *fault = &exchange->request.fault;
	struct buffer *body = &exchange->body;
	size_t expected = MAX(exchange->announced_len, body->len + len);

	if (expected > BODY_MAX)
		fail(fault, REQUEST_TOO_LARGE, "A request has at most %d bytes.", BODY_MAX);
	else if (expected >= body->size && expected > SMALL_BODY_MAX &&
		 buffered_bytes + expected > BUFFERED_MAX / 2)
		out_of_memory(fault);
	if (!fault->kind && buffer_room(body, expected - body->len))
		buffer_add(body, bytes, len);
	else
		out_of_memory(fault);
	if (fault->kind)
		buffer_free(body);
}

void end_body(struct exchange *exchange)
{
	struct request *request = &exchange->request;
	char *body = buffer_string(&exchange->body);
	size_t len = exchange->body.len;

	if (!body || buffered_bytes > BUFFERED_MAX)
		out_of_memory(&request->fault);
	if (!request->fault.kind &&
	    verify_claim(&request->fault, &exchange->claim, &exchange->head, body, len))
		exchange->action = find_action(&request->fault, exchange->target);
	if (exchange->action)
		run_action(request, exchange->action, body, len);
	buffer_free(&exchange->body);
}

static void respond_in_xml(struct response *response, unsigned int status, const char *xml)
{
	*response = (struct response){ status, "text/xml", "", xml, strlen(xml) };
}

static void respond_in_json(struct exchange *exchange, struct response *response)
{
	struct request *request = &exchange->request;
	const struct fault_codes *codes;

	finish_reply(request, exchange->action);
	*response = (struct response){ 200, JSON_TYPE, "", request->reply.bytes,
				       request->reply.failed ? 0 : request->reply.len };
	if (!request->fault.kind)
		return;
	codes = codes_of(request->fault.kind);
	response->status = codes->status;
	snprintf(response->query_error, sizeof(response->query_error), "%s;%s", codes->code,
		 codes->status < 500 ? "Sender" : "Receiver");
}

void make_response(struct exchange *exchange, struct response *response)
{
	if (exchange->protocol == PROTOCOL_JSON ||
	    exchange->request.fault.kind == REQUEST_TOO_LARGE)
		respond_in_json(exchange, response);
	else if (exchange->protocol == PROTOCOL_QUERY)
		respond_in_xml(response, 400, query_refusal);
	else
		respond_in_xml(response, 404, "<UnknownOperationException/>\n");
}

void free_exchange(struct exchange *exchange)
{
	free_request(&exchange->request);
	buffer_free(&exchange->body);
}
