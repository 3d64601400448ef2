// SPDX-License-Identifier: GPL-2.0
/*
 * A Redis stream with one consumer group, on a Unix socket, with nothing saved, or on
 * disk with its append-only file, flushed each second or before each answer.
 * A batch is a pipeline of commands, and its one XACK goes out with the next.
 * An occasional XTRIM frees what is acknowledged, for far less than XDEL would.
 */
#include <err.h>
#include <hiredis/hiredis.h>
#include <stdio.h>
#include <unistd.h>

#include "bench/harness/channel.h"
#include "bench/harness/server.h"

#define TRIM_EVERY_BYTES (64 * 1024)
#define ACK_WORDS 3
#define LOADING_POLL_US 5000

struct redis_channel {
	struct channel channel;
	redisContext *redis;
	char add[64];		/* an XADD up to its body, which spares formatting each */
	size_t add_len;
	unsigned int acked;	/* by the XACK that waits to go out */
	bool trims;		/* and so does an XTRIM */
	size_t untrimmed_bytes;
};

static struct redis_channel *to_redis(struct channel *channel)
{
	return (struct redis_channel *)channel;
}

static redisReply *next_reply(struct redis_channel *self)
{
	redisReply *reply;

	if (redisGetReply(self->redis, (void **)&reply) != REDIS_OK)
		errx(1, "Redis: %s", self->redis->errstr);
	if (reply->type == REDIS_REPLY_ERROR)
		errx(1, "Redis: %s", reply->str);
	return reply;
}

/* It answers other commands with an error while it reads its files. */
static void wait_until_loaded(struct redis_channel *self)
{
	for (bool loading = true; loading; usleep(LOADING_POLL_US)) {
		redisReply *reply = redisCommand(self->redis, "XLEN s");

		loading = reply && reply->type == REDIS_REPLY_ERROR;
		freeReplyObject(reply);
	}
}

/* Starts the server first, unless it runs. */
static int connect_to_server(struct channel *channel)
{
	bool sync = channel->contender->durability == SQSQ_DURABILITY_SYNC;
	struct redis_channel *self = to_redis(channel);
	struct sockaddr_un address;
	const char *argv[] = {
		"redis-server", "--port", "0", "--unixsocket", address.sun_path, "--save", "",
		"--appendonly", channel->folder ? "yes" : "no", "--dir", channel->folder ?: ".",
		"--appendfsync", sync ? "always" : "everysec",
		"--dbfilename", "sqsq-bench-none.rdb", "--hz", "1",
		"--latency-tracking", "no", "--slowlog-log-slower-than", "-1", NULL,
	};
	int fd;

	if (channel->folder) {
		server_choose_socket_in(&address, channel->folder);
		fd = server_reach(&channel->server, argv, &address);
	} else {
		server_choose_socket(&address);
		fd = server_open(&channel->server, argv, &address);
	}
	if (fd < 0)
		return fd;
	self->redis = redisConnectFd(fd);
	if (!self->redis)
		errx(1, "out of memory");
	/* Or else it would free and regrow its buffer for each large message. */
	self->redis->reader->maxbuf = 0;
	self->add_len = snprintf(self->add, sizeof(self->add),
				 "*5\r\n$4\r\nXADD\r\n$1\r\ns\r\n$1\r\n*\r\n$1\r\nb\r\n$%u\r\n",
				 channel->load.size);
	wait_until_loaded(self);
	return 0;
}

static void attach(struct channel *channel)
{
	if (channel->folder)
		channel_must(channel, connect_to_server(channel));
}

static int start_server(struct channel *channel)
{
	struct redis_channel *self = to_redis(channel);
	int error = connect_to_server(channel);

	if (error)
		return error;
	redisAppendCommand(self->redis, "XGROUP CREATE s g $ MKSTREAM");
	freeReplyObject(next_reply(self));
	return 0;
}

static void finish_acks(struct channel *channel)
{
	struct redis_channel *self = to_redis(channel);

	if (self->acked) {
		redisReply *reply = next_reply(self);

		if (reply->integer != self->acked)
			errx(1, "Redis acknowledged %lld of %u", reply->integer, self->acked);
		freeReplyObject(reply);
	}
	if (self->trims)
		freeReplyObject(next_reply(self));
	self->acked = 0;
	self->trims = false;
}

static int send_messages(struct channel *channel, unsigned int count)
{
	struct redis_channel *self = to_redis(channel);
	struct payloads *payloads = &channel->payloads;

	payloads_stamp(payloads, count);
	for (unsigned int i = 0; i < count; i++) {
		redisAppendFormattedCommand(self->redis, self->add, self->add_len);
		redisAppendFormattedCommand(self->redis, outgoing_slot(payloads, i),
					    payloads->size);
		redisAppendFormattedCommand(self->redis, "\r\n", 2);
	}
	finish_acks(channel);
	for (unsigned int i = 0; i < count; i++)
		freeReplyObject(next_reply(self));
	return 0;
}

/* Each entry is [id, [field, body]]. */
static void check_and_ack(struct redis_channel *self, const redisReply *entries)
{
	static const char *ack[ACK_WORDS + SQSQ_BATCH_MAX] = { "XACK", "s", "g" };

	for (size_t i = 0; i < entries->elements; i++) {
		const redisReply *body = entries->element[i]->element[1]->element[1];

		payload_check(&self->channel.payloads, body->str, body->len);
		ack[ACK_WORDS + i] = entries->element[i]->element[0]->str;
		self->untrimmed_bytes += body->len;
	}
	self->acked = entries->elements;
	redisAppendCommandArgv(self->redis, ACK_WORDS + self->acked, ack, NULL);
	if (self->untrimmed_bytes < TRIM_EVERY_BYTES)
		return;
	redisAppendCommand(self->redis, "XTRIM s MINID ~ %s", ack[ACK_WORDS + self->acked - 1]);
	self->trims = true;
	self->untrimmed_bytes = 0;
}

static int receive_messages(struct channel *channel, unsigned int max)
{
	struct redis_channel *self = to_redis(channel);
	char count[16];
	const char *read[] = {
		"XREADGROUP", "GROUP", "g", "c", "COUNT", count, "STREAMS", "s", ">",
	};
	redisReply *streams;

	snprintf(count, sizeof(count), "%u", max);
	redisAppendCommandArgv(self->redis, ARRAY_SIZE(read), read, NULL);
	finish_acks(channel);
	streams = next_reply(self);
	if (streams->type == REDIS_REPLY_ARRAY)
		check_and_ack(self, streams->element[0]->element[1]);
	freeReplyObject(streams);
	return self->acked;
}

static void stop_server(struct channel *channel)
{
	redisFree(to_redis(channel)->redis);
	server_stop(channel->server);
	channel->server = 0;
}

const struct transport redis_transport = {
	.size = sizeof(struct redis_channel),
	.create = start_server,
	.send = send_messages,
	.receive = receive_messages,
	.flush = finish_acks,
	.attach = attach,
	.stop = stop_server,
	.start = connect_to_server,
	.destroy = stop_server,
};
