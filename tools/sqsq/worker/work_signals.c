// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/report.h"
#include "work_signals.h"

struct requests told;

static sigset_t work_signals;
static int signal_fd, watched_queue;

/* No receive waits on a non-blocking descriptor, so a signal just before one is not missed. */
static void note_signal(int signal_number)
{
	int saved_errno = errno;

	told.draining = true;
	told.shutting_down |= signal_number == SIGNAL_SHUTDOWN;
	told.aborting |= signal_number == SIGNAL_ABORT;
	told.orphaned |= signal_number == SIGNAL_ORPHANED;
	fcntl(watched_queue, F_SETFL, O_NONBLOCK);
	errno = saved_errno;
}

void add_work_signals(sigset_t *signals)
{
	sigaddset(signals, SIGNAL_DRAIN);
	sigaddset(signals, SIGNAL_SHUTDOWN);
	sigaddset(signals, SIGNAL_ABORT);
	sigaddset(signals, SIGNAL_ORPHANED);
}

void catch_work_signals(int queue_fd)
{
	struct sigaction action = { .sa_handler = note_signal };
	sigset_t all;

	watched_queue = queue_fd;
	sigemptyset(&work_signals);
	add_work_signals(&work_signals);
	action.sa_mask = work_signals;
	for (int signal_number = 1; signal_number < NSIG; signal_number++)
		if (sigismember(&work_signals, signal_number) > 0)
			sigaction(signal_number, &action, NULL);
	all = work_signals;
	sigaddset(&all, SIGCHLD);
	signal_fd = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signal_fd < 0)
		fail("cannot prepare to run jobs: %m");
}

void allow_work_signals(bool allowed)
{
	sigprocmask(allowed ? SIG_UNBLOCK : SIG_BLOCK, &work_signals, NULL);
}

void wait_for_any(struct pollfd *files, unsigned int count, uint64_t wait_ns)
{
	struct pollfd all[1 + QUEUE_LIST_MAX] = { { .fd = signal_fd, .events = POLLIN } };
	struct timespec limit = to_timespec(wait_ns);
	struct signalfd_siginfo signal;

	for (unsigned int i = 0; i < count; i++)
		all[1 + i] = files[i];
	ppoll(all, 1 + count, wait_ns == SQSQ_FOREVER ? NULL : &limit, NULL);
	for (unsigned int i = 0; i < count; i++)
		files[i] = all[1 + i];
	while (all[0].revents && read(signal_fd, &signal, sizeof(signal)) > 0)
		if (signal.ssi_signo != SIGCHLD)
			note_signal((int)signal.ssi_signo);
}

bool wait_for(int file, short events, uint64_t wait_ns)
{
	struct pollfd one = { .fd = file, .events = events };

	wait_for_any(&one, 1, wait_ns);
	return one.revents;
}

void wait_for_drain(uint64_t wait_ns)
{
	/* The SIGCHLD of a child that has been collected would cut the wait short. */
	wait_for_any(NULL, 0, 0);
	if (wait_ns && !told.draining)
		wait_for_any(NULL, 0, wait_ns);
}
