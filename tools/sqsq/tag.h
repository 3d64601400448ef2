/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TAG_H
#define TAG_H

#include "command.h"

extern const struct command tag_command, untag_command;

#endif
