// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: socket-pipe WRITER READER
 * Joins two shell commands with a socket pair, which is what Node and ksh use for a
 * pipe. The exit status is the writer's.
 */
#include <err.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t start(const char *command, int end, int stream)
{
	pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (child == 0) {
		dup2(end, stream);
		execlp("sh", "sh", "-c", command, NULL);
		err(1, "sh");
	}
	close(end);
	return child;
}

int main(int argc, char **argv)
{
	int ends[2], status;
	pid_t writer;

	if (argc != 3)
		errx(2, "usage: socket-pipe WRITER READER");
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		err(1, "socketpair");
	writer = start(argv[1], ends[0], STDOUT_FILENO);
	waitpid(start(argv[2], ends[1], STDIN_FILENO), NULL, 0);
	waitpid(writer, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}
