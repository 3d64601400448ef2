// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: non-blocking COMMAND...
 * Runs the command with its standard streams non-blocking, as Node or ssh may leave them.
 */
#include <err.h>
#include <fcntl.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: non-blocking COMMAND...");
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK) < 0)
			err(1, "descriptor %d", fd);
	execvp(argv[1], argv + 1);
	err(1, "%s", argv[1]);
}
