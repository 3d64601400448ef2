/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: The exchange
 *
 * An exchange deletes leased messages and sends to several queues, all or nothing. It
 * takes all their locks, checks every entry, and only then commits any.
 *
 * A send checks each message against a queue that already has the earlier ones. In an
 * exchange the earlier ones are not queued yet, so each of them holds the room and the
 * objects that it will need while the later ones are checked. All of that is given back
 * just before the commits. They are sure to find it, because the locks are not dropped in
 * between.
 *
 * If a check fails for lack of room, memory or a body's digest, the exchange drops every
 * lock, gets what was missing as a send would, and starts again.
 */
#ifndef SQSQ_EXCHANGE_H
#define SQSQ_EXCHANGE_H

#include "core/send.h"

/* A draft that has passed its check. */
struct sqsq_promise {
	struct sqsq_plan plan;
	struct sqsq_queue *q;
	struct sqsq_draft *draft;
	void *message, *dedup_block, *lease;	/* held, or NULL */
	unsigned long bytes;		/* held, without those of a group that was idle */
	unsigned int dedup_unused;	/* as the queue had it before */
	bool holds;
	bool woke_group;		/* which was idle, and could else be freed meanwhile */
};

/* Belongs to one call. */
struct sqsq_exchange {
	struct sqsq_queue *source;
	struct sqsq_acks deletes;	/* there may be none */
	struct sqsq_send *sends;	/* one for each target, with all its drafts */
	unsigned int send_count;
	struct sqsq_timeout timeout;
	struct sqsq_promise *promises;	/* room for one for each draft */
};

/*
 * Returns 0, or an error after which nothing has changed. The entry that met the
 * error has it as its status, and the statuses of the others are still zero.
 */
int sqsq_exchange(struct sqsq_exchange *exchange);

#endif
