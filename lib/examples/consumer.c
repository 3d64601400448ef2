// SPDX-License-Identifier: MIT
/* Prints each message of the queue that its argument names, or else "jobs", and waits for more. */
#include <err.h>
#include <sqsq.h>
#include <stdio.h>

int main(int argc, char **argv)
{
	const struct sqsq_receive_options options = { .wait_ns = SQSQ_FOREVER };
	struct sqsq_message job;
	struct sqsq *queue;
	const char *name = argc > 1 ? argv[1] : "jobs";
	int result = sqsq_open(&queue, name, SQSQ_CREATE | SQSQ_REBIND, NULL);

	while (result >= 0 && (result = sqsq_receive(queue, &job, 1, &options)) > 0) {
		/* Work first, delete after: if this process dies here, the job comes back. */
		if (puts(job.body) == EOF || fflush(stdout))
			err(1, "cannot print");
		result = sqsq_delete(queue, &job.handle);
		/* The job also comes back after a restart of sqsq, which ends every lease. */
		if (result == -SQSQ_E_STALE)
			result = 0;
	}
	errx(1, "%s", sqsq_strerror(result));
}
