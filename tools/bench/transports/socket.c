// SPDX-License-Identifier: GPL-2.0
/* A pair of Unix datagram sockets, with sendmmsg and recvmmsg for batches. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench/harness/channel.h"

/* Roughly what the kernel charges for a datagram beyond its bytes. */
#define DATAGRAM_OVERHEAD 1024

struct socket_end {
	int fd;
	struct mmsghdr *headers;
	struct iovec *vectors;
};

struct socket_channel {
	struct channel channel;
	struct socket_end sender, receiver;
};

static struct socket_channel *to_socket(struct channel *channel)
{
	return (struct socket_channel *)channel;
}

static void prepare_end(struct socket_end *end, int fd, const struct channel *channel, char *slot)
{
	end->fd = fd;
	end->headers = allocate(channel->load.batch, sizeof(*end->headers));
	end->vectors = allocate(channel->load.batch, sizeof(*end->vectors));
	for (unsigned int i = 0; i < channel->load.batch; i++, slot += channel->payloads.stride) {
		end->vectors[i] = (struct iovec){ slot, channel->load.size };
		end->headers[i].msg_hdr.msg_iov = &end->vectors[i];
		end->headers[i].msg_hdr.msg_iovlen = 1;
	}
}

static void release_end(struct socket_end *end)
{
	close(end->fd);
	free(end->headers);
	free(end->vectors);
}

static int create_pair(struct channel *channel)
{
	uint64_t wanted = (uint64_t)channel->capacity * (channel->load.size + DATAGRAM_OVERHEAD);
	int type = SOCK_DGRAM | (channel->blocking ? 0 : SOCK_NONBLOCK);
	int room = MIN(wanted, INT_MAX), fds[2] = { -1, -1 };
	int error = socketpair(AF_UNIX, type, 0, fds) ? -errno : 0;
	struct socket_channel *self = to_socket(channel);

	prepare_end(&self->sender, fds[0], channel, outgoing_slot(&channel->payloads, 0));
	prepare_end(&self->receiver, fds[1], channel, incoming_slot(&channel->payloads, 0));
	/* Only root may; for others a send fails if the usual buffer is too small. */
	setsockopt(fds[0], SOL_SOCKET, SO_SNDBUFFORCE, &room, sizeof(room));
	return error;
}

/* For a single message the plain calls are cheaper. */
static int send_messages(struct channel *channel, unsigned int count)
{
	struct socket_end *end = &to_socket(channel)->sender;
	const struct iovec *first = end->vectors;

	payloads_stamp(&channel->payloads, count);
	if (count == 1)
		return send(end->fd, first->iov_base, first->iov_len, 0) < 0 ? -errno : 0;
	for (int done = 0, sent; done < (int)count; done += sent) {
		sent = sendmmsg(end->fd, end->headers + done, count - done, 0);
		if (sent < 0)
			return -errno;
	}
	return 0;
}

static int receive_messages(struct channel *channel, unsigned int max)
{
	struct socket_end *end = &to_socket(channel)->receiver;
	int count;

	if (max == 1) {
		ssize_t len = recv(end->fd, end->vectors->iov_base, channel->load.size, 0);

		end->headers->msg_len = len;
		count = len < 0 ? -1 : 1;
	} else {
		count = recvmmsg(end->fd, end->headers, max, MSG_WAITFORONE, NULL);
	}
	if (count < 0)
		return errno == EAGAIN ? 0 : -errno;
	for (int i = 0; i < count; i++)
		payload_check(&channel->payloads, end->vectors[i].iov_base,
			      end->headers[i].msg_len);
	return count;
}

static void destroy_pair(struct channel *channel)
{
	release_end(&to_socket(channel)->sender);
	release_end(&to_socket(channel)->receiver);
}

const struct transport socket_transport = {
	.size = sizeof(struct socket_channel),
	.create = create_pair,
	.send = send_messages,
	.receive = receive_messages,
	.destroy = destroy_pair,
};
