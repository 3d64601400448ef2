// SPDX-License-Identifier: GPL-2.0
/* One HTTP request and its response. A body is parsed only after its signature is verified. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/sqs/text.h"
#include "browser.h"
#include "exchange.h"
#include "query.h"
#include "xml.h"

#define JSON_TYPE	"application/x-amz-json-1.0"
#define FORM_TYPE	"application/x-www-form-urlencoded"
#define XML_TYPE	"text/xml"
#define TARGET_PREFIX	"AmazonSQS."

/* JSON may spend six bytes on each of a message's 1 MiB. */
#define BODY_MAX	(7 << 20)
/* Bodies over this size may fill only half of the memory, so that small ones still get in. */
#define SMALL_BODY_MAX	8192

/* Any client could send these headers. That is harmless, since they only turn URLs to https. */
static bool came_over_tls(const struct head *head)
{
	const char *forwarded = find_header(head, "forwarded") ?: "";

	return options.https ||
	       strncasecmp(find_header(head, "x-forwarded-proto") ?: "", "https", 5) == 0 ||
	       (*forwarded && (strcasestr(forwarded, "proto=https") ||
			       strcasestr(forwarded, "proto=\"https\"")));
}

static void find_endpoint(struct exchange *exchange)
{
	struct endpoint *endpoint = &exchange->request.endpoint;
	const struct claim *claim = &exchange->claim;

	endpoint->host = find_header(&exchange->head, "host");
	endpoint->https = came_over_tls(&exchange->head);
	endpoint->signed_region = claim->region;
	memcpy(endpoint->account, options.account, sizeof(endpoint->account));
	/* As in LocalStack, a key id that looks like an account id selects that account. */
	if (options.emulator)
		take_account(&exchange->request.fault, endpoint, claim->key_id, claim->key_id_len);
}

/* A client that has one endpoint for all services sends the requests of the others here too. */
static bool check_service(struct fault *fault, const struct exchange *exchange)
{
	const char *service = exchange->claim.service, *target = exchange->target;

	if (target ? after(target, TARGET_PREFIX) != NULL : !*service || equal(service, "sqs"))
		return true;
	if (!target && equal(service, "sts"))
		return options.emulator ||
		       fail(fault, NO_SUCH_ACTION,
			    "That request is for sts, and sqsq-gateway serves only SQS. "
			    "With --emulator it answers GetCallerIdentity.");
	return fail(fault, NO_SUCH_ACTION,
		    "That request is for %.100s, and sqsq-gateway serves only SQS.",
		    target ?: service);
}

static bool has_type(const struct head *head, const char *type)
{
	const char *rest = after(find_header(head, "content-type") ?: "", type);

	return rest && (!*rest || *rest == ';');
}

/*
 * X-Amz-Target alone tells the two protocols apart. It is always signed, and Content-Type
 * need not be, so a signed JSON body cannot be passed off as a form.
 */
static bool check_protocol(struct fault *fault, const struct exchange *exchange)
{
	const struct head *head = &exchange->head;
	bool post = equal(head->method, "POST"), known;

	if (exchange->target)
		known = post && has_type(head, JSON_TYPE);
	else if (*head->query)
		known = post || equal(head->method, "GET");
	else
		known = post && has_type(head, FORM_TYPE);
	return known || fail(fault, NO_OPERATION, "That is neither of SQS's protocols.");
}

static bool check_head(struct fault *fault, const struct exchange *exchange, time_t now)
{
	const char *host = exchange->request.endpoint.host;

	if (exchange->head.count > HEADERS_MAX)
		return fail(fault, REQUEST_TOO_LARGE, "A request has at most %d headers.",
			    HEADERS_MAX);
	if (!host || strlen(host) > HOST_MAX)
		return fail(fault, MALFORMED_INPUT, "A Host of up to %d bytes is needed.",
			    HOST_MAX);
	if (options.emulator && !check_not_from_browser(fault, &exchange->head, host))
		return false;
	return check_service(fault, exchange) && check_protocol(fault, exchange) &&
	       (options.emulator || check_claim(fault, &exchange->claim, exchange->target, now));
}

