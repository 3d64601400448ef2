/* SPDX-License-Identifier: GPL-2.0 */
/* Runs credential_process beside the event loop, so that leases are renewed meanwhile. */
#ifndef PROCESS_H
#define PROCESS_H

#include <stdbool.h>

/* Runs a shell command. @done gets its output, or else a @failure such as "has failed". */
void start_process(const char *command, void (*done)(const char *output, const char *failure));
bool process_is_running(void);
/* Kills it, if it is running. @done is not called. */
void kill_process(void);

#endif /* PROCESS_H */
