// SPDX-License-Identifier: GPL-2.0
/* System V message queues, with one message type. */
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/msg.h>

#include "bench/harness/channel.h"
#include "bench/harness/child.h"

#define DEFAULT_MSGMAX 8192

struct sysv_channel {
	struct channel channel;
	int id;
	int flags;
	pid_t janitor;
};

static struct sysv_channel *to_sysv(struct channel *channel)
{
	return (struct sysv_channel *)channel;
}

/* A message starts with its type, which goes in the slot's headroom. */
static long *message_of(char *body)
{
	return (long *)body - 1;
}

static void remove_queue(void *id)
{
	msgctl(*(int *)id, IPC_RMID, NULL);
}

/* Only root may. A namespace of our own leaves the machine's limit as it was. */
static void raise_size_limit(size_t size)
{
	FILE *limit = unshare(CLONE_NEWIPC) ? NULL : fopen("/proc/sys/kernel/msgmax", "we");

	if (!limit)
		return;
	fprintf(limit, "%zu\n", size);
	fclose(limit);
}

static int create_queue(struct channel *channel)
{
	size_t room = (size_t)channel->capacity * channel->load.size;
	struct sysv_channel *self = to_sysv(channel);
	struct msqid_ds state;

	for (unsigned int i = 0; i < channel->load.batch; i++)
		*message_of(outgoing_slot(&channel->payloads, i)) = 1;
	self->flags = channel->blocking ? 0 : IPC_NOWAIT;
	if (channel->load.size > DEFAULT_MSGMAX)
		raise_size_limit(channel->load.size);
	self->id = msgget(IPC_PRIVATE, 0600);
	if (self->id < 0)
		return -errno;
	self->janitor = janitor_start(remove_queue, &self->id);
	if (msgctl(self->id, IPC_STAT, &state))
		return -errno;
	if (state.msg_qbytes >= room)
		return 0;
	state.msg_qbytes = room;
	return msgctl(self->id, IPC_SET, &state) ? -errno : 0;
}

static int send_messages(struct channel *channel, unsigned int count)
{
	struct sysv_channel *self = to_sysv(channel);
	struct payloads *payloads = &channel->payloads;

	payloads_stamp(payloads, count);
	for (unsigned int i = 0; i < count; i++)
		if (msgsnd(self->id, message_of(outgoing_slot(payloads, i)), payloads->lengths[i],
			   self->flags))
			return -errno;
	return 0;
}

static int receive_messages(struct channel *channel, unsigned int max)
{
	struct sysv_channel *self = to_sysv(channel);
	struct payloads *payloads = &channel->payloads;
	char *body = incoming_slot(payloads, 0);

	for (unsigned int i = 0; i < max; i++) {
		ssize_t len = msgrcv(self->id, message_of(body), payloads->size, 0, self->flags);

		if (len < 0)
			return errno == ENOMSG ? (int)i : -errno;
		payload_check(payloads, body, len);
	}
	return max;
}

static void destroy_queue(struct channel *channel)
{
	struct sysv_channel *self = to_sysv(channel);

	child_stop(self->janitor);
	remove_queue(&self->id);
}

const struct transport sysv_transport = {
	.size = sizeof(struct sysv_channel),
	.create = create_queue,
	.send = send_messages,
	.receive = receive_messages,
	.destroy = destroy_queue,
};
