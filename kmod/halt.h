/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Holding a queue still
 *
 * A dump goes through a million messages and sleeps on the way, so it cannot
 * keep the lock. It reads, without the lock, a queue that nobody can change.
 *
 * A frozen queue has work overdue that nobody can do, so sqsq_queue_lock() sleeps
 * until the thaw. Callers notice only a pause, which is added to their leases. It
 * never lasts beyond the ioctl that began it.
 *
 * A stopped queue stays so for as long as user space takes to write a file, so
 * it turns callers away instead, with SQSQ_E_STOPPED. Nothing in it falls due,
 * and nothing moves in or out. The express lanes do not ask for a refusal where
 * a dead queue would be empty; they step aside because a stopped queue also
 * counts as paused, and as being walked. Closing a descriptor would end its
 * leases, so that waits on halt.closed_files.
 *
 * Neither adds an instruction to a send, a receive or a delete.
 */
#ifndef SQSQ_HALT_H
#define SQSQ_HALT_H

#include "queue.h"

/*
 * These need the queue's lock. A queue that is in a registry starts to refuse only
 * under that one's lock too, so whoever holds it can rely on a refusal of 0.
 */
void sqsq_halt_freeze(struct sqsq_queue *q);
void sqsq_halt_stop(struct sqsq_queue *q);

void sqsq_halt_thaw(struct sqsq_queue *q);
void sqsq_halt_resume(struct sqsq_queue *q);
void sqsq_halt_destroy(struct sqsq_queue *q);

#endif
