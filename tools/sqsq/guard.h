/* SPDX-License-Identifier: GPL-2.0 */
/* The parent of one consumer. Whichever of the two is killed, the other ends the job. */
#ifndef GUARD_H
#define GUARD_H

#include "consumer.h"

/*
 * Forks a guard, and returns what fork() did. The guard passes a consumer's signals
 * on, and ends as a consumer does. @watches is for consume().
 */
pid_t start_guard(const struct work_order *order, bool watches);

#endif
