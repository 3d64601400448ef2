/* SPDX-License-Identifier: GPL-2.0 */
/* What the transports share that speak to a server of SQS's protocol. */
#ifndef SQS_CLIENT_H
#define SQS_CLIENT_H

#include <netinet/in.h>

#include "bench/harness/channel.h"
#include "common/sqs/digest.h"

#define SQS_KEY_ID	"BENCH"
#define SQS_BYTES_MAX	(1 << 20)
#define SQS_HEAD_MAX	1024
#define SQS_TEXT_MAX	(SQS_BYTES_MAX + 8192)

struct sqs_channel {
	struct channel channel;
	struct sqsq *queue;		/* if it is one of the module's */
	struct sockaddr_in address;
	int socket;
	char date[sizeof("YYYYMMDD")];	/* that the signing key is for */
	char secret[HEX_SIZE(20)];
	size_t opening_len;		/* of what starts every request's body */
	char head_room[SQS_HEAD_MAX], request[SQS_TEXT_MAX];
	char reply[SQS_TEXT_MAX];
	char letters[SQS_BYTES_MAX];
};

static inline struct sqs_channel *to_sqs(struct channel *channel)
{
	return (struct sqs_channel *)channel;
}

/* Chooses the address and the secret. The caller then starts channel->server with them. */
int sqs_init(struct channel *channel, const char *queue_name);
void sqs_create_queue(struct channel *channel, const char *name);

/* As in struct transport. */
int sqs_send_messages(struct channel *channel, unsigned int count);
int sqs_receive_messages(struct channel *channel, unsigned int max);
void sqs_destroy(struct channel *channel);

#endif /* SQS_CLIENT_H */
