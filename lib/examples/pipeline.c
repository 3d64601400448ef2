// SPDX-License-Identifier: MIT
/*
 * Usage: pipeline price|tax|ship IN OUT
 * One of the three stages that turn the quantity of an order into the cents to bill. A stage
 * may be killed at any moment, and each order still passes through it exactly once.
 */
#include <err.h>
#include <errno.h>
#include <sqsq.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct step {
	const char *name;
	long long percent, plus;
} steps[] = { { "price", 25000, 0 }, { "tax", 120, 0 }, { "ship", 100, 495 } };

/* Returns the length of the new body, or 0 if the old one is not a fit number. */
static int compute(const struct step *step, const char *body, char *text, size_t size)
{
	char *end;
	long long number = strtoll(body, &end, 10);

	if (*end || number <= 0 || number > 1000000000000)
		return 0;
	return snprintf(text, size, "%lld", number * step->percent / 100 + step->plus);
}

static int run_stage(const struct step *step, struct sqsq *in, struct sqsq *out)
{
	struct sqsq_message order;
	struct sqsq_outgoing result;
	struct sqsq_lease_op done = {};
	struct sqsq_output output = { .queue = out, .messages = &result };
	struct sqsq_exchange_options options = {
		&output, 1, SQSQ_FOREVER, .receive = { .wait_ns = SQSQ_FOREVER, .deletes = &done },
	};
	char text[32];

	for (;;) {
		/* Sends the last result and deletes its order in one step, then takes the next. */
		int count = sqsq_exchange(in, &options, &order, 1);

		/* If the lease was lost, nothing was sent, and the result is dropped. */
		if (count < 0 && count != -SQSQ_E_STALE && count != -SQSQ_E_GONE && count != -EINTR)
			return count;
		output.count = options.receive.delete_count = 0;
		if (count <= 0)
			continue;
		result = sqsq_forward(&order);
		result.body = text;
		result.body_len = compute(step, order.body, text, sizeof(text));
		done.handle = order.handle;
		if (result.body_len)
			output.count = options.receive.delete_count = 1;
		else
			sqsq_reject(in, &order.handle);
	}
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 4 && i < sizeof(steps) / sizeof(steps[0]); i++) {
		struct sqsq *in, *out;
		int error;

		if (strcmp(argv[1], steps[i].name) != 0)
			continue;
		/* If this stage is killed, the order that it held goes to its successor at once. */
		error = sqsq_open(&in, argv[2], SQSQ_READ | SQSQ_RELEASE_ON_CLOSE | SQSQ_REBIND,
				  NULL);
		if (!error)
			error = sqsq_open(&out, argv[3], SQSQ_WRITE | SQSQ_REBIND, NULL);
		errx(1, "%s", sqsq_strerror(error ? error : run_stage(&steps[i], in, out)));
	}
	errx(2, "give price, tax or ship, and then the names of two queues");
}
