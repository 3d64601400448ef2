// SPDX-License-Identifier: GPL-2.0
/* A receiver would wait for ever for a lost message, so the run ends when arrivals stop. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "bench.h"
#include "watchdog.h"

/* Far enough apart that workers share no cache line. */
static struct {
	_Alignas(128) volatile uint64_t arrivals;
} *counts;

volatile uint64_t *watchdog_arrivals;
static uint64_t arrivals_before;
static unsigned int patience;
static char complaint[160];
static int complaint_len;

static uint64_t all_arrivals(void)
{
	uint64_t sum = 0;

	for (int i = 0; i < WORKERS_MAX; i++)
		sum += counts[i].arrivals;
	return sum;
}

static void look(int signal __attribute__((unused)))
{
	uint64_t arrivals = all_arrivals();

	if (arrivals == arrivals_before) {
		(void)!write(STDERR_FILENO, complaint, complaint_len);
		_exit(1);
	}
	arrivals_before = arrivals;
	alarm(patience);
}

void watchdog_init(unsigned int patience_s)
{
	patience = patience_s;
	counts = allocate_shared(WORKERS_MAX * sizeof(*counts));
	watchdog_join(0);
	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = look, .sa_flags = SA_RESTART }, NULL);
}

void watchdog_start(const char *name)
{
	complaint_len = snprintf(complaint, sizeof(complaint),
				 "sqsq-bench: %.64s: a message is lost: none has come for %u s\n",
				 name, patience);
	arrivals_before = all_arrivals();
	alarm(patience);
}

void watchdog_stop(void)
{
	alarm(0);
}

void watchdog_join(unsigned int worker)
{
	watchdog_arrivals = &counts[worker].arrivals;
}
