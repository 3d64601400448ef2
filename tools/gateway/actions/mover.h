/* SPDX-License-Identifier: GPL-2.0 */
/* Carrying out message move tasks. */
#ifndef MOVER_H
#define MOVER_H

#include "gateway/base/fault.h"

/*
 * Makes sure that a mover works on the running task of the queue @name. The mover looks for
 * that task at the next turn of the loop.
 */
bool start_mover(struct fault *fault, const char *name);
/* Starts a mover for every queue that has a running task, as is needed after a restart. */
bool resume_tasks(struct fault *fault);

#endif /* MOVER_H */
