// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>

#include "common/json/read.h"
#include "common/report.h"
#include "common/sqs/text.h"
#include "backoff.h"
#include "bridge.h"
#include "credentials.h"
#include "http.h"
#include "remote.h"

struct call {
	const char *action;
	unsigned int round;
	answer_handler *handler;
	void *context;
};

/*
 * These words may appear anywhere in an error code, since servers add various prefixes and
 * suffixes. A code that is not listed is never blamed on the message. We cannot go by
 * SenderFault, which is also true for throttling and for a missing right.
 */
static const char *const refusals[] = {
	"InvalidParameterValue", "InvalidMessageContents", "InvalidAttribute", "MissingParameter",
	"MissingRequiredParameter", "BatchRequestTooLong", "ReceiptHandleIsInvalid",
	"MessageNotInflight", "HTTP 413", NULL
};
static const char *const bad_credentials[] = {
	"Expired", "Token", "Signature", "UnrecognizedClient", "InvalidAccessKey", "InvalidSecurity",
	"AccessDenied", "HTTP 401", "HTTP 403", NULL
};

static const char *queue_url;

void start_remote(const struct address *address)
{
	queue_url = address->queue_url;
	http_start(address->endpoint, address->region);
}

static bool is_among(const char *code, const char *const *list)
{
	while (*list && !strstr(code, *list))
		list++;
	return *list;
}

static void describe_error(struct answer *answer, const char *code, const struct json *error)
{
	const char *hash = strrchr(code, '#');

	answer->code = hash ? hash + 1 : code;
	answer->verdict = is_among(answer->code, refusals) ? REFUSED : FAILED;
	answer->text = string_in(error, "message") ?: string_in(error, "Message") ?:
		       "it gives no reason in SQS's JSON protocol";
}

static void on_reply(void *context, const struct http_reply *reply)
{
	struct call *call = context;
	struct answer answer = { .verdict = FAILED, .action = call->action, .round = call->round };
	struct json *body = NULL;
	struct json_error error;
	char status[32];

	if (!reply->failure)
		body = read_json(reply->body, reply->len, SIZE_MAX, false, &error);
	if (reply->failure) {
		answer.code = reply->canceled ? NULL : reply->kind;
		answer.text = reply->failure;
	} else if (reply->status == 200 && body) {
		answer.verdict = ACCEPTED;
		answer.output = &body;
	} else {
		snprintf(status, sizeof(status), "HTTP %ld", reply->status);
		describe_error(&answer, string_in(body, "__type") ?: status, body);
	}
	call->handler(call->context, &answer);
	free_json(body);
	free(call);
}

void call_remote(const char *action, struct buffer *input, unsigned int wait_seconds,
		 answer_handler *handler, void *context)
{
	struct call *call = must(malloc(sizeof(*call)));

	*call = (struct call){ action, current_round(), handler, context };
	put_text(input, "QueueUrl", queue_url);
	end_json(input);
	must(buffer_string(input));
	http_post(&(struct http_request){
		.action = action,
		.body = *input,
		.timeout_ns = bridge.timeout_ns + wait_seconds * SQSQ_SEC,
		.is_poll = wait_seconds,
		.done = on_reply,
		.context = call,
	});
}

void call_remote_batch(const char *action, struct buffer *entries, answer_handler *handler,
		       void *context)
{
	end_array(entries);
	call_remote(action, entries, 0, handler, context);
}

struct buffer begin_entries(void)
{
	struct buffer entries = {};

	begin_json(&entries);
	begin_array(&entries, "Entries");
	return entries;
}

_Static_assert(BATCH_MAX <= 10, "an entry's id is one digit");

void begin_entry(struct buffer *entries, unsigned int number)
{
	begin_object(entries, NULL);
	put_plain(entries, "Id", (char[]){ '0' + number, '\0' });
}

static const struct json *find_entry(const struct json *output, const char *list,
				     unsigned int number)
{
	const struct json *entries = find_member(output, list);

	for_each_child(entry, entries)
		if (equal(string_in(entry, "Id") ?: "", (char[]){ '0' + number, '\0' }))
			return entry;
	return NULL;
}

struct answer answer_for_entry(const struct answer *call, unsigned int number)
{
	struct answer answer = *call;
	const struct json *failed;

	if (call->verdict != ACCEPTED)
		return answer;
	failed = find_entry(*call->output, "Failed", number);
	if (failed || !find_entry(*call->output, "Successful", number))
		describe_error(&answer, string_in(failed, "Code") ?: "the reply omits an entry", failed);
	return answer;
}

void back_off_after(const struct answer *answer)
{
	char *text;

	if (!answer->code)
		return;
	if (answer->round == current_round() && is_among(answer->code, bad_credentials))
		expire_credentials();
	text = format_text("%s: %.100s: %.500s", answer->action, answer->code, answer->text);
	note_failure(answer->round, answer->code, text);
	free(text);
}
