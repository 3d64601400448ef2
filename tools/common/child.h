/* SPDX-License-Identifier: GPL-2.0 */
/* Work that is done by another process, or another program. */
#ifndef CHILD_H
#define CHILD_H

#include <sys/types.h>

#include "command.h"

/* Starts a child that exits with what @work returns. */
pid_t start_child(int (*work)(void *context), void *context);
/* The same, but it waits, and returns whether the child succeeded. */
bool run_apart(int (*work)(void *context), void *context);
/* For a command that is a program of its own: becomes sqsq-COMMAND, from beside this one. */
int run_own_program(const struct invocation *call);

#endif
