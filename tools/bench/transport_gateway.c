// SPDX-License-Identifier: GPL-2.0
/*
 * sqsq-gateway over one keep-alive TCP connection. Every request is signed and
 * has the headers that an SDK sends; a batch takes a send, a receive and a
 * delete. SQS carries only text, so a body is its serial number in hex and then
 * letters.
 */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "../gateway/digest.h"
#include "channel.h"
#include "server.h"

#define SQS_BATCH_MAX	10
#define SQS_BYTES_MAX	(1 << 20)
#define HEAD_MAX	1024
#define TEXT_MAX	(SQS_BYTES_MAX + 8192)
#define SERIAL_DIGITS	(2 * SERIAL_SIZE)

#define SCOPE		"us-east-1/sqs/aws4_request"
#define SIGNED_HEADERS	"content-type;host;x-amz-date;x-amz-target;x-amzn-query-mode"
#define HEADERS(end)							\
	"content-type:application/x-amz-json-1.0" end "host:127.0.0.1" end	\
	"x-amz-date:%s" end "x-amz-target:AmazonSQS.%s" end "x-amzn-query-mode:true" end

struct gateway_channel {
	struct channel channel;
	struct sqsq *queue;
	int socket;
	char date[sizeof("YYYYMMDD")];	/* that the signing key is for */
	char secret[HEX_SIZE(20)];
	size_t opening_len;		/* of what starts every request's body */
	char head_room[HEAD_MAX], request[TEXT_MAX];
	char reply[TEXT_MAX];
	char letters[SQS_BYTES_MAX];
};

static struct gateway_channel *to_gateway(struct channel *channel)
{
	return (struct gateway_channel *)channel;
}

static void derive_key(struct gateway_channel *self, const char *time)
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
static int sign(struct gateway_channel *self, char *head, const char *action, size_t body_len)
{
	char digest[HEX_SIZE(SHA256_LEN)], now[sizeof("YYYYMMDDTHHMMSSZ")];
	time_t seconds = time(NULL);
	uint8_t mac[SHA256_LEN];
	int len;

	strftime(now, sizeof(now), "%Y%m%dT%H%M%SZ", gmtime(&seconds));
	if (memcmp(now, self->date, sizeof(self->date) - 1) != 0)
		derive_key(self, now);
	len = snprintf(head, HEAD_MAX, "POST\n/\n\n" HEADERS("\n") "\n" SIGNED_HEADERS "\n%s", now,
		       action, hash_of(HASH_SHA256, digest, self->request, body_len));
	hash_of(HASH_SHA256, digest, head, len);
	len = snprintf(head, HEAD_MAX, "AWS4-HMAC-SHA256\n%s\n%s/" SCOPE "\n%s", now, self->date,
		       digest);
	hmac_of(mac, head, len);
	return snprintf(head, HEAD_MAX,
			"POST / HTTP/1.1\r\n" HEADERS("\r\n")
			"User-Agent: sqsq-bench/" SQSQ_VERSION "\r\n"
			"amz-sdk-invocation-id: 00000000-0000-4000-8000-000000000000\r\n"
			"amz-sdk-request: attempt=1\r\n"
			"Authorization: AWS4-HMAC-SHA256 Credential=BENCH/%s/" SCOPE
			", SignedHeaders=" SIGNED_HEADERS ", Signature=%s\r\n"
			"Content-Length: %zu\r\n\r\n",
			now, action, self->date, to_hex(digest, mac, sizeof(mac)), body_len);
}

/* Returns the body. */
static const char *read_reply(struct gateway_channel *self)
{
	size_t len = 0, whole = 0;
	const char *body = NULL;

	while (!body || len < whole) {
		ssize_t got = read(self->socket, self->reply + len, TEXT_MAX - 1 - len);

		if (got <= 0)
			errx(1, "sqsq-gateway has gone");
		len += got;
		self->reply[len] = '\0';
		if (!body && (body = strstr(self->reply, "\r\n\r\n"))) {
			const char *length =
				strstr(self->reply, "Content-Length:") ?: "Content-Length:";

			body += strlen("\r\n\r\n");
			whole = body - self->reply + strtoul(strchr(length, ':') + 1, NULL, 10);
		}
	}
	if (!after(self->reply, "HTTP/1.1 200") || strstr(body, "\"Failed\":"))
		errx(1, "sqsq-gateway answered %s", body);
	return body;
}

/* Sends the request that reaches up to @end, and returns the reply's body. */
static const char *call(struct gateway_channel *self, const char *action, const char *end)
{
	char head[HEAD_MAX];
	int len = sign(self, head, action, end - self->request);
	const char *start = memcpy((char *)self + offsetof(struct gateway_channel, request) - len,
				   head, len);

	if (send(self->socket, start, end - start, MSG_NOSIGNAL) != end - start)
		err(1, "sqsq-gateway");
	return read_reply(self);
}

