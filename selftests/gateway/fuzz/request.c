// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzzes all of the gateway that lies between libmicrohttpd and libsqsq. An input is
 *
 *	a byte that chooses a call to fail, and then headers, "name:value" a line
 *	a form feed, and the body
 *	a form feed, and what a native program has put into the queue
 *
 * It is tried as it is, which tests the checks of its signature, and then as if
 * that had held. Every reply must be JSON to jansson, which the gateway does not use.
 */
#include <jansson.h>
#include <stdlib.h>

#include "../../../tools/gateway/digest.h"
#include "../../../tools/gateway/exchange.h"
#include "../../../tools/gateway/receive.h"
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

static void finish(struct exchange *exchange)
{
	struct response response;

	event_base_loop(loop, EVLOOP_NONBLOCK | EVLOOP_ONCE);
	end_long_polls();
	make_response(exchange, &response);
	if (response.len && !equal(response.content_type, "text/xml")) {
		json_t *json = json_loadb(response.body, response.len, 0, NULL);

		if (!json)
			abort();
		json_decref(json);
	}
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
	if (exchange.action)
		abort();
	finish(&exchange);
}

static void try_as_if_signed(const struct head *head, struct part body)
{
	struct exchange exchange;

	begin(&exchange, head);
	exchange.protocol = PROTOCOL_JSON;
	exchange.request.host = exchange.request.host ?: "host";
	exchange.request.fault.kind = NO_FAULT;
	exchange.action = find_action(&exchange.request.fault, exchange.target ?: "");
	if (exchange.action)
		run_action(&exchange.request, exchange.action, body.bytes, body.len);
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
	struct head head = { .method = "POST", .path = "/" };

	for (char *rest = headers.bytes, *value; (value = strsep(&rest, "\n"));) {
		const char *name = strsep(&value, ":");

		add_header(&head, name, value ?: "");
	}
	module_reset(native.bytes, native.len, len ? *input : 0);
	try_as_it_is(&head, body);
	try_as_if_signed(&head, body);
	module_reset("", 0, 0);
	free(headers.bytes);
	free(body.bytes);
	free(native.bytes);
	return 0;
}
