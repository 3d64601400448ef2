// SPDX-License-Identifier: GPL-2.0
/*
 * beanstalkd on a Unix socket or on TCP, with no log, or on disk with one that it
 * flushes each second or after each write. A batch is a pipeline of commands, and
 * the deletes go out with the next one.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench/harness/channel.h"
#include "bench/harness/server.h"

/* The server stops reading once too many of its answers are unread. */
#define PIPELINE_MAX 128
#define STREAM_BUFFER (128 * 1024)
#define LINE_SIZE 64

struct beanstalkd_channel {
	struct channel channel;
	FILE *requests, *answers;
	char put[LINE_SIZE];
	unsigned int deletes;	/* that wait in @requests */
	char buffers[2][STREAM_BUFFER];
};

static struct beanstalkd_channel *to_beanstalkd(struct channel *channel)
{
	return (struct beanstalkd_channel *)channel;
}

static FILE *open_stream(int fd, const char *mode, char *buffer)
{
	FILE *stream = fdopen(fd, mode);

	if (!stream || setvbuf(stream, buffer, _IOFBF, STREAM_BUFFER))
		err(1, "beanstalkd");
	return stream;
}

/* @fd is the connection to the server, or a negated errno. */
static int open_streams(struct channel *channel, int fd)
{
	struct beanstalkd_channel *self = to_beanstalkd(channel);

	if (fd < 0)
		return fd;
	snprintf(self->put, sizeof(self->put), "put 0 0 30 %u\r\n", channel->load.size);
	self->requests = open_stream(fd, "w", self->buffers[0]);
	self->answers = open_stream(dup(fd), "r", self->buffers[1]);
	return 0;
}

/* Starts the server first, unless it runs. */
static int connect_to_server(struct channel *channel)
{
	char listen[sizeof("unix:") + sizeof(struct sockaddr_un)], size[16];
	const char *argv[] = {
		"beanstalkd", "-l", listen, "-z", size,
		channel->folder ? "-b" : NULL, channel->folder,
		"-f", channel->contender->durability == SQSQ_DURABILITY_SYNC ? "0" : "1000", NULL,
	};
	struct sockaddr_un address;

	if (channel->folder)
		server_choose_socket_in(&address, channel->folder);
	else
		server_choose_socket(&address);
	snprintf(listen, sizeof(listen), "unix:%s", address.sun_path);
	/* When it reads its log, it counts the line's end too. */
	snprintf(size, sizeof(size), "%u", channel->load.size + 2);
	if (channel->folder)
		return open_streams(channel, server_reach(&channel->server, argv, &address));
	return open_streams(channel, server_open(&channel->server, argv, &address));
}

static int start_tcp_server(struct channel *channel)
{
	char port[16], size[16];
	const char *argv[] = { "beanstalkd", "-l", "127.0.0.1", "-p", port, "-z", size, NULL };
	struct sockaddr_in address = server_choose_port();

	snprintf(port, sizeof(port), "%u", ntohs(address.sin_port));
	snprintf(size, sizeof(size), "%u", channel->load.size);
	channel->server = server_start(argv);
	if (channel->server < 0)
		return channel->server;
	return open_streams(channel, server_connect(channel->server, &address, sizeof(address)));
}

static void attach(struct channel *channel)
{
	if (channel->folder)
		channel_must(channel, connect_to_server(channel));
}

/* Returns what follows @word in the next answer, which is good until the one after. */
static char *expect(struct beanstalkd_channel *self, const char *word)
{
	static char line[LINE_SIZE];

	if (!fgets_unlocked(line, sizeof(line), self->answers))
		errx(1, "beanstalkd has gone");
	if (strncmp(line, word, strlen(word)) != 0)
		errx(1, "beanstalkd answered %.*s, not %s", (int)strcspn(line, "\r"), line, word);
	return line + strlen(word);
}

static void submit(struct channel *channel)
{
	struct beanstalkd_channel *self = to_beanstalkd(channel);

	if (fflush_unlocked(self->requests))
		err(1, "beanstalkd");
	for (; self->deletes; self->deletes--)
		expect(self, "DELETED");
}

static int send_messages(struct channel *channel, unsigned int count)
{
	struct beanstalkd_channel *self = to_beanstalkd(channel);
	struct payloads *payloads = &channel->payloads;

	payloads_stamp(payloads, count);
	for (unsigned int sent = 0, answered = 0; sent < count;) {
		fputs_unlocked(self->put, self->requests);
		fwrite_unlocked(outgoing_slot(payloads, sent++), payloads->size, 1, self->requests);
		fputs_unlocked("\r\n", self->requests);
		if (sent < count && sent % PIPELINE_MAX)
			continue;
		submit(channel);
		for (; answered < sent; answered++)
			expect(self, "INSERTED ");
	}
	return 0;
}

static int receive_messages(struct channel *channel, unsigned int max)
{
	struct beanstalkd_channel *self = to_beanstalkd(channel);
	struct payloads *payloads = &channel->payloads;
	char *body = incoming_slot(payloads, 0);

	for (unsigned int i = 0; i < max; i++)
		fputs_unlocked("reserve-with-timeout 0\r\n", self->requests);
	submit(channel);
	for (; self->deletes < max; self->deletes++) {
		const char *id = expect(self, "RESERVED ");
		size_t id_len = strcspn(id, " "), len = strtoul(id + id_len, NULL, 10);

		if (len > payloads->size || !fread_unlocked(body, len, 1, self->answers) ||
		    getc_unlocked(self->answers) != '\r' || getc_unlocked(self->answers) != '\n')
			payload_damaged();
		payload_check(payloads, body, len);
		fputs_unlocked("delete ", self->requests);
		fwrite_unlocked(id, id_len, 1, self->requests);
		fputs_unlocked("\r\n", self->requests);
	}
	return max;
}

static void stop_server(struct channel *channel)
{
	struct beanstalkd_channel *self = to_beanstalkd(channel);

	if (self->requests) {
		fclose(self->requests);
		fclose(self->answers);
	}
	server_stop(channel->server);
	channel->server = 0;
}

#define BEANSTALKD_TRANSPORT(creator) {			\
	.size = sizeof(struct beanstalkd_channel),	\
	.create = (creator),				\
	.send = send_messages,				\
	.receive = receive_messages,			\
	.flush = submit,				\
	.attach = attach,				\
	.stop = stop_server,				\
	.start = (creator),				\
	.destroy = stop_server,				\
}

const struct transport beanstalkd_transport = BEANSTALKD_TRANSPORT(connect_to_server);
const struct transport beanstalkd_tcp_transport = BEANSTALKD_TRANSPORT(start_tcp_server);