bool begin_exchange(struct exchange *exchange, time_t now)
{
	struct request *request = &exchange->request;
	const struct head *head = &exchange->head;
	unsigned long long len = strtoull(find_header(head, "content-length") ?: "", NULL, 10);

	exchange->target = find_header(head, "x-amz-target");
	read_claim(&exchange->claim, head);
	find_endpoint(exchange);
	request->path = head->path;
	request->trace_header = find_header(head, "x-amzn-trace-id");
	if (len > BODY_MAX)
		return fail(&request->fault, REQUEST_TOO_LARGE, "A request has at most %d bytes.",
			    BODY_MAX);
	exchange->announced_len = len;
	check_head(&request->fault, exchange, now);
	return true;
}

/* The rest of a refused body is read and dropped. If we hung up, the client would see no reason. */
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

static const struct action *find_query_action(struct request *request, const struct json *input)
{
	struct fault *fault = &request->fault;
	const char *name = get_string(fault, input, "Action");
	const struct action *action = name ? find_action(fault, name, true) : NULL;

	if (!name)
		fail(fault, NO_OPERATION, "There is no Action.");
	if (action && (action->flags & OF_ACCOUNT) && is_queue_path(request->path))
		fail(fault, NO_SUCH_ACTION, "%s is not valid at the URL of a queue.", name);
	return action;
}

void act_on_body(struct exchange *exchange, char *body, size_t len)
{
	struct request *request = &exchange->request;
	struct fault *fault = &request->fault;
	struct json *input;

	if (exchange->target) {
		exchange->action =
			find_action(fault, after(exchange->target, TARGET_PREFIX) ?: "", false);
		input = parse_object(fault, body, len);
	} else {
		input = parse_query(fault, exchange->head.query, body, len);
		exchange->action = find_query_action(request, input);
	}
	if (exchange->action && !fault->kind)
		run_action(request, exchange->action, input);
	free_json(input);
}

void end_body(struct exchange *exchange)
{
	struct fault *fault = &exchange->request.fault;
	char *body = buffer_string(&exchange->body);
	size_t len = exchange->body.len;

	if (!body || buffered_bytes > BUFFERED_MAX)
		out_of_memory(fault);
	if (!fault->kind &&
	    (options.emulator || verify_claim(fault, &exchange->claim, &exchange->head, body, len)))
		act_on_body(exchange, body, len);
	buffer_free(&exchange->body);
}

static void write_reply(struct exchange *exchange, const char *request_id)
{
	finish_reply(&exchange->request, exchange->action);
	if (!exchange->target)
		reply_in_xml(&exchange->request, exchange->action, request_id);
}

void make_response(struct exchange *exchange, const char *request_id, struct response *response)
{
	static const char unknown[] = "<UnknownOperationException/>\n";
	const struct buffer *reply = &exchange->request.reply;
	const struct fault *fault = &exchange->request.fault;

	if (fault->kind == NO_OPERATION) {
		*response = (struct response){ 404, XML_TYPE, "", unknown, strlen(unknown) };
		return;
	}
	write_reply(exchange, request_id);
	/* Memory ran out, so the request has failed by now. The reply that says so is short. */
	if (reply->failed)
		write_reply(exchange, request_id);
	*response = (struct response){ fault->kind ? codes_of(fault->kind)->status : 200,
				       exchange->target ? JSON_TYPE : XML_TYPE, "", reply->bytes,
				       reply->failed ? 0 : reply->len };
	if (fault->kind && exchange->target)
		snprintf(response->query_error, sizeof(response->query_error), "%s;%s",
			 codes_of(fault->kind)->code, culprit_of(fault->kind));
}

void free_exchange(struct exchange *exchange)
{
	free_request(&exchange->request);
	buffer_free(&exchange->body);
}
