/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DUMP_H
#define DUMP_H

#include "command.h"

extern const struct command dump_command, restore_command, keep_command, unreserve_command;

/* Restores the evacuation at @path in a process of its own, and returns whether that worked. */
bool restore_apart(const struct invocation *call, const char *path);

#endif
