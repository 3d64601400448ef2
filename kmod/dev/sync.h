/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Waiting for the disk
 *
 * A save includes all that happened before its cut. So a caller that needs its work on
 * disk asks for the next cut, and sleeps until a save with that number or a later one is
 * stored. All callers who ask while the keeper is busy share its next save.
 */
#ifndef SQSQ_SYNC_H
#define SQSQ_SYNC_H

#include "dev/file.h"

/* For senders, with no lock held. */
int sqsq_sync_await_keeper(struct sqsq_file *file, const struct sqsq_queue *q);
bool sqsq_sync_await_disk(struct sqsq_queue *const *queues, unsigned int count);

/* For the keeper's side. */
int sqsq_sync_await_demand(u64 wait_ns);
void sqsq_sync_set_state(enum sqsq_keeper_state state);
void sqsq_sync_note_saved(unsigned long cut, ktime_t moment, u64 unrestored);

/* Zero if there has been no save. */
u64 sqsq_sync_save_age(void);

#endif
