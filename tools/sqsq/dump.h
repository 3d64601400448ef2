/* SPDX-License-Identifier: GPL-2.0 */
#ifndef DUMP_H
#define DUMP_H

#include "command.h"

extern const struct command dump_command, restore_command;

#endif
