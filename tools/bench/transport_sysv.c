// SPDX-License-Identifier: GPL-2.0
/* System V message queues, with one message type. */
#include <errno.h>
#include <signal.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "channel.h"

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

/* Nothing ties such a queue to a process, so a child removes it however this one ends. */
static pid_t start_janitor(int id)
{
	sigset_t all, before;
	pid_t pid;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);
	pid = fork();
	if (!pid) {
		prctl(PR_SET_PDEATHSIG, SIGTERM);
		sigemptyset(&all);
		sigaddset(&all, SIGTERM);
		while (sigwaitinfo(&all, NULL) < 0)
			;
		_exit(msgctl(id, IPC_RMID, NULL));
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return pid;
}

static int create_queue(struct channel *channel)
{
	size_t room = (size_t)channel->capacity * channel->load.size;
	struct sysv_channel *self = to_sysv(channel);
	struct msqid_ds state;

	for (unsigned int i = 0; i < channel->load.batch; i++)
		*message_of(outgoing_slot(&channel->payloads, i)) = 1;
	self->flags = channel->blocking ? 0 : IPC_NOWAIT;
	self->id = msgget(IPC_PRIVATE, 0600);
	if (self->id < 0)
		return -errno;
	self->janitor = start_janitor(self->id);
	if (self->janitor < 0 || msgctl(self->id, IPC_STAT, &state))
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
		if (msgsnd(self->id, message_of(outgoing_slot(payloads, i)), payloads->size,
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

	if (self->janitor > 0) {
		kill(self->janitor, SIGKILL);
		waitpid(self->janitor, NULL, 0);
	}
	msgctl(self->id, IPC_RMID, NULL);
}

const struct transport sysv_transport = {
	.size = sizeof(struct sysv_channel),
	.create = create_queue,
	.send = send_messages,
	.receive = receive_messages,
	.destroy = destroy_queue,
};
