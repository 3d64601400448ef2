/* SPDX-License-Identifier: GPL-2.0 */
#ifndef RESTORE_H
#define RESTORE_H

#include "command.h"

extern const struct command restore_command;

/* Restores the evacuation at @path in a process of its own, and returns whether that worked. */
bool restore_apart(const struct invocation *call, const char *path);

#endif
