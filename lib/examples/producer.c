// SPDX-License-Identifier: MIT
/* Sends each argument to the queue "jobs". */
#include <err.h>
#include <sqsq.h>
#include <string.h>

int main(int argc, char **argv)
{
	struct sqsq *queue;
	int result = sqsq_open(&queue, "jobs", SQSQ_CREATE | SQSQ_REBIND, NULL);

	for (int i = 1; i < argc && result >= 0; i++) {
		struct sqsq_outgoing job = { .body = argv[i], .body_len = strlen(argv[i]) };

		result = sqsq_send(queue, &job, NULL);
	}
	if (result < 0)
		errx(1, "%s", sqsq_strerror(result));
	sqsq_close(queue);
}
