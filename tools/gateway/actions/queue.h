/* SPDX-License-Identifier: GPL-2.0 */
/* Open queues, which requests share, and the list of all queues. */
#ifndef QUEUE_H
#define QUEUE_H

#include <sqsq.h>
#include <sys/queue.h>

#include "gateway/base/fault.h"
#include "gateway/base/loop.h"

struct queue {
	struct sqsq *native;
	struct sqsq_stat stat;		/* as of the latest open_queue() */
	unsigned int users;
	bool cached;
	struct event idle;
	TAILQ_HEAD(, long_poll) polls;	/* oldest first; each is a user */
	struct event readable;		/* watched while there are any */
};

/* Returns the queue that has that name now, or NULL. An emulator finds only queues with its tag. */
struct queue *open_queue(struct fault *fault, const char *name);
/*
 * Call this before passing a queue's name to the module, as a dlq or a target. Returns 0, or
 * an error of libsqsq if the gateway is an emulator and cannot open that queue.
 */
int check_served(const char *name);
/* NULL is harmless. */
void close_queue(struct queue *queue);

static inline bool is_fifo(const struct queue *queue)
{
	return queue->stat.info.flags & SQSQ_QUEUE_FIFO;
}

/* The name of the queue that @queue's dead letters go to, or "". */
const char *dlq_of(const struct queue *queue);

struct listing {
	const char *after;	/* NULL to start at the first */
	int count, next;
	struct sqsq_queue_info page[128];
};

/* Returns queues in the order of their names, and NULL at the end. */
const struct sqsq_queue_info *next_queue(struct fault *fault, struct listing *listing);
/*
 * Like next_queue(), but only for queues that can be opened. A @dlq selects that queue's
 * sources.
 */
const struct sqsq_queue_info *next_usable(struct fault *fault, struct listing *listing,
					  const char *dlq);
/* Returns NULL if no queue has that id. The name is good until the next call. */
const char *name_of_queue(uint64_t id);

#endif /* QUEUE_H */
