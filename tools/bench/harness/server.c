// SPDX-License-Identifier: GPL-2.0
/* Starting the server behind a contender, and reaching it. */
#include <err.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"
#include "server.h"

#define RETRY_US 10000
#define RETRIES 6000

uint64_t server_cpu_ns(pid_t pid)
{
	clockid_t clock;

	if (clock_getcpuclockid(pid, &clock))
		errx(1, "a server has gone");
	return clock_ns(clock);
}

int server_connect(pid_t pid, const void *address, socklen_t len)
{
	const struct sockaddr *generic = address;

	for (int i = 0; i < RETRIES; i++) {
		int fd = socket(generic->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

		if (fd < 0 || (generic->sa_family == AF_INET &&
			       setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int))))
			err(1, "socket");
		if (!connect(fd, generic, len))
			return fd;
		close(fd);
		if (waitpid(pid, NULL, WNOHANG))
			errx(1, "a server ended before it listened");
		usleep(RETRY_US);
	}
	errx(1, "a server does not listen");
}

struct sockaddr_in server_choose_port(void)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, {} };
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t len = sizeof(address);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, len) ||
	    getsockname(fd, (struct sockaddr *)&address, &len))
		err(1, "cannot find a free port");
	close(fd);
	return address;
}

void server_choose_socket(struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	private_path_choose(address->sun_path);
}

void server_choose_socket_in(struct sockaddr_un *address, const char *folder)
{
	int room = sizeof(address->sun_path);

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (snprintf(address->sun_path, room, "%s/socket", folder) >= room)
		errx(1, "the path %s is too long for a socket", folder);
}

int server_reach(pid_t *pid, const char *const argv[], const struct sockaddr_un *address)
{
	if (!*pid) {
		unlink(address->sun_path);
		*pid = server_start(argv);
	}
	return *pid < 0 ? *pid : server_connect(*pid, address, sizeof(*address));
}

int server_open(pid_t *pid, const char *const argv[], struct sockaddr_un *address)
{
	int fd = server_reach(pid, argv, address);

	private_path_remove(address->sun_path);
	return fd;
}
