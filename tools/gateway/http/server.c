// SPDX-License-Identifier: GPL-2.0
/* Connections, with libmicrohttpd driven from the gateway's own loop. */
#include <err.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <sys/random.h>

#include "common/sqs/text.h"
#include "exchange.h"
#include "gateway/actions/receive.h"
#include "server.h"

/* Longer than SDKs keep an unused connection, so that they are the ones to close it. */
#define IDLE_NS (120 * SQSQ_SEC)
/* For a request's head, and for each piece of its body. */
#define CONNECTION_MEMORY 32768

enum phase {
	IDLE,
	READING_HEAD,
	READING_BODY,
	ANSWERING,
};

struct client {
	struct exchange exchange;	/* first, so a request's address gives its client */
	struct MHD_Connection *connection;
	int socket;
	char *query;			/* a copy: libmicrohttpd decodes its own in place */
	enum phase phase;
	/* libmicrohttpd's own limit starts again with every byte, so a trickle would evade it. */
	struct event deadline;
};

static struct MHD_Daemon *server;
static struct event server_ready, next_turn;
static uint64_t request_id[2];

static void on_deadline(int fd, short events, void *argument)
{
	static const char too_slow[] =
		"HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
	struct client *client = argument;

	if (client->phase == READING_HEAD || client->phase == READING_BODY)
		send(client->socket, too_slow, strlen(too_slow), MSG_DONTWAIT | MSG_NOSIGNAL);
	/* libmicrohttpd sees the end, and closes the connection. */
	shutdown(client->socket, SHUT_RDWR);
}

static void enter(struct client *client, enum phase phase, uint64_t limit_ns)
{
	client->phase = phase;
	fire_in(&client->deadline, limit_ns);
}

static void on_connection(void *unused, struct MHD_Connection *connection, void **context,
			  enum MHD_ConnectionNotificationCode what)
{
	struct client *client = *context;

	if (what == MHD_CONNECTION_NOTIFY_CLOSED) {
		if (client)
			event_del(&client->deadline);
		free(client);
		/* At its limit on connections, it starts to accept again only in a later run. */
		fire_in(&next_turn, 0);
		return;
	}
	*context = client = calloc(1, sizeof(*client));
	if (!client)
		return;
	client->connection = connection;
	client->socket =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	evtimer_assign(&client->deadline, loop, on_deadline, client);
	enter(client, IDLE, options.timeout * SQSQ_SEC);
}

static void resume(struct request *request)
{
	MHD_resume_connection(((struct client *)request)->connection);
	event_active(&server_ready, EV_READ, 0);
}

/* What this returns is the request's context in the calls below. */
static void *on_request_line(void *unused, const char *uri, struct MHD_Connection *connection)
{
	const union MHD_ConnectionInfo *info =
		MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT);
	struct client *client = info->socket_context;
	const char *mark = uri ? strchr(uri, '?') : NULL;

	if (!client)
		return NULL;
	client->query = mark ? strdup(mark + 1) : NULL;
	if (mark && !client->query)
		return NULL;
	memset(&client->exchange, 0, offsetof(struct exchange, head.headers));
	client->exchange.request.socket = client->socket;
	client->exchange.request.resume = resume;
	client->exchange.head.query = client->query ?: "";
	enter(client, READING_HEAD, options.timeout * SQSQ_SEC);
	return client;
}

static void on_request_over(void *unused, struct MHD_Connection *connection, void **context,
			    enum MHD_RequestTerminationCode why)
{
	struct client *client = *context;

	if (!client)
		return;
	client->exchange.request.answered = why == MHD_REQUEST_TERMINATED_COMPLETED_OK;
	free_exchange(&client->exchange);
	free(client->query);
	/* Only a client that has the key may keep an idle connection for long. */
	enter(client, IDLE, client->exchange.action ? IDLE_NS : options.timeout * SQSQ_SEC);
}

static enum MHD_Result on_header(void *head, enum MHD_ValueKind kind, const char *name,
				 const char *value)
{
	add_header(head, name, value ?: "");
	return MHD_YES;
}

