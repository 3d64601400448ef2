// SPDX-License-Identifier: GPL-2.0
/*
 * A guard shares its consumer's descriptors, and inherits the processes of the job
 * if the consumer is killed. It kills them before it exits, and so before the
 * descriptors close and the message returns to its queue.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/report.h"
#include "guard.h"
#include "work_signals.h"

static pid_t fork_dependent(void)
{
	pid_t parent = getpid(), child = fork();

	if (child == 0) {
		/* A terminal's or a shell's signals to the worker's group must not reach it. */
		setsid();
		prctl(PR_SET_PDEATHSIG, SIGNAL_ORPHANED);
		if (getppid() != parent)
			exit(EXIT_SUCCESS);
	}
	return child;
}

/* Returns the consumer's status once it has ended. */
static int relay_signals(pid_t consumer)
{
	sigset_t signals;
	int status;

	sigemptyset(&signals);
	add_work_signals(&signals);
	sigaddset(&signals, SIGCHLD);
	for (;;) {
		int signal_number = sigwaitinfo(&signals, NULL);

		if (signal_number == SIGCHLD && waitpid(consumer, &status, WNOHANG) > 0)
			return status;
		if (signal_number > 0 && signal_number != SIGCHLD)
			kill(consumer, signal_number);
	}
}

static void kill_leftovers(void)
{
	struct timespec period = to_timespec(KILL_PERIOD);
	struct job leftovers = {};

	while (job_is_alive(&leftovers)) {
		signal_job(&leftovers, SIGKILL);
		nanosleep(&period, NULL);
	}
}

static _Noreturn void guard(const struct work_order *order, bool watches)
{
	pid_t consumer;
	int status;

	bind_consumer(order);
	adopt_orphans();
	consumer = fork_dependent();
	if (consumer < 0)
		fail("cannot start a consumer: %m; lower --concurrency");
	if (consumer == 0)
		consume(watches);
	status = relay_signals(consumer);
	kill_leftovers();
	if (WIFSIGNALED(status))
		fail("consumer %d died of signal %d (%s); draining", consumer, WTERMSIG(status),
		     strsignal(WTERMSIG(status)));
	exit(WEXITSTATUS(status));
}

pid_t start_guard(const struct work_order *order, bool watches)
{
	pid_t child = fork_dependent();

	if (child == 0)
		guard(order, watches);
	return child;
}