/* @opening is that of the entry's second member. */
static char *begin_entry(char *out, unsigned int index, const char *opening)
{
	out = stpcpy(out, index ? "\"},{\"Id\":\"" : "\"Entries\":[{\"Id\":\"");
	*out++ = '0' + index;
	return stpcpy(stpcpy(out, "\","), opening);
}

static int send_messages(struct channel *channel, unsigned int count)
{
	struct gateway_channel *self = to_gateway(channel);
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
	*next = strchrnul(string, '"');
	*len = *next - string;
	return string;
}

static void check_body(struct gateway_channel *self, const char *body, size_t len)
{
	struct payloads *payloads = &self->channel.payloads;

	if (!body || len != payloads->size ||
	    (payloads->check_every_byte &&
	     memcmp(body + SERIAL_DIGITS, self->letters, len - SERIAL_DIGITS) != 0))
		payload_damaged();
	payloads->balance -= strtoull(body, NULL, 16);
}

static int receive_messages(struct channel *channel, unsigned int max)
{
	struct gateway_channel *self = to_gateway(channel);
	char *out = self->request + self->opening_len;
	const char *next = call(self, "ReceiveMessage",
				out + sprintf(out, "\"MaxNumberOfMessages\":%u}", max));
	const char *string;
	unsigned int count;
	size_t len;

	for (count = 0; (string = take_string(&next, "\"ReceiptHandle\":\"", &len)); count++) {
		out = mempcpy(begin_entry(out, count, "\"ReceiptHandle\":\""), string, len);
		string = take_string(&next, "\"Body\":\"", &len);
		check_body(self, string, len);
	}
	if (count)
		call(self, "DeleteMessageBatch", stpcpy(out, "\"}]}"));
	return count;
}

static struct sockaddr_in choose_address(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, {} };
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t len = sizeof(address);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, len) ||
	    getsockname(fd, (struct sockaddr *)&address, &len))
		err(1, "cannot find a free port");
	close(fd);
	return address;
}

/* With a key of its own, since the gateway gives whoever has that this user's rights. */
static int start_server(struct gateway_channel *self)
{
	struct sockaddr_in address = choose_address();
	char listen[sizeof("127.0.0.1:65535")], random[sizeof(self->secret) / 2];
	const char *argv[] = { "sqsq-gateway", "--listen", listen, NULL };

	snprintf(listen, sizeof(listen), "127.0.0.1:%u", ntohs(address.sin_port));
	if (getrandom(random, sizeof(random), 0) < 0 || setenv("AWS_ACCESS_KEY_ID", "BENCH", 1) ||
	    setenv("AWS_SECRET_ACCESS_KEY", to_hex(self->secret, random, sizeof(random)), 1))
		err(1, "cannot make a key");
	self->channel.server = server_start(argv);
	if (self->channel.server < 0)
		return self->channel.server;
	self->socket = server_connect(self->channel.server, &address, sizeof(address));
	return setsockopt(self->socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) ?
		       -errno :
		       0;
}

static int create_gateway(struct channel *channel)
{
	struct gateway_channel *self = to_gateway(channel);
	const struct workload *load = &channel->load;
	char name[SQSQ_NAME_SIZE];

	self->socket = -1;
	if (load->batch > SQS_BATCH_MAX || (uint64_t)load->batch * load->size > SQS_BYTES_MAX)
		return -EMSGSIZE;
	snprintf(name, sizeof(name), "sqsq-bench-%d-gateway", getpid());
	channel_must(channel, sqsq_open(&self->queue, name, SQSQ_CREATE | SQSQ_TEMPORARY,
					&(struct sqsq_settings){ .max_bytes = UINT64_MAX }));
	self->opening_len = sprintf(self->request,
				    "{\"QueueUrl\":\"http://127.0.0.1/000000000000/%s\",", name);
	/* None is a hex digit. */
	for (size_t i = 0; i < load->size; i++)
		self->letters[i] = 'g' + i % 19;
	digests_init();
	return start_server(self);
}

static void destroy_gateway(struct channel *channel)
{
	struct gateway_channel *self = to_gateway(channel);

	if (self->socket >= 0)
		close(self->socket);
	server_stop(self->channel.server);
	sqsq_close(self->queue);
}

const struct transport gateway_transport = {
	.size = sizeof(struct gateway_channel),
	.create = create_gateway,
	.send = send_messages,
	.receive = receive_messages,
	.destroy = destroy_gateway,
};
