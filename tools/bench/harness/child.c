// SPDX-License-Identifier: GPL-2.0
/* Other programs that a benchmark runs. None outlives it. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"
#include "child.h"

static pid_t fork_bound(int signal_at_our_end)
{
	pid_t parent = getpid(), pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid && (prctl(PR_SET_PDEATHSIG, signal_at_our_end) || getppid() != parent))
		raise(signal_at_our_end);
	return pid;
}

pid_t child_start(const char *const argv[], int input, int output)
{
	int report[2], error;
	pid_t pid;

	if (pipe2(report, O_CLOEXEC))
		err(1, "pipe");
	pid = fork_bound(SIGKILL);
	if (!pid) {
		int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

		dup2(input < 0 ? nothing : input, STDIN_FILENO);
		dup2(output < 0 ? nothing : output, STDOUT_FILENO);
		execvp(argv[0], (char *const *)argv);
		_exit(write(report[1], &errno, sizeof(errno)) < 0);
	}
	close(report[1]);
	if (read(report[0], &error, sizeof(error)) > 0) {
		child_stop(pid);
		pid = -error;
	}
	close(report[0]);
	return pid;
}

void child_stop(pid_t pid)
{
	if (pid <= 0)
		return;
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
}

double child_run(const char *const argv[], int input, int output)
{
	uint64_t start = now_ns();
	pid_t pid = child_start(argv, input, output);
	int status;

	if (pid < 0)
		errx(1, "cannot run %s: %s", argv[0], strerror(-pid));
	if (waitpid(pid, &status, 0) < 0 || status)
		errx(1, "%s %s failed", argv[0], argv[1]);
	return now_ns() - start;
}

pid_t janitor_start(void (*clean_up)(void *), void *argument)
{
	sigset_t signals, before;
	pid_t pid;

	/* It must outlast a signal to the whole process group. */
	sigfillset(&signals);
	sigprocmask(SIG_BLOCK, &signals, &before);
	pid = fork_bound(SIGTERM);
	if (!pid) {
		sigemptyset(&signals);
		sigaddset(&signals, SIGTERM);
		while (sigwaitinfo(&signals, NULL) < 0)
			;
		clean_up(argument);
		_exit(0);
	}
	sigprocmask(SIG_SETMASK, &before, NULL);
	return pid;
}
