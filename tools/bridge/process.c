// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <paths.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/report.h"
#include "bridge.h"
#include "process.h"

#define OUTPUT_MAX	(64 << 10)
#define TIME_LIMIT_NS	SQSQ_MINUTE

static struct {
	pid_t pid;		/* zero if there is none */
	/* This is a file, because a pipe would never end if the command left a daemon running. */
	int output;
	void (*done)(const char *output, const char *failure);
} child;
static struct event *deadline;

bool process_is_running(void)
{
	return child.pid;
}

void kill_process(void)
{
	if (child.pid)
		kill(-child.pid, SIGKILL);
}

static void on_child_signal(evutil_socket_t number, short what, void *context)
{
	char *output, *failure = NULL;
	ssize_t len;
	int status;

	(void)number;
	(void)what;
	(void)context;
	if (!child.pid || waitpid(child.pid, &status, WNOHANG) <= 0)
		return;
	output = must(calloc(OUTPUT_MAX + 1, 1));
	len = pread(child.output, output, OUTPUT_MAX, 0);
	if (!evtimer_pending(deadline, NULL))
		failure = format_text("took longer than a minute");
	else if (WIFSIGNALED(status))
		failure = format_text("was killed by signal %d", WTERMSIG(status));
	else if (status)
		failure = format_text("has failed with exit status %d", WEXITSTATUS(status));
	else if (len == OUTPUT_MAX)
		failure = format_text("has printed %d KiB or more", OUTPUT_MAX >> 10);
	evtimer_del(deadline);
	close(child.output);
	child.pid = 0;
	child.done(output, failure);
	free(output);
	free(failure);
	wake_bridge();
}

/* The command gets a process group, so that a kill reaches all of it. Returns 0 or an errno. */
static int spawn(const char *command)
{
	char *argv[] = { "sh", "-c", (char *)command, NULL };
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t all;
	int err;

	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&actions);
	/* libcurl's sockets are not close-on-exec. */
	err = posix_spawn_file_actions_adddup2(&actions, child.output, STDOUT_FILENO) ?:
	      posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, _PATH_DEVNULL, O_RDONLY, 0) ?:
	      posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1) ?:
	      posix_spawn(&child.pid, _PATH_BSHELL, &actions, &attributes, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return err;
}

void start_process(const char *command, void (*done)(const char *output, const char *failure))
{
	char *failure;
	int err;

	if (!deadline) {
		deadline = new_timer(kill_process);
		evsignal_add(must(evsignal_new(bridge.events, SIGCHLD, on_child_signal, NULL)), NULL);
	}
	child.done = done;
	child.output = memfd_create("credentials", MFD_CLOEXEC);
	err = child.output < 0 ? errno : spawn(command);
	if (!err) {
		set_timer(deadline, TIME_LIMIT_NS);
		return;
	}
	if (child.output >= 0)
		close(child.output);
	failure = format_text("cannot start: %s", strerror(err));
	done(NULL, failure);
	free(failure);
}
