// SPDX-License-Identifier: MIT
/*
 * Usage: client TEXT [MILLISECONDS]
 * Sends the text to server.c, and prints the reply. It gives up after that time, by default
 * 30 s, and so does the server.
 */
#include <err.h>
#include <sqsq.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int check(int result)
{
	if (result < 0)
		errx(1, "%s", sqsq_strerror(result));
	return result;
}

int main(int argc, char **argv)
{
	const char *timeout_ms = argc > 2 ? argv[2] : "30000";
	/* The server may run as another user. */
	const struct sqsq_settings anyone_may_send = { .mode = 0622 };
	char name[SQSQ_NAME_SIZE];
	struct sqsq_attribute attributes[] = {
		{ .name = "reply-to", .value = name },
		{ .name = "timeout-ms", .value = timeout_ms, .value_len = strlen(timeout_ms) },
	};
	struct sqsq_outgoing request = { .attributes = attributes, .attribute_count = 2 };
	struct sqsq_output output = { .messages = &request, .count = 1 };
	const struct sqsq_exchange_options options = {
		&output, 1, .receive.wait_ns = strtoull(timeout_ms, NULL, 10) * SQSQ_MSEC,
	};
	struct sqsq *replies;
	struct sqsq_message reply;

	if (argc < 2 || argc > 3 || !options.receive.wait_ns)
		errx(2, "give the text to send, and perhaps how many milliseconds to wait");
	request.body = argv[1];
	request.body_len = strlen(argv[1]);

	/* A name made from the pid could bring a late reply to a later client with that pid. */
	attributes[0].value_len = snprintf(name, sizeof(name), "reply-%08x%08x", arc4random(),
					   arc4random());
	/* A temporary queue is destroyed with its messages, however this process ends. */
	check(sqsq_open(&replies, name, SQSQ_CREATE | SQSQ_TEMPORARY, &anyone_may_send));
	check(sqsq_open(&output.queue, "shout", SQSQ_WRITE | SQSQ_REBIND, NULL));

	/* One call sends the request and waits for the reply. */
	if (!check(sqsq_exchange(replies, &options, &reply, 1)))
		errx(1, "the server did not answer");
	puts(reply.body);
	sqsq_close(output.queue);
	sqsq_close(replies);
}
