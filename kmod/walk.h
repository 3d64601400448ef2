/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Walks
 *
 * An operator's call may have a million messages to go through, and must drop
 * the lock on the way. A walk is its place in the queue's or one group's list.
 * The queue knows its walks, and moves them on when their next message leaves.
 */
#ifndef SQSQ_WALK_H
#define SQSQ_WALK_H

#include "types.h"

/* Beside the ABI's flags, for sqsq_walk_begin(). */
#define SQSQ_WALK_IN_ONE_CALL	BIT(31)

#define SQSQ_ARRIVAL_ORDER	BIT(0)
#define SQSQ_GROUP_ORDER	BIT(1)

/* Under the lock of its queue. It is on the queue's list while it has a next message. */
struct sqsq_walk {
	struct list_head link;
	struct sqsq_message *next;
	unsigned int order;
	ktime_t started;		/* what arrives later is left out */
	u64 visit;			/* for marking groups */
	unsigned int paused_seen;	/* the group listing ends with the paused list */
};

int sqsq_selector_check(const struct sqsq_selector *select);
struct sqsq_group *sqsq_selected_group(struct sqsq_queue *q, const struct sqsq_selector *select);

int sqsq_walk_begin(struct sqsq_queue *q, struct sqsq_walk *walk, u32 flags,
		    const struct sqsq_selector *select);
void sqsq_walk_stop(struct sqsq_queue *q, struct sqsq_walk *walk);
void sqsq_walk_advance(struct sqsq_queue *q, struct sqsq_walk *walk);
struct sqsq_message *sqsq_walk_find(struct sqsq_queue *q, struct sqsq_walk *walk,
				    const struct sqsq_selector *select, unsigned int *steps);
int sqsq_walk_pause(struct sqsq_queue *q, unsigned int *steps);
void sqsq_walks_move_on(struct sqsq_queue *q, struct sqsq_message *message, unsigned int orders);

/* For a message that is about to leave its position in those @orders. */
static inline void sqsq_walks_step_over(struct sqsq_queue *q, struct sqsq_message *message,
					unsigned int orders)
{
	if (unlikely(q->walk_count))
		sqsq_walks_move_on(q, message, orders);
}

static inline bool sqsq_selects_id(const struct sqsq_selector *select)
{
	return select->id.queue || select->id.sequence;
}

static inline struct sqsq_label sqsq_selected_name(const struct sqsq_selector *select)
{
	return (struct sqsq_label){ select->group, strnlen(select->group, sizeof(select->group)) };
}

#endif
