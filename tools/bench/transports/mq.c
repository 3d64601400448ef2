// SPDX-License-Identifier: GPL-2.0
/* POSIX message queues, with one priority and no timeouts. */
#include <errno.h>
#include <fcntl.h>
#include <mqueue.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bench/harness/channel.h"

struct mq_channel {
	struct channel channel;
	mqd_t queue;
};

static struct mq_channel *to_mq(struct channel *channel)
{
	return (struct mq_channel *)channel;
}

static int create_queue(struct channel *channel)
{
	struct mq_attr room = { .mq_maxmsg = channel->capacity, .mq_msgsize = channel->load.size };
	int flags = O_RDWR | O_CREAT | O_EXCL | (channel->blocking ? 0 : O_NONBLOCK);
	char name[32];

	/* Only root may; for others the open fails if the usual limit is too low. */
	setrlimit(RLIMIT_MSGQUEUE, &(struct rlimit){ RLIM_INFINITY, RLIM_INFINITY });
	snprintf(name, sizeof(name), "/sqsq-bench-%d", getpid());
	to_mq(channel)->queue = mq_open(name, flags, 0600, &room);
	return to_mq(channel)->queue < 0 || mq_unlink(name) ? -errno : 0;
}

static int send_messages(struct channel *channel, unsigned int count)
{
	struct payloads *payloads = &channel->payloads;

	payloads_stamp(payloads, count);
	for (unsigned int i = 0; i < count; i++)
		if (mq_send(to_mq(channel)->queue, outgoing_slot(payloads, i), payloads->lengths[i],
			    0))
			return -errno;
	return 0;
}

static int receive_messages(struct channel *channel, unsigned int max)
{
	struct payloads *payloads = &channel->payloads;
	char *body = incoming_slot(payloads, 0);

	for (unsigned int i = 0; i < max; i++) {
		ssize_t len = mq_receive(to_mq(channel)->queue, body, payloads->size, NULL);

		if (len < 0)
			return errno == EAGAIN ? (int)i : -errno;
		payload_check(payloads, body, len);
	}
	return max;
}

static int descriptor(struct channel *channel)
{
	return to_mq(channel)->queue;
}

static void destroy_queue(struct channel *channel)
{
	mq_close(to_mq(channel)->queue);
}

const struct transport mq_transport = {
	.size = sizeof(struct mq_channel),
	.create = create_queue,
	.send = send_messages,
	.receive = receive_messages,
	.fd = descriptor,
	.destroy = destroy_queue,
};
