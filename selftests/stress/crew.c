// SPDX-License-Identifier: GPL-2.0
/* The worker processes, producers first: starting them, and getting in their way. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stress.h"

static pid_t pids[WORKERS], stopped;
static unsigned int kills;

struct sqsq *open_current_queue(struct sqsq *old, unsigned int flags)
{
	struct sqsq *queue;
	int err;

	sqsq_close(old);
	await((err = sqsq_open(&queue, ledger->name, flags, NULL)) != -SQSQ_E_NO_QUEUE);
	must(err);
	return queue;
}

static void start_worker(unsigned int worker)
{
	uint16_t life = ledger->life[worker];

	/* Set here and inherited, so that no signal finds the worker without a handler. */
	catch_interrupts(once_in(2) ? SA_RESTART : 0);
	pids[worker] = fork_tied();
	if (pids[worker])
		return;
	branch_chance(1 + life * WORKERS + worker);
	if (worker < PRODUCERS)
		produce(worker);
	consume(worker, life);
}

void complete_crew(void)
{
	for (unsigned int worker = 0; worker < WORKERS; worker++)
		if (!pids[worker])
			start_worker(worker);
}

void kill_worker(unsigned int worker)
{
	int status;

	ledger->life[worker]++;
	must(kill(pids[worker], SIGKILL));
	must(waitpid(pids[worker], &status, 0));
	if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
		give_up("a worker has failed");
	if (stopped == pids[worker])
		stopped = 0;
	pids[worker] = 0;
	kills++;
}

void check_crew(void)
{
	if (must(waitpid(-1, NULL, WNOHANG)))
		give_up("a worker has failed");
}

void signal_a_worker(void)
{
	must(kill(any_of(pids), SIGUSR1));
}

void stop_a_worker(void)
{
	continue_workers();
	stopped = any_of(pids);
	must(kill(stopped, SIGSTOP));
}

void continue_workers(void)
{
	if (stopped)
		must(kill(stopped, SIGCONT));
	stopped = 0;
}

unsigned int count_kills(void)
{
	return kills;
}
