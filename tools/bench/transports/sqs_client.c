// SPDX-License-Identifier: GPL-2.0
/*
 * A client of SQS's JSON protocol, which keeps its connection for as long as the
 * server does. Every request is signed and has the headers that an SDK sends; a
 * batch takes a send, a receive and a delete. SQS carries only text, so a body
 * is its serial number in hex and then letters.
 */
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "bench/harness/server.h"
#include "sqs_client.h"

#define SQS_BATCH_MAX	10
#define SERIAL_DIGITS	(2 * SERIAL_SIZE)

#define CLOSING		"\nConnection: close"
#define SCOPE		"us-east-1/sqs/aws4_request"
#define SIGNED_HEADERS	"content-type;host;x-amz-date;x-amz-target;x-amzn-query-mode"
#define HEADERS(end)							\
	"content-type:application/x-amz-json-1.0" end "host:127.0.0.1" end	\
	"x-amz-date:%s" end "x-amz-target:AmazonSQS.%s" end "x-amzn-query-mode:true" end

static void derive_key(struct sqs_channel *self, const char *time)
{
	const char *const steps[] = { self->date, "us-east-1", "sqs", "aws4_request" };
	char first[sizeof("AWS4") + sizeof(self->secret)];
	uint8_t key[SHA256_LEN];

	memcpy(self->date, time, sizeof(self->date) - 1);
	hmac_set_key(first, snprintf(first, sizeof(first), "AWS4%s", self->secret));
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		hmac_of(key, steps[i], strlen(steps[i]));
		hmac_set_key(key, sizeof(key));
	}
}

/* Returns the length of the @head that it writes. */
static int sign(struct sqs_channel *self, char *head, const char *action, size_t body_len)
{
	char digest[HEX_SIZE(SHA256_LEN)], now[sizeof("YYYYMMDDTHHMMSSZ")];
	time_t seconds = time(NULL);
	uint8_t mac[SHA256_LEN];
	int len;

	strftime(now, sizeof(now), "%Y%m%dT%H%M%SZ", gmtime(&seconds));
	if (memcmp(now, self->date, sizeof(self->date) - 1) != 0)
		derive_key(self, now);
	len = snprintf(head, SQS_HEAD_MAX, "POST\n/\n\n" HEADERS("\n") "\n" SIGNED_HEADERS "\n%s",
		       now, action, hash_of(HASH_SHA256, digest, self->request, body_len));
	hash_of(HASH_SHA256, digest, head, len);
	len = snprintf(head, SQS_HEAD_MAX, "AWS4-HMAC-SHA256\n%s\n%s/" SCOPE "\n%s", now,
		       self->date, digest);
	hmac_of(mac, head, len);
	return snprintf(head, SQS_HEAD_MAX,
			"POST / HTTP/1.1\r\n" HEADERS("\r\n")
			"User-Agent: sqsq-bench/" SQSQ_VERSION "\r\n"
			"amz-sdk-invocation-id: 00000000-0000-4000-8000-000000000000\r\n"
			"amz-sdk-request: attempt=1\r\n"
			"Authorization: AWS4-HMAC-SHA256 Credential=" SQS_KEY_ID "/%s/" SCOPE
			", SignedHeaders=" SIGNED_HEADERS ", Signature=%s\r\n"
			"Content-Length: %zu\r\n\r\n",
			now, action, self->date, to_hex(digest, mac, sizeof(mac)), body_len);
}

/* Returns the body. */
static const char *read_reply(struct sqs_channel *self)
{
	size_t len = 0, whole = 0;
	const char *name = self->channel.contender->name, *body = NULL;

	while (!body || len < whole) {
		ssize_t got = read(self->socket, self->reply + len, SQS_TEXT_MAX - 1 - len);

		if (got <= 0)
			errx(1, "%s has gone", name);
		len += got;
		self->reply[len] = '\0';
		if (!body && (body = strstr(self->reply, "\r\n\r\n"))) {
			const char *length =
				strstr(self->reply, "Content-Length:") ?: "Content-Length:";

			body += strlen("\r\n\r\n");
			whole = body - self->reply + strtoul(strchr(length, ':') + 1, NULL, 10);
		}
	}
	if (!after(self->reply, "HTTP/1.1 200") || strstr(body, "\"SenderFault\":"))
		errx(1, "%s answered %s", name, body);
	if (memmem(self->reply, body - self->reply, CLOSING, strlen(CLOSING))) {
		close(self->socket);
		self->socket = -1;
	}
	return body;
}