/* No header holds anything that the client sent. */
static enum MHD_Result answer(struct client *client)
{
	enum MHD_Result result = MHD_NO;
	struct MHD_Response *http;
	struct response response;
	char id[UUID_SIZE];

	if (client->exchange.request.abandoned)
		return MHD_NO;
	make_response(&client->exchange, to_uuid(id, request_id[0], request_id[1]++), &response);
	enter(client, ANSWERING, options.timeout * SQSQ_SEC);
	http = MHD_create_response_from_buffer(response.len, (void *)response.body,
					       MHD_RESPMEM_PERSISTENT);
	if (!http)
		return MHD_NO;
	if (MHD_add_response_header(http, MHD_HTTP_HEADER_CONTENT_TYPE, response.content_type) &&
	    MHD_add_response_header(http, "x-amzn-RequestId", id) &&
	    (!*response.query_error ||
	     MHD_add_response_header(http, "x-amzn-query-error", response.query_error)))
		result = MHD_queue_response(client->connection, response.status, http);
	MHD_destroy_response(http);
	return result;
}

/* Called for the head, for each piece of the body, at its end, and after a long poll. */
static enum MHD_Result on_request(void *unused, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *piece,
				  size_t *piece_len, void **context)
{
	struct client *client = *context;
	struct exchange *exchange;

	if (!client)
		return MHD_NO;
	exchange = &client->exchange;
	if (client->phase == READING_HEAD) {
		client->phase = READING_BODY;
		exchange->head.method = method;
		exchange->head.path = path;
		MHD_get_connection_values(connection, MHD_HEADER_KIND, on_header, &exchange->head);
		return begin_exchange(exchange, time(NULL)) ? MHD_YES : answer(client);
	}
	if (*piece_len) {
		add_to_body(exchange, piece, *piece_len);
		*piece_len = 0;
		return MHD_YES;
	}
	if (client->phase == READING_BODY)
		end_body(exchange);
	if (!exchange->request.poll)
		return answer(client);
	client->phase = ANSWERING;
	event_del(&client->deadline);
	MHD_suspend_connection(connection);
	return MHD_YES;
}

/*
 * Returns whether libmicrohttpd has more to do at once, which its epoll descriptor does not
 * show.
 */
static bool serve(void)
{
	MHD_UNSIGNED_LONG_LONG wait;

	MHD_run(server);
	return MHD_get_timeout(server, &wait) && !wait;
}

/* A timer lets the loop see to everything else first, which event_active() would not. */
static void on_server_ready(int fd, short events, void *unused)
{
	if (serve())
		fire_in(&next_turn, 0);
}

void start_server(int listener, unsigned int max_connections)
{
	if (getrandom(request_id, sizeof(request_id), 0) < 0)
		err(1, "cannot get random bytes");
	server = MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
				  on_request, NULL,
				  MHD_OPTION_LISTEN_SOCKET, listener,
				  MHD_OPTION_CONNECTION_LIMIT, max_connections,
				  MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
				  MHD_OPTION_NOTIFY_CONNECTION, on_connection, NULL,
				  MHD_OPTION_URI_LOG_CALLBACK, on_request_line, NULL,
				  MHD_OPTION_NOTIFY_COMPLETED, on_request_over, NULL,
				  MHD_OPTION_END);
	if (!server)
		errx(1, "libmicrohttpd did not start");
	evtimer_assign(&next_turn, loop, on_server_ready, NULL);
	event_assign(&server_ready, loop,
		     MHD_get_daemon_info(server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
		     EV_READ | EV_PERSIST, on_server_ready, NULL);
	if (event_add(&server_ready, NULL))
		errx(1, "cannot watch the connections");
}

void stop_server(void)
{
	MHD_quiesce_daemon(server);
	end_long_polls();
	/* The turns are limited, since a client that keeps sending would keep us here for ever. */
	for (int turn = 0; turn < 8 && serve(); turn++)
		continue;
	abandon_deliveries();
}
