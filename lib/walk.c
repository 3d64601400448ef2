// SPDX-License-Identifier: MIT
/*
 * Peek, the group listing and redrive share their descriptor's one position. A
 * thread whose walk another has replaced must not go on from the other's place.
 * A thread with no walk of its own may, since a walk can be handed over.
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
