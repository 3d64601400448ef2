// SPDX-License-Identifier: GPL-2.0
/* sqsq-gateway, with a key or as an emulator, and moto's server, which an emulator replaces. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/harness/server.h"
#include "sqs_client.h"

/* @option may be NULL. The key is a new one, since whoever has it has this user's rights. */
static int start_gateway(struct channel *channel, const char *option)
{
	static const struct sqsq_tag mark = { "aws:sqsq:emulator", "true" };
	char listen[sizeof("127.0.0.1:65535")], name[SQSQ_NAME_SIZE];
	const char *argv[] = { "sqsq-gateway", "--listen", listen, option, NULL };
	struct sqs_channel *self = to_sqs(channel);
	int error;

	snprintf(name, sizeof(name), "sqsq-bench-%d-gateway", getpid());
	error = sqs_init(channel, name);
	if (error)
		return error;
	channel_must(channel, sqsq_open(&self->queue, name, SQSQ_CREATE | SQSQ_TEMPORARY,
					&(struct sqsq_settings){ .max_bytes = UINT64_MAX }));
	if (option)
		channel_must(channel, sqsq_change_tags(self->queue, &mark, 1));
	snprintf(listen, sizeof(listen), "127.0.0.1:%u", ntohs(self->address.sin_port));
	if (setenv("AWS_ACCESS_KEY_ID", SQS_KEY_ID, 1) ||
	    setenv("AWS_SECRET_ACCESS_KEY", self->secret, 1))
		err(1, "setenv");
	channel->server = server_start(argv);
	return channel->server < 0 ? channel->server : 0;
}

static int create_gateway(struct channel *channel)
{
	return start_gateway(channel, NULL);
}

static int create_emulator(struct channel *channel)
{
	return start_gateway(channel, "--emulator");
}

static int create_moto(struct channel *channel)
{
	char port[sizeof("65535")];
	const char *argv[] = { "moto_server", "--host", "127.0.0.1", "--port", port, NULL };
	int error = sqs_init(channel, "bench");

	if (error)
		return error;
	snprintf(port, sizeof(port), "%u", ntohs(to_sqs(channel)->address.sin_port));
	channel->server = server_start(argv);
	if (channel->server < 0)
		return channel->server;
	sqs_create_queue(channel, "bench");
	return 0;
}

#define SQS_TRANSPORT(creator) {			\
	.size = sizeof(struct sqs_channel),	\
	.create = (creator),			\
	.send = sqs_send_messages,		\
	.receive = sqs_receive_messages,	\
	.destroy = sqs_destroy,			\
}

const struct transport gateway_transport = SQS_TRANSPORT(create_gateway);
const struct transport emulator_transport = SQS_TRANSPORT(create_emulator);
const struct transport moto_transport = SQS_TRANSPORT(create_moto);
