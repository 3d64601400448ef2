// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzzes all of the gateway that lies between libmicrohttpd and libsqsq. An input is
 *
 *	a byte that chooses a call to fail, and then headers, "name:value" a line
 *	a form feed, and the body
 *	a form feed, and what a native program has put into the queue
 *
 * The headers "path" and "query" give those parts of the URL. An input is tried on an
 * emulator, then as it is, which tests the checks of its signature, and then as if that
 * had held. Every reply must be well-formed XML, or JSON to jansson, which the gateway
 * does not use.
 */
#include <libxml/parser.h>
#include <stdlib.h>

#include "common/sqs/digest.h"
#include "gateway/actions/receive.h"
#include "gateway/http/exchange.h"
#include "judge.h"
#include "module.h"

/* 2026-01-01, which the seeds' signatures bear. */
#define NOW 1767225600

struct part {
	char *bytes;
	size_t len;
};

/* A copy of its own, so that ASan sees a read past its end. */
static struct part take_part(const char **next, const char *end, bool last)
{
	const char *stop = (last ? NULL : memchr(*next, '\f', end - *next)) ?: end;
	struct part part = { calloc(stop - *next + 1, 1), stop - *next };

	memcpy(part.bytes, *next, part.len);
	*next = stop + (stop < end);
	return part;
}

static void resume(struct request *request)
{
}

static void begin(struct exchange *exchange, const struct head *head)
{
	*exchange =
		(struct exchange){ .request = { .socket = -1, .resume = resume }, .head = *head };
	begin_exchange(exchange, NOW);
}

static void check_reply(const struct response *response)
{
	if (equal(response->content_type, "text/xml")) {
		xmlDoc *xml = xmlReadMemory(response->body, response->len, NULL, NULL, 0);

		if (!xml)
			abort();
		xmlFreeDoc(xml);
	} else if (response->len) {
		if (!is_json(response->body, response->len))
			abort();
	}
}

static void finish(struct exchange *exchange)
{
	struct response response;

	event_base_loop(loop, EVLOOP_NONBLOCK | EVLOOP_ONCE);
	end_long_polls();
	make_response(exchange, "id", &response);
	check_reply(&response);
	free_exchange(exchange);
	if (buffered_bytes)
		abort();
}

static void try_as_it_is(const struct head *head, struct part body)
{
	struct exchange exchange;

	begin(&exchange, head);
	add_to_body(&exchange, body.bytes, body.len / 2);
	add_to_body(&exchange, body.bytes + body.len / 2, body.len - body.len / 2);
	end_body(&exchange);
	/* No input has the secret's signature. */
	if (exchange.action && !options.emulator)
		abort();
	finish(&exchange);
}

static void try_as_if_signed(const struct head *head, struct part body)
{
	struct exchange exchange;

	begin(&exchange, head);
	exchange.request.endpoint.host = exchange.request.endpoint.host ?: "host";
	exchange.request.fault.kind = NO_FAULT;
	act_on_body(&exchange, body.bytes, body.len);
	finish(&exchange);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const struct key key = { "KEY", "secret" };

	digests_init();
	loop_init();
	signature_init(&key);
	return 0;
}

int LLVMFuzzerTestOneInput(const char *input, size_t len)
{
	const char *next = input + !!len, *end = input + len;
	struct part headers = take_part(&next, end, false), body = take_part(&next, end, false);
	struct part native = take_part(&next, end, true);
	struct head head = { .method = "POST" };

	for (char *rest = headers.bytes, *value; (value = strsep(&rest, "\n"));) {
		const char *name = strsep(&value, ":");

		add_header(&head, name, value ?: "");
	}
	module_reset(native.bytes, native.len, len ? *input : 0);
	head.path = find_header(&head, "path") ?: "/";
	head.query = find_header(&head, "query") ?: "";
	options.emulator = true;
	try_as_it_is(&head, body);
	options.emulator = false;
	module_reset(native.bytes, native.len, len ? *input : 0);
	try_as_it_is(&head, body);
	try_as_if_signed(&head, body);
	module_reset("", 0, 0);
	free(headers.bytes);
	free(body.bytes);
	free(native.bytes);
	return 0;
}
