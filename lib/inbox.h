/* SPDX-License-Identifier: MIT */
/*
 * An inbox is what one thread keeps for one descriptor, chiefly the buffer that
 * its messages point into. It lasts until the descriptor is closed, because a
 * thread may pass its messages on and then end. A later thread takes over the
 * inboxes of one that has ended, so their number stays bounded.
 */
#ifndef SQSQ_INBOX_H
#define SQSQ_INBOX_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

struct sqsq_owner;

/* Only its owner writes to it, and @next and @owner are constant. */
struct sqsq_inbox {
	struct sqsq_inbox *next;
	const struct sqsq_owner *owner;
	char *buffer;
	uint32_t size;
	uint32_t wanted_size;	/* the size that the next batch will probably need */
	uint64_t walk;		/* the number of @walker's unfinished walk, or zero */
	uint64_t walker;	/* as sqsq_thread_number() gives it */
};

/* The list only grows, at its head, so it needs no lock. It starts as zero. */
struct sqsq_inboxes {
	_Atomic(struct sqsq_inbox *) first;
};

/* NULL until the thread needs an inbox. The TLS model saves a call on every receive. */
extern __thread struct sqsq_owner *sqsq_this_owner __attribute__((tls_model("initial-exec")));

struct sqsq_inbox *sqsq_add_inbox(struct sqsq_inboxes *inboxes);

static inline struct sqsq_inbox *sqsq_find_inbox(struct sqsq_inboxes *inboxes)
{
	struct sqsq_inbox *inbox = atomic_load_explicit(&inboxes->first, memory_order_acquire);

	while (inbox && inbox->owner != sqsq_this_owner)
		inbox = inbox->next;
	return inbox;
}

/* Returns the calling thread's inbox, or NULL for lack of memory. */
static inline struct sqsq_inbox *sqsq_get_inbox(struct sqsq_inboxes *inboxes)
{
	return sqsq_find_inbox(inboxes) ?: sqsq_add_inbox(inboxes);
}

/* Replaces the buffer with a zeroed one of @size. Returns 0 or -ENOMEM. */
int sqsq_resize_inbox(struct sqsq_inbox *inbox, size_t size);
void sqsq_free_inboxes(struct sqsq_inboxes *inboxes);
/* Returns a number that differs for each thread that reuses an inbox. The caller must have one. */
uint64_t sqsq_thread_number(void);

#endif
