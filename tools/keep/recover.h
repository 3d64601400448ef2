/* SPDX-License-Identifier: GPL-2.0 */
/* Brings queues back from the store one by one, through the module's restore. */
#ifndef RECOVER_H
#define RECOVER_H

#include "store.h"

/*
 * A session is one module's series of saves. This marks every stored queue as needing a
 * restore, and notes how many sequence numbers a queue that was running has to skip.
 */
void begin_session(struct store *store, uint64_t session);
/*
 * Restores every queue that is not running, or else sets it aside. Returns the number of
 * queues for which both failed, which stay in the store. @with_check adds store_check().
 */
uint64_t recover(struct store *store, const char *folder, bool with_check);

#endif
