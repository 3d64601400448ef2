// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stddef.h>

#include "command.h"
#include "stop.h"

volatile sig_atomic_t stop_signal, stop_signal_count;

static sigset_t caught;
static int watched_queue;

/* No call waits on a non-blocking descriptor, so a signal just before one is not missed. */
static void note_stop(int signal_number)
{
	int saved_errno = errno;

	stop_signal = signal_number;
	stop_signal_count++;
	fcntl(watched_queue, F_SETFL, O_NONBLOCK);
	errno = saved_errno;
}

void catch_stop_signals(int queue_fd)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	/* Without SA_RESTART, so that a signal ends a blocked write too. */
	struct sigaction action = { .sa_handler = note_stop }, inherited;

	watched_queue = queue_fd;
	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		sigaction(signals[i], NULL, &inherited);
		if (inherited.sa_handler == SIG_IGN)
			continue;
		sigaction(signals[i], &action, NULL);
		sigaddset(&caught, signals[i]);
	}
}

void wait_for_input_or_stop(int fd)
{
	struct pollfd input = { .fd = fd, .events = POLLIN };
	sigset_t usual;

	sigprocmask(SIG_BLOCK, &caught, &usual);
	while (!stop_signal && ppoll(&input, 1, NULL, &usual) < 0 && errno == EINTR)
		;
	sigprocmask(SIG_SETMASK, &usual, NULL);
}

void obey_stop_signal(void)
{
	if (!stop_signal)
		return;
	signal(stop_signal, SIG_DFL);
	raise(stop_signal);
}
