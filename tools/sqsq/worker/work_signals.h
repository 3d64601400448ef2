/* SPDX-License-Identifier: GPL-2.0 */
/* The signals that tell a consumer to end, and the waits that they interrupt. */
#ifndef WORK_SIGNALS_H
#define WORK_SIGNALS_H

#include <poll.h>
#include <signal.h>
#include <stdbool.h>

#include "sqsq/messages/queue_list.h"

/* A consumer must start with these and SIGCHLD blocked. */
#define SIGNAL_DRAIN	SIGRTMIN	/* finish the running job, and end */
#define SIGNAL_SHUTDOWN	SIGTERM		/* likewise, but the job may get it too */
#define SIGNAL_ABORT	SIGUSR1		/* stop the job, and end */
#define SIGNAL_ORPHANED	SIGUSR2		/* kill the job, and end */

/* Which of them have come. Each of the four sets @draining. */
extern struct requests {
	volatile sig_atomic_t draining, shutting_down, aborting, orphaned;
} told;

void add_work_signals(sigset_t *signals);
/* From the first such signal on, no receive waits on the descriptor @queue_fd. */
void catch_work_signals(int queue_fd);
/* Lets the signals interrupt a system call, or blocks them again. */
void allow_work_signals(bool allowed);

/*
 * Waits for one of the signals, for SIGCHLD, or for the events of up to QUEUE_LIST_MAX
 * @files, whose revents it sets. As in poll(), a negative descriptor is ignored.
 */
void wait_for_any(struct pollfd *files, unsigned int count, uint64_t wait_ns);
/* The same for one file. Returns whether it has an event. */
bool wait_for(int file, short events, uint64_t wait_ns);
void wait_for_drain(uint64_t wait_ns);

#endif
