// SPDX-License-Identifier: GPL-2.0
/* The library's example server with many clients, beside a similar server on Unix sockets. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "bench/harness/child.h"
#include "bench/harness/report.h"
#include "bench/harness/workers.h"

#define SOCKET_SERVER "Unix socket"
#define TEXT_MAX 4096
#define EVENTS_MAX 64
#define TIMEOUT_MS "300000"

/* One process's view of the run. */
static struct {
	unsigned int trips;		/* for each client */
	size_t size;
	char text[TEXT_MAX];
	int sockets[WORKERS_MAX][2];	/* the client's end, and the server's */
	struct sqsq *requests, *replies;
	char reply_to[SQSQ_NAME_SIZE];
} run;

struct server {
	pid_t (*start)(unsigned int clients);	/* returns a negated errno if it cannot */
	void (*connect)(const struct job *job, unsigned int index);
	void (*ask)(const struct job *job, unsigned int index);
	void (*clean_up)(unsigned int clients);
};

static void check_reply(const char *reply, size_t len)
{
	if (len != run.size || reply[0] != 'X' || reply[len - 1] != 'X')
		payload_damaged();
	watchdog_feed(1);
}

static _Noreturn void serve_sockets(unsigned int clients)
{
	struct epoll_event events[EVENTS_MAX];
	int epoll = epoll_create1(0);
	unsigned char text[TEXT_MAX];

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (unsigned int i = 0; i < clients; i++) {
		*events = (struct epoll_event){ .events = EPOLLIN, .data.fd = run.sockets[i][1] };
		epoll_ctl(epoll, EPOLL_CTL_ADD, events->data.fd, events);
	}
	for (;;) {
		int count = epoll_wait(epoll, events, EVENTS_MAX, -1);

		for (int i = 0; i < count; i++) {
			ssize_t len = read(events[i].data.fd, text, sizeof(text));

			for (ssize_t j = 0; j < len; j++)
				text[j] = toupper(text[j]);
			if (len <= 0 || write(events[i].data.fd, text, len) != len)
				_exit(1);
		}
	}
}

static pid_t start_socket_server(unsigned int clients)
{
	pid_t pid;

	for (unsigned int i = 0; i < clients; i++)
		if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, run.sockets[i]))
			err(1, "socketpair");
	pid = fork();
	if (!pid)
		serve_sockets(clients);
	return pid < 0 ? -errno : pid;
}

static void ask_by_socket(const struct job *job __attribute__((unused)), unsigned int index)
{
	char reply[TEXT_MAX];

	for (unsigned int i = 0; i < run.trips; i++) {
		if (write(run.sockets[index][0], run.text, run.size) < 0)
			err(1, "write");
		check_reply(reply, read(run.sockets[index][0], reply, sizeof(reply)));
	}
}

static void close_sockets(unsigned int clients)
{
	for (unsigned int i = 0; i < 2 * clients; i++)
		close(run.sockets[i / 2][i % 2]);
}

static int must(int result)
{
	if (result < 0)
		errx(1, "the example server: %s", sqsq_strerror(result));
	return result;
}

/* The queue is made here, with the server's settings, so that no client finds it missing. */
static pid_t start_example_server(unsigned int clients __attribute__((unused)))
{
	must(sqsq_open(&run.requests, "shout", SQSQ_CREATE | SQSQ_TEMPORARY,
		       &(struct sqsq_settings){ .mode = 0622 }));
	return child_start((const char *[]){ "example-server", NULL }, -1, -1);
}

static void open_queues(const struct job *job __attribute__((unused)), unsigned int index)
{
	snprintf(run.reply_to, sizeof(run.reply_to), "reply-%d-%u", getppid(), index);
	must(sqsq_open(&run.replies, run.reply_to, SQSQ_CREATE | SQSQ_TEMPORARY, NULL));
	must(sqsq_open(&run.requests, "shout", SQSQ_WRITE, NULL));
}

static void ask_by_queue(const struct job *job __attribute__((unused)),
			 unsigned int index __attribute__((unused)))
{
	/* The example client sends the same two. */
	struct sqsq_attribute attributes[] = {
		{ .name = "reply-to", .value = run.reply_to, .value_len = strlen(run.reply_to) },
		{ .name = "timeout-ms", .value = TIMEOUT_MS, .value_len = strlen(TIMEOUT_MS) },
	};
	struct sqsq_outgoing request = {
		.body = run.text, .body_len = run.size, .attributes = attributes, .attribute_count = 2,
	};
	struct sqsq_output output = { .queue = run.requests, .messages = &request, .count = 1 };
	struct sqsq_lease_op last_reply = {};
	struct sqsq_exchange_options options = {
		&output, 1, .receive = { .wait_ns = SQSQ_FOREVER, .deletes = &last_reply },
	};
	struct sqsq_message reply;

	for (unsigned int i = 0; i < run.trips; i++) {
		if (!must(sqsq_exchange(run.replies, &options, &reply, 1)))
			errx(1, "the example server: no reply came");
		check_reply(reply.body, reply.body_len);
		last_reply.handle = reply.handle;
		options.receive.delete_count = 1;
	}
}

static void close_queue(unsigned int clients __attribute__((unused)))
{
	sqsq_close(run.requests);
}

static const struct server socket_server = {
	.start = start_socket_server, .ask = ask_by_socket, .clean_up = close_sockets,
};
static const struct server example_server = {
	start_example_server, open_queues, ask_by_queue, close_queue,
};

/* A job needs a channel, but these clients bring their own. */
static const struct contender contenders[] = {
	{ .name = SOCKET_SERVER, &null_transport, &socket_server },
	{ .name = "example server", &null_transport, &example_server },
	{},
};

static void measure(const struct contender *contender, const struct workload *load)
{
	const struct server *server = contender->detail;
	struct job job = { .workers = load->queues, .channel_count = 1,
			   .prepare = server->connect, .work = server->ask };
	pid_t pid;

	if (load->size > TEXT_MAX) {
		report_skipped(contender->name, "it takes up to %d bytes", TEXT_MAX);
		return;
	}
	run.size = load->size;
	run.trips = 1 + load->messages / job.workers;
	memset(run.text, 'x', run.size);
	pid = server->start(job.workers);
	if (pid < 0)
		report_skipped(contender->name, "its server is not on PATH");
	else if (job_create_channels(&job, contender, load, 1, false))
		report_row(contender->name,
			   FIGURES({ "time", (double)run_job(&job).wall_ns / run.trips /
					     job.workers }));
	job_destroy_channels(&job);
	child_stop(pid);
	server->clean_up(job.workers);
}

const struct suite clients_suite = {
	.name = "clients",
	.summary = "the example server, with many clients",
	.title = "time for a request and its reply, between one server and --queues clients, each\n"
		 "a process. Over 1x is faster.",
	.contenders = contenders,
	.columns = (const struct column[]){
		{ .key = "time", .heading = "time" },
		{ "vs_socket", "vs " SOCKET_SERVER, 2, "time", SOCKET_SERVER },
		{},
	},
	.queues = "100",
	.measure = measure,
};
