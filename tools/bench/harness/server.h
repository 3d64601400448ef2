/* SPDX-License-Identifier: GPL-2.0 */
/* The server behind a contender. The clock covers its work as well as the client's. */
#ifndef SERVER_H
#define SERVER_H

#include <netinet/in.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "child.h"

/* Returns a pid, or a negated errno: -ENOENT if the program is not on PATH. */
static inline pid_t server_start(const char *const argv[])
{
	return child_start(argv, -1, -1);
}

static inline void server_stop(pid_t pid)
{
	child_stop(pid);
}

/* The CPU time that it has used so far, user and kernel. */
uint64_t server_cpu_ns(pid_t pid);

/* Waits until the server listens, and returns a connected stream socket. */
int server_connect(pid_t pid, const void *address, socklen_t len);

/* A free port of the loopback. */
struct sockaddr_in server_choose_port(void);
/* Names a socket in a new, private folder. */
void server_choose_socket(struct sockaddr_un *address);
/*
 * Starts a server that listens at @address, and returns the one connection that
 * it will have, or else a negated errno. The socket's name and folder are removed.
 */
int server_open(pid_t *pid, const char *const argv[], struct sockaddr_un *address);

/* For a server on disk: names a socket in its @folder, which stays for further connections. */
void server_choose_socket_in(struct sockaddr_un *address, const char *folder);
/* Like server_open(), for such a socket. If *@pid is a server's already, it only connects. */
int server_reach(pid_t *pid, const char *const argv[], const struct sockaddr_un *address);

#endif /* SERVER_H */
