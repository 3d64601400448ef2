// SPDX-License-Identifier: MIT
/*
 * Sends each argument to three subscribers, all or none. Each subscriber has a queue, which
 * it reads at its own pace, as "consumer mail" does.
 */
#include <err.h>
#include <sqsq.h>
#include <string.h>

#define SUBSCRIBERS 3

int main(int argc, char **argv)
{
	static const char *const names[SUBSCRIBERS] = { "mail", "search", "audit" };
	struct sqsq_outgoing event = {};
	struct sqsq_output outputs[SUBSCRIBERS] = {};
	/* A subscriber whose queue is full holds the publisher up, and so misses nothing. */
	const struct sqsq_exchange_options options = {
		.outputs = outputs, .output_count = SUBSCRIBERS, .room_wait_ns = SQSQ_FOREVER,
	};
	int result = 0;

	for (int i = 0; i < SUBSCRIBERS && result >= 0; i++) {
		outputs[i] = (struct sqsq_output){ .messages = &event, .count = 1 };
		result = sqsq_open(&outputs[i].queue, names[i], SQSQ_CREATE | SQSQ_REBIND, NULL);
	}
	for (int i = 1; i < argc && result >= 0; i++) {
		event.body = argv[i];
		event.body_len = strlen(argv[i]);
		/* With nothing to delete or receive, any queue serves as the first argument. */
		result = sqsq_exchange(outputs[0].queue, &options, NULL, 0);
	}
	if (result < 0)
		errx(1, "%s", sqsq_strerror(result));
	for (int i = 0; i < SUBSCRIBERS; i++)
		sqsq_close(outputs[i].queue);
}
