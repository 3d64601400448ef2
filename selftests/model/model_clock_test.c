// SPDX-License-Identifier: GPL-2.0
/*
 * Drives the module and a model of it with the same random steps. It needs a
 * guest that skips time.
 *
 *   SQSQ_LONG=1   ten million steps
 *   SQSQ_SEED=N   only the round with that seed, with its whole trace
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "checker.h"

#define SHORT_STEPS 50000
#define LONG_STEPS 10000000
#define FAILURES_SHOWN 5
#define ROUNDS_PER_REPORT 500

bool replaying;

/* Returns the round's exit status. */
static int run_apart(uint64_t seed)
{
	int status;

	fflush(stdout);
	if (!must(fork())) {
		run_round(seed);
		exit(EXIT_SUCCESS);
	}
	must(wait(&status));
	destroy_test_queues();
	return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

int main(void)
{
	const char *chosen = getenv("SQSQ_SEED"), *is_long = getenv("SQSQ_LONG");
	unsigned int steps = scaled(is_long && *is_long == '1' ? LONG_STEPS : SHORT_STEPS);
	unsigned int rounds = steps / ROUND_STEPS, failed = 0, overran = 0, run;
	unsigned long long seed = 1;
	bool ok;

	if (chosen && *chosen) {
		replaying = true;
		seed = strtoull(chosen, NULL, 0);
		rounds = 1;
	}
	printf("TAP version 13\n1..1\n");
	seed_random(0);
	for (run = 0; run < rounds && failed < FAILURES_SHOWN; run++, seed++) {
		int status = run_apart(seed);

		if (status == ROUND_OVERRAN) {
			overran++;
		} else if (status) {
			failed++;
			printf("# The round failed. SQSQ_SEED=%llu replays it.\n#\n", seed);
		}
		if (run % ROUNDS_PER_REPORT == ROUNDS_PER_REPORT - 1)
			printf("# %u rounds of %u so far\n", run + 1, rounds);
	}
	printf("# %u rounds of %d steps: %u failed, %u too slow to judge\n", run, ROUND_STEPS,
	       failed, overran);
	ok = !failed && overran <= run / 10;
	printf("%s 1 the module agrees with the model\n", ok ? "ok" : "not ok");
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