/* Sends the request that reaches up to @end, and returns the reply's body. */
static const char *call(struct sqs_channel *self, const char *action, const char *end)
{
	char head[SQS_HEAD_MAX];
	int len = sign(self, head, action, end - self->request);
	const char *start = memcpy((char *)self + offsetof(struct sqs_channel, request) - len,
				   head, len);

	if (self->socket < 0)
		self->socket = server_connect(self->channel.server, &self->address,
					      sizeof(self->address));
	if (send(self->socket, start, end - start, MSG_NOSIGNAL) != end - start)
		err(1, "%s", self->channel.contender->name);
	return read_reply(self);
}

/* @opening is that of the entry's second member. */
static char *begin_entry(char *out, unsigned int index, const char *opening)
{
	out = stpcpy(out, index ? "\"},{\"Id\":\"" : "\"Entries\":[{\"Id\":\"");
	*out++ = '0' + index;
	return stpcpy(stpcpy(out, "\","), opening);
}

int sqs_send_messages(struct channel *channel, unsigned int count)
{
	struct sqs_channel *self = to_sqs(channel);
	struct payloads *payloads = &channel->payloads;
	char *out = self->request + self->opening_len;

	for (unsigned int i = 0; i < count; i++) {
		uint64_t serial = htobe64(payloads->next_serial);

		payloads->balance += payloads->next_serial++;
		out = to_hex(begin_entry(out, i, "\"MessageBody\":\""), &serial, sizeof(serial));
		out = mempcpy(out + SERIAL_DIGITS, self->letters, payloads->size - SERIAL_DIGITS);
	}
	call(self, "SendMessageBatch", stpcpy(out, "\"}]}"));
	return 0;
}

/* Returns the string that follows @opening in the reply, or NULL, and moves on. */
static const char *take_string(const char **next, const char *opening, size_t *len)
{
	const char *string = strstr(*next, opening);

	if (!string)
		return NULL;
	string += strlen(opening);
	string += 1 + (*string == ' ');
	*next = strchrnul(string, '"');
	*len = *next - string;
	return string;
}

static void check_body(struct sqs_channel *self, const char *body, size_t len)
{
	struct payloads *payloads = &self->channel.payloads;

	if (!body || len != payloads->size ||
	    (payloads->check_every_byte &&
	     memcmp(body + SERIAL_DIGITS, self->letters, len - SERIAL_DIGITS) != 0))
		payload_damaged();
	payloads->balance -= strtoull(body, NULL, 16);
}

int sqs_receive_messages(struct channel *channel, unsigned int max)
{
	struct sqs_channel *self = to_sqs(channel);
	char *out = self->request + self->opening_len;
	const char *next = call(self, "ReceiveMessage",
				out + sprintf(out, "\"MaxNumberOfMessages\":%u}", max));
	const char *string;
	unsigned int count;
	size_t len;

	for (count = 0; (string = take_string(&next, "\"ReceiptHandle\":", &len)); count++) {
		out = mempcpy(begin_entry(out, count, "\"ReceiptHandle\":\""), string, len);
		string = take_string(&next, "\"Body\":", &len);
		check_body(self, string, len);
	}
	if (count)
		call(self, "DeleteMessageBatch", stpcpy(out, "\"}]}"));
	return count;
}

int sqs_init(struct channel *channel, const char *queue_name)
{
	struct sqs_channel *self = to_sqs(channel);
	const struct workload *load = &channel->load;
	char random[sizeof(self->secret) / 2];

	self->socket = -1;
	if (load->batch > SQS_BATCH_MAX || (uint64_t)load->batch * load->size > SQS_BYTES_MAX)
		return -EMSGSIZE;
	if (getrandom(random, sizeof(random), 0) < 0)
		err(1, "cannot make a key");
	to_hex(self->secret, random, sizeof(random));
	self->address = server_choose_port();
	self->opening_len = sprintf(
		self->request, "{\"QueueUrl\":\"http://127.0.0.1/000000000000/%s\",", queue_name);
	/* None is a hex digit. */
	for (size_t i = 0; i < load->size; i++)
		self->letters[i] = 'g' + i % 19;
	digests_init();
	return 0;
}

/* The QueueUrl that starts every request is ignored in this one. */
void sqs_create_queue(struct channel *channel, const char *name)
{
	struct sqs_channel *self = to_sqs(channel);
	char *out = self->request + self->opening_len;

	call(self, "CreateQueue", out + sprintf(out, "\"QueueName\":\"%s\"}", name));
}

void sqs_destroy(struct channel *channel)
{
	struct sqs_channel *self = to_sqs(channel);

	if (self->socket >= 0)
		close(self->socket);
	server_stop(channel->server);
	sqsq_close(self->queue);
}
