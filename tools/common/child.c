// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "child.h"
#include "output.h"
#include "report.h"

pid_t start_child(int (*work)(void *context), void *context)
{
	pid_t child;
	int status;

	flush_output();
	child = fork();
	if (child < 0)
		fail("cannot start a process: %m");
	if (child)
		return child;
	status = work(context);
	finish_output();
	exit(status);
}

bool run_apart(int (*work)(void *context), void *context)
{
	pid_t child = start_child(work, context);
	int status;

	while (waitpid(child, &status, 0) < 0)
		if (errno != EINTR)
			fail("cannot wait for a process: %m");
	return status == 0;
}

int run_own_program(const struct invocation *call)
{
	char *self = realpath("/proc/self/exe", NULL), *program;

	if (!self)
		fail("cannot find sqsq-%s: /proc/self/exe: %m", call->command->name);
	program = format_text("%s/sqsq-%s", dirname(self), call->command->name);
	call->argv[0] = program;
	execv(program, call->argv);
	fail("cannot run %s: %m; install it beside sqsq", program);
}
