/* SPDX-License-Identifier: GPL-2.0 */
/* Carrying out message move tasks. */
#ifndef MOVER_H
#define MOVER_H

#include "fault.h"

/*
 * Sees to it that the running task of the queue @name, if it has one at the next
 * turn of the loop, is being worked on.
 */
bool start_mover(struct fault *fault, const char *name);
/* Does so for every queue that has one, as after a restart. */
bool resume_tasks(struct fault *fault);

#endif /* MOVER_H */
