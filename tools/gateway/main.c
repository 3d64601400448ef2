// SPDX-License-Identifier: GPL-2.0
/*
 * sqsq-gateway: the protocols of Amazon SQS, over the module's queues.
 *
 * A request goes from server.c (connections) through exchange.c (HTTP and the
 * signature) and request.c to its action. Actions read and write the JSON
 * protocol; query.c and xml.c translate the Query protocol for them. Every queue
 * rule, and all that must outlive the process, is in the module.
 */
#include <arpa/inet.h>
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/resource.h>

#include "common/sqs/digest.h"
#include "gateway/actions/mover.h"
#include "gateway/base/loop.h"
#include "gateway/http/server.h"
#include "gateway/http/signature.h"

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

static in_port_t port_of(const union address *address)
{
	return ntohs(address->any.sa_family == AF_INET ? address->v4.sin_port :
							 address->v6.sin6_port);
}

static bool is_loopback(const union address *address)
{
	if (address->any.sa_family == AF_INET)
		return ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
	return IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

static union address parse_address(void)
{
	union address address = {};
	int len = sizeof(address);

	/* libevent overlooks what follows the port's digits. */
	if (evutil_parse_sockaddr_port(options.listen, &address.any, &len) || !port_of(&address) ||
	    !is_made_of(strrchr(options.listen, ':') + 1, DIGITS, 1, 5))
		errx(2, "--listen takes an address and a port, as in 127.0.0.1:9324 or [::1]:9324");
	if (options.emulator && !is_loopback(&address))
		errx(2, "--emulator checks no key, so it listens only on the loopback, not on %s",
		     options.listen);
	return address;
}

static int listen_on(const union address *address)
{
	int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) ||
	    bind(fd, &address->any, sizeof(*address)) || listen(fd, SOMAXCONN))
		err(1, "cannot listen on %s", options.listen);
	return fd;
}

/* Each connection needs a descriptor, and perhaps a second one for the queue that it uses. */
static unsigned int affordable_connections(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files))
		err(1, "cannot read the limit on open files");
	files.rlim_cur = files.rlim_max;
	if (setrlimit(RLIMIT_NOFILE, &files))
		err(1, "cannot raise the limit on open files");
	return MIN(options.max_connections, files.rlim_cur / 2);
}

static void print_quoted(const char *text)
{
	putchar('\'');
	for (; *text; text++)
		if (*text == '\'')
			fputs("'\\''", stdout);
		else
			putchar(*text);
	puts("'");
}

static void print_emulator_setup(void)
{
	puts("unset AWS_ENDPOINT_URL_SQS AWS_SESSION_TOKEN AWS_PROFILE\n"
	     "export AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test\n"
	     "# This is an emulator. Every local user can use its queues, with any key or none.\n"
	     "# Policies, permissions, SSE and KMS settings are stored, and protect nothing.");
}

/* Prints shell commands. They leave out the secret, since the output may end up in a log. */
static void print_setup(const union address *address, const char *key_file)
{
	/* An emulator gets the requests of every service, so that none reaches AWS. */
	const char *variable = options.emulator ? "AWS_ENDPOINT_URL" : "AWS_ENDPOINT_URL_SQS";
	const char *region = options.region ?: DEFAULT_REGION;

	puts("# To point an AWS SDK or the aws command at this gateway:");
	if (after(options.listen, "0.0.0.0:") || after(options.listen, "[::]:"))
		printf("export %s=http://127.0.0.1:%u\n", variable, port_of(address));
	else
		printf("export %s='http://%s'\n", variable, options.listen);
	puts("# Older clients, such as Debian 12's, ignore that: give them --endpoint-url.");
	printf("export AWS_REGION=%s AWS_DEFAULT_REGION=%s\n", region, region);
	if (options.emulator) {
		print_emulator_setup();
	} else if (key_file) {
		puts("unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_PROFILE");
		fputs("export AWS_SHARED_CREDENTIALS_FILE=", stdout);
		print_quoted(key_file);
	} else {
		puts("# It needs the gateway's AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.");
	}
	fflush(stdout);
}

static void on_signal(int signal, short events, void *unused)
{
	event_base_loopbreak(loop);
}

static void stop_on(struct event *event, int signal)
{
	evsignal_assign(event, loop, signal, on_signal, NULL);
	if (event_add(event, NULL))
		errx(1, "cannot catch signals");
}

static void start(const union address *address)
{
	static struct event interrupt, terminate;
	struct fault fault = {};

	signal(SIGPIPE, SIG_IGN);
	digests_init();
	loop_init();
	stop_on(&interrupt, SIGINT);
	stop_on(&terminate, SIGTERM);
	start_server(listen_on(address), affordable_connections());
	if (!resume_tasks(&fault))
		errx(1, "cannot use " SQSQ_DEVICE ": %s", after(fault.message, "sqsq: ") ?: "");
}

int main(int argc, char **argv)
{
	static struct key key;
	union address address;
	char *key_file;

	parse_options(argc, argv);
	address = parse_address();
	key_file = options.emulator ? NULL : load_key(&key);
	signature_init(&key);
	if (!options.setup_only)
		start(&address);
	print_setup(&address, key_file);
	free(key_file);
	if (options.setup_only)
		return 0;
	if (event_base_dispatch(loop) < 0)
		errx(1, "the event loop failed");
	stop_server();
	return 0;
}
