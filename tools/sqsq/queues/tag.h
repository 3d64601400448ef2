/* SPDX-License-Identifier: GPL-2.0 */
#ifndef TAG_H
#define TAG_H

#include "common/command.h"
#include "sqsq.h"

extern const struct command tag_command, untag_command;

/* Reads KEY=VALUE. The caller frees the key. */
struct sqsq_tag parse_tag(const struct invocation *call, const char *text);

#endif
