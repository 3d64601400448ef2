// SPDX-License-Identifier: MIT
/*
 * A walk is a peek, a group listing or a redrive, and a descriptor has one position for
 * all of them. If another thread has started a walk, a thread's own walk must fail, and
 * not go on from the other's position. A thread that has no walk of its own may continue
 * the current one, so that a program can hand a walk from one thread to another.
 */
#include "internal.h"

int sqsq_begin_page(struct sqsq *queue, unsigned int flags)
{
	struct sqsq_inbox *inbox = sqsq_get_inbox(&queue->inboxes);
	int err = queue->binding && !(flags & SQSQ_CONTINUE) ? sqsq_rebind(queue) : 0;

	if (err || !inbox)
		return err ?: -ENOMEM;
	pthread_mutex_lock(&queue->walk_lock);
	if (!(flags & SQSQ_CONTINUE)) {
		queue->walk++;
		queue->walk_rebinds = queue->rebinds;
	} else if (queue->walk_rebinds != queue->rebinds) {
		/* The position went with the old descriptor. */
		err = -SQSQ_E_STOPPED;
	} else if (inbox->walk && inbox->walk != queue->walk &&
		   inbox->walker == sqsq_thread_number()) {
		err = -EBUSY;
	}
	if (err)
		pthread_mutex_unlock(&queue->walk_lock);
	return err;
}

int sqsq_end_page(struct sqsq *queue, int result)
{
	struct sqsq_inbox *inbox = sqsq_find_inbox(&queue->inboxes);

	inbox->walk = result ? queue->walk : 0;
	inbox->walker = sqsq_thread_number();
	pthread_mutex_unlock(&queue->walk_lock);
	return result;
}
