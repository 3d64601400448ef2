/* SPDX-License-Identifier: GPL-2.0 */
/* Bringing queues back from the store, one by one, through the module's restore. */
#ifndef RECOVER_H
#define RECOVER_H

#include "store.h"

/* For a store that is not the running module's: notes what a crash may have cost. */
void begin_session(struct store *store, uint64_t session);
/* Restores every queue that is not running, or sets it aside. Returns how many it had to leave. */
uint64_t recover(struct store *store, const char *folder);

#endif
