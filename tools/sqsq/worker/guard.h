/* SPDX-License-Identifier: GPL-2.0 */
/* The parent of one consumer. Whichever of the two is killed, the other ends the job. */
#ifndef GUARD_H
#define GUARD_H

#include "consumer.h"

/*
 * Forks a guard, and returns its pid or -1. The guard passes signals on to its consumer,
 * and exits with the consumer's status. @watches is passed to consume().
 */
pid_t start_guard(const struct work_order *order, bool watches);

#endif
