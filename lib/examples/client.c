// SPDX-License-Identifier: MIT
/* Sends its argument to server.c, and prints the reply. */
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
	const struct sqsq_receive_options patience = { .wait_ns = 30 * SQSQ_SEC };
	/* The server may run as another user. */
	const struct sqsq_settings anyone_may_send = { .mode = 0622 };
	char name[SQSQ_NAME_SIZE];
	struct sqsq_attribute reply_to = { .name = "reply-to", .value = name };
	struct sqsq_outgoing request = { .attributes = &reply_to, .attribute_count = 1 };
	struct sqsq *requests, *replies;
	struct sqsq_message reply;

	if (argc != 2)
		errx(2, "give one argument: the text to send");
	request.body = argv[1];
	request.body_len = strlen(argv[1]);

	/* Not the pid: a late reply must not reach a later client that has the same one. */
	reply_to.value_len = snprintf(name, sizeof(name), "reply-%08x%08x", arc4random(),
				      arc4random());
	/* A temporary queue goes, with all that is in it, however this process ends. */
	check(sqsq_open(&replies, name, SQSQ_CREATE | SQSQ_TEMPORARY, &anyone_may_send));
	check(sqsq_open(&requests, "shout", SQSQ_WRITE | SQSQ_REBIND, NULL));

	check(sqsq_send(requests, &request, NULL));
	if (!check(sqsq_receive(replies, &reply, 1, &patience)))
		errx(1, "the server did not answer");
	puts(reply.body);
	sqsq_close(requests);
	sqsq_close(replies);
}
