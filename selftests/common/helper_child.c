// SPDX-License-Identifier: GPL-2.0
/* Other processes, for calls that wait and for callers that die. */
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "helpers.h"

#define NO_RESULT LONG_MIN

static atomic_int *interrupts;

pid_t fork_tied(void)
{
	pid_t pid = (pid_t)must(fork());

	if (!pid)
		must(prctl(PR_SET_PDEATHSIG, SIGKILL));
	return pid;
}

struct child fork_child(void)
{
	struct child child = { .result = shared(sizeof(*child.result)) };

	*child.result = NO_RESULT;
	child.pid = fork_tied();
	return child;
}

void end_child(struct child child, long result)
{
	*child.result = result;
	_exit(0);
}

/* Every mapping that is left makes each later fork slower. */
static long reap(struct child child)
{
	long result;

	must(waitpid(child.pid, NULL, 0));
	if (!child.result)
		return NO_RESULT;
	result = *child.result;
	must(munmap(child.result, sizeof(*child.result)));
	return result;
}

long join(struct child child)
{
	long result = reap(child);

	if (result == NO_RESULT)
		give_up("a child ended without a result");
	return result;
}

void kill_child(struct child child)
{
	must(kill(child.pid, SIGKILL));
	reap(child);
}

static char state_of(struct child child)
{
	char *line = read_file(text("/proc/%d/stat", child.pid));
	char state = strrchr(line, ')')[2];

	free(line);
	return state;
}

bool is_asleep(struct child child)
{
	return state_of(child) == 'S';
}

bool has_ended(struct child child)
{
	return state_of(child) == 'Z';
}

static void count_interrupt(int signal __attribute__((unused)))
{
	++*interrupts;
}

void catch_interrupts(int flags)
{
	struct sigaction action = { .sa_handler = count_interrupt, .sa_flags = flags };

	if (!interrupts)
		interrupts = shared(sizeof(*interrupts));
	must(sigaction(SIGUSR1, &action, NULL));
}

void interrupt(struct child child)
{
	int before = *interrupts;

	must(kill(child.pid, SIGUSR1));
	await(*interrupts > before);
}

struct child waiting_receiver(struct sqsq *queue)
{
	uint64_t before = gauges(queue).waiting_receivers;
	struct child child = spawn(try_take(queue, .wait_ns = SQSQ_FOREVER));

	await(gauges(queue).waiting_receivers > before && is_asleep(child));
	return child;
}

struct child waiting_sender(struct sqsq *queue, const char *word)
{
	uint64_t before = gauges(queue).waiting_senders;
	struct child child = spawn(try_put_waiting(queue, word, SQSQ_FOREVER));

	await(gauges(queue).waiting_senders > before && is_asleep(child));
	return child;
}
