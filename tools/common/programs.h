/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The subcommands that are programs of their own, in tools/top and tools/keep, so that no
 * other has to load ncurses or SQLite. ncurses alone would make each start a seventh slower.
 */
#ifndef PROGRAMS_H
#define PROGRAMS_H

#include "command.h"

extern const struct command top_command, keep_command;

#endif
