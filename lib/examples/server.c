// SPDX-License-Identifier: MIT
/*
 * Answers each request in the queue "shout" with its text in capitals, on the
 * queue that its "reply-to" attribute names. One epoll loop watches the queue
 * beside another descriptor, here the signal to stop.
 */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <sqsq.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>

#define BATCH 16
#define TEXT_MAX 4096

static int answer(const struct sqsq_message *request)
{
	const char *reply_to = sqsq_find_attribute(request, "reply-to");
	const unsigned char *text = request->body;
	char capitals[TEXT_MAX];
	struct sqsq_outgoing reply = { .body = capitals, .body_len = request->body_len };
	struct sqsq_stat stat;
	struct sqsq *client;
	int result;

	if (!reply_to)
		return -EDESTADDRREQ;
	if (reply.body_len > TEXT_MAX)
		return -EMSGSIZE;
	for (size_t i = 0; i < reply.body_len; i++)
		capitals[i] = toupper(text[i]);

	result = sqsq_open(&client, reply_to, SQSQ_WRITE, NULL);
	if (!result)
		result = sqsq_get_stat(client, &stat);
	/* The kernel vouches for the sender, so nobody can aim a reply at another's queue. */
	if (!result)
		result = stat.info.uid == request->sender_uid ? sqsq_send(client, &reply, NULL) :
								-EPERM;
	sqsq_close(client);
	return result;
}

/* Does not wait, since epoll does that. Another server may have been quicker. */
static void serve_batch(struct sqsq *queue)
{
	const struct sqsq_receive_options no_wait = { .flags = SQSQ_WAIT_GIVEN };
	struct sqsq_message requests[BATCH];
	struct sqsq_lease_op done[BATCH];
	int count = sqsq_receive(queue, requests, BATCH, &no_wait);

	if (count < 0)
		errx(1, "%s", sqsq_strerror(count));
	for (int i = 0; i < count; i++) {
		int result = answer(&requests[i]);

		/* A retry would not mend a bad request, nor bring back a client that left. */
		if (result < 0)
			warnx("dropped a request: %s", sqsq_strerror(result));
		done[i] = (struct sqsq_lease_op){ .handle = requests[i].handle };
	}
	if (count && sqsq_delete_batch(queue, done, count) != count)
		warnx("a request may be answered twice");
}

static void watch(int epoll, int fd)
{
	struct epoll_event event = { .events = EPOLLIN, .data.fd = fd };

	if (epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &event))
		err(1, "epoll_ctl");
}

int main(void)
{
	/* Anyone may send requests, and only the owner may read them. */
	const struct sqsq_settings settings = { .mode = 0622 };
	int epoll = epoll_create1(0), result;
	struct epoll_event event;
	struct sqsq *queue;
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGINT);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	watch(epoll, signalfd(-1, &stop, 0));

	/* If this server is killed, the requests that it held go to the next at once. */
	result = sqsq_open(&queue, "shout", SQSQ_CREATE | SQSQ_RELEASE_ON_CLOSE | SQSQ_REBIND,
			   &settings);
	if (result < 0)
		errx(1, "%s", sqsq_strerror(result));
	watch(epoll, sqsq_fd(queue));

	for (;;) {
		if (epoll_wait(epoll, &event, 1, -1) < 0) {
			if (errno != EINTR)
				err(1, "epoll_wait");
		} else if (event.data.fd == sqsq_fd(queue)) {
			unsigned int rebinds = sqsq_rebinds(queue);

			serve_batch(queue);
			if (sqsq_rebinds(queue) != rebinds)
				watch(epoll, sqsq_fd(queue));
		} else {
			sqsq_close(queue);
			return 0;
		}
	}
}
