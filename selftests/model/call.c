// SPDX-License-Identifier: GPL-2.0
/* The rules that all calls share. */
#include <errno.h>
#include <sys/ioctl.h>

#include "checker.h"

int call(const struct client *client, unsigned long number, struct sqsq_call *args)
{
	int result;

	args->error = 0;
	result = ioctl(sqsq_fd(client->descriptor), number, args);
	if (result >= 0)
		return result;
	expect_equal(errno, errno_of(args->error));
	return -args->error;
}

void tally(struct batch_outcome *outcome, int status)
{
	if (status >= 0)
		outcome->succeeded++;
	else if (!outcome->first_error)
		outcome->first_error = status;
}

void check_outcome(const struct batch_outcome *outcome, int result, const struct sqsq_call *args)
{
	expect_equal(result, outcome->succeeded ?: outcome->first_error);
	expect_equal(args->error, -outcome->first_error);
}
