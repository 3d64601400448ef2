/* SPDX-License-Identifier: GPL-2.0 */
/* The subcommands, for main.c to list. */
#ifndef COMMANDS_H
#define COMMANDS_H

#include "common/programs.h"
#include "common/restore.h"

extern const struct command create_command, set_command, purge_command, destroy_command;
extern const struct command publish_command, unpublish_command, apply_command;
extern const struct command list_command, stat_command, send_command, receive_command;
extern const struct command delete_command, release_command, extend_command, reject_command;
extern const struct command peek_command, groups_command, pause_command, resume_command;
extern const struct command retry_command, skip_command, redrive_command;
extern const struct command work_command, doctor_command, metrics_command;
extern const struct command dump_command, unreserve_command;

#endif
