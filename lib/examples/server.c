// SPDX-License-Identifier: MIT
/*
 * Answers each request in the queue "shout" with its text in capitals, on the queue that its
 * "reply-to" attribute names. A request with a "timeout-ms" attribute is dropped once it is
 * older than that. One exchange sends a batch of replies, deletes their requests and receives
 * the next ones, so no request is answered twice, even if the server is killed.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE	/* for tdestroy() */
#endif
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <search.h>
#include <signal.h>
#include <sqsq.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define BATCH SQSQ_TARGETS_MAX
#define TEXT_MAX 4096
#define CLIENTS_MAX 512
#define IDLE_MS 1000

/* An open costs more than a reply, so the reply queues stay open, in a tree ordered by name. */
struct client {
	char name[SQSQ_NAME_SIZE];	/* first, so that a bare name can be the key */
	struct sqsq *queue;
	uid_t owner;
};

static void *clients;
static unsigned int client_count;
static volatile sig_atomic_t stopping;

static int compare_names(const void *one, const void *other)
{
	return strcmp(one, other);
}

static void close_client(void *client)
{
	sqsq_close(((struct client *)client)->queue);
	free(client);
}

static void close_clients(void)
{
	tdestroy(clients, close_client);
	clients = NULL;
	client_count = 0;
}

static int find_client(struct client **client, const char *name)
{
	struct client **known = tfind(name, &clients, compare_names);
	struct sqsq_stat stat;
	int error;

	if (known) {
		*client = *known;
		return 0;
	}
	/* sqsq_open() would take such a name for a path, which no client should choose. */
	if (*name == '/' || strlen(name) >= SQSQ_NAME_SIZE)
		return -SQSQ_E_NAME;
	*client = calloc(1, sizeof(**client));
	if (!*client)
		return -ENOMEM;
	memcpy((*client)->name, name, strlen(name) + 1);
	error = sqsq_open(&(*client)->queue, name, SQSQ_WRITE, NULL);
	if (!error)
		error = sqsq_get_stat((*client)->queue, &stat);
	if (error || !tsearch(*client, &clients, compare_names)) {
		close_client(*client);
		return error ? error : -ENOMEM;
	}
	(*client)->owner = stat.info.uid;
	client_count++;
	return 0;
}

static int is_too_late(const struct sqsq_message *request)
{
	const char *timeout_ms = sqsq_find_attribute(request, "timeout-ms");
	struct timespec now;
	int64_t age_ns;

	clock_gettime(CLOCK_REALTIME, &now);
	age_ns = (int64_t)(now.tv_sec * SQSQ_SEC + now.tv_nsec - request->sent_ns);
	return timeout_ms && age_ns / (int64_t)SQSQ_MSEC >= strtoll(timeout_ms, NULL, 10);
}

struct reply {
	struct sqsq_outgoing message;
	struct sqsq_send_result result;
	int error;	/* why the request gets no reply, or 0 */
	char text[TEXT_MAX];
};

static int answer(const struct sqsq_message *request, struct reply *reply,
		  struct sqsq_output *output)
{
	const char *reply_to = sqsq_find_attribute(request, "reply-to");
	const unsigned char *text = request->body;
	struct client *client;
	int error;

	if (is_too_late(request))
		return -ETIME;
	if (request->body_len > TEXT_MAX)
		return -EMSGSIZE;
	error = reply_to ? find_client(&client, reply_to) : -EDESTADDRREQ;
	if (error)
		return error;
	/* The kernel vouches for the sender, so nobody can aim a reply at another's queue. */
	if (client->owner != request->sender_uid)
		return -EPERM;

	for (size_t i = 0; i < request->body_len; i++)
		reply->text[i] = toupper(text[i]);
	reply->message = (struct sqsq_outgoing){
		.body = reply->text, .body_len = request->body_len,
	};
	*output = (struct sqsq_output){ client->queue, &reply->message, 1, &reply->result };
	return 0;
}

/* A retry would not mend a bad request, nor bring back a client that has left. */
static void drop(struct reply *reply, int error)
{
	if (error)
		warnx("dropped a request: %s", sqsq_strerror(error));
	reply->error = error;
}

/* Answers @count requests and receives the next ones in their place. Returns how many came. */
static int serve(struct sqsq *queue, struct sqsq_message *requests, int count)
{
	static struct reply replies[BATCH];
	struct sqsq_output outputs[BATCH];
	struct sqsq_lease_op deletes[BATCH];
	struct sqsq_exchange_options options = {
		.outputs = outputs, .output_count = count,
		.receive = { .deletes = deletes, .delete_count = count },
	};

	for (int i = 0; i < count; i++) {
		deletes[i] = (struct sqsq_lease_op){ .handle = requests[i].handle };
		replies[i].error = 0;
	}
	for (;;) {
		int result, refused = 0;

		for (int i = 0; i < count; i++) {
			outputs[i] = (struct sqsq_output){};
			if (!replies[i].error)
				drop(&replies[i], answer(&requests[i], &replies[i], &outputs[i]));
		}
		result = sqsq_exchange(queue, &options, requests, BATCH);
		if (result >= 0)
			return result;

		/* Nothing was done. If a reply was the cause, the others are tried again. */
		while (refused < count &&
		       !(outputs[refused].count && replies[refused].result.status == result))
			refused++;
		if (refused == count)
			return result;
		/* A client that has left may have passed its name on, so it is looked up again. */
		if (result == -SQSQ_E_DESTROYED)
			close_clients();
		else
			drop(&replies[refused], result);
	}
}

static void stop(int signal_number)
{
	stopping = signal_number;
}

int main(void)
{
	/* Anyone may send requests, and only the owner may read them. */
	const struct sqsq_settings settings = { .mode = 0622 };
	struct sqsq_message requests[BATCH];
	struct pollfd event = { .events = POLLIN };
	struct sqsq *queue;
	int error, count = 0;

	signal(SIGTERM, stop);
	/* If this server is killed, the requests that it held go to the next one at once. */
	error = sqsq_open(&queue, "shout", SQSQ_CREATE | SQSQ_RELEASE_ON_CLOSE | SQSQ_REBIND,
			  &settings);
	if (error)
		errx(1, "%s", sqsq_strerror(error));
	/* All waiting is done below, where a program could also watch its other descriptors. */
	event.fd = sqsq_fd(queue);
	fcntl(event.fd, F_SETFL, O_NONBLOCK);

	while (!stopping) {
		count = serve(queue, requests, count);
		if (client_count > CLIENTS_MAX || (!count && !poll(&event, 1, IDLE_MS)))
			close_clients();
		if (count >= 0)
			continue;
		if (count == -SQSQ_E_STOPPED) {
			/* sqsq is restarting, which it cannot finish while any queue is open. */
			close_clients();
			usleep(100 * 1000);
		} else if (count != -SQSQ_E_STALE && count != -SQSQ_E_GONE) {
			errx(1, "%s", sqsq_strerror(count));
		}
		count = 0;
	}
	close_clients();
	sqsq_close(queue);
}
