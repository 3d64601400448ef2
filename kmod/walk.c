// SPDX-License-Identifier: GPL-2.0
/* Going through a queue's messages without keeping its lock. */
#include <linux/sched/signal.h>

#include "message.h"
#include "walk.h"

/* Each walk adds a little to every delete, so those that can be left standing are bounded. */
#define WALKS_MAX	64
/* Looking at a message is cheap, so a walk takes longer steps than other work. */
#define WALK_STEP	(4 * SQSQ_STEP)

int sqsq_selector_check(const struct sqsq_selector *select)
{
	return sqsq_label_is_valid(sqsq_selected_name(select)) ? 0 : -SQSQ_E_GROUP;
}

/* For a selector that names a group. Returns NULL if there is no such group. */
struct sqsq_group *sqsq_selected_group(struct sqsq_queue *q, const struct sqsq_selector *select)
{
	u32 hash;

	return sqsq_group_find(q, sqsq_selected_name(select), &hash);
}

void sqsq_walk_stop(struct sqsq_queue *q, struct sqsq_walk *walk)
{
	lockdep_assert_held(&q->lock);
	if (!walk->next)
		return;
	walk->next = NULL;
	list_del(&walk->link);
	q->walk_count--;
}

/* Starts @walk over, unless @flags has SQSQ_CONTINUE. It may be zeroed, and @select NULL. */
int sqsq_walk_begin(struct sqsq_queue *q, struct sqsq_walk *walk, u32 flags,
		    const struct sqsq_selector *select)
{
	if (q->refusal)
		return q->refusal;
	if (flags & SQSQ_CONTINUE)
		return 0;
	sqsq_walk_stop(q, walk);
	if (q->walk_count >= WALKS_MAX && !(flags & SQSQ_WALK_IN_ONE_CALL))
		return -SQSQ_E_WALKS;
	*walk = (struct sqsq_walk){ .started = q->now, .visit = ++q->last_visit };
	if (select && select->group[0]) {
		struct sqsq_group *group = sqsq_selected_group(q, select);

		walk->order = SQSQ_GROUP_ORDER;
		walk->next = group ? sqsq_group_head(group) : NULL;
	} else {
		walk->order = SQSQ_ARRIVAL_ORDER;
		walk->next = sqsq_queue_oldest(q);
	}
	if (walk->next) {
		list_add(&walk->link, &q->walks);
		q->walk_count++;
	}
	return 0;
}

void sqsq_walk_advance(struct sqsq_queue *q, struct sqsq_walk *walk)
{
	struct sqsq_message *next = walk->order == SQSQ_GROUP_ORDER ?
				    sqsq_group_after(walk->next) : sqsq_queue_after(q, walk->next);

	if (next)
		walk->next = next;
	else
		sqsq_walk_stop(q, walk);
}

void sqsq_walks_move_on(struct sqsq_queue *q, struct sqsq_message *message, unsigned int orders)
{
	struct sqsq_walk *walk, *next;

	list_for_each_entry_safe(walk, next, &q->walks, link)
		if (walk->next == message && (walk->order & orders))
			sqsq_walk_advance(q, walk);
}

static bool is_selected(struct sqsq_queue *q, const struct sqsq_message *message,
			const struct sqsq_selector *select)
{
	struct sqsq_id id;

	if (!select || !sqsq_selects_id(select))
		return true;
	id = sqsq_message_id(q, message);
	return id.queue == select->id.queue && id.sequence == select->id.sequence;
}

/*
 * Moves on to the next selected message and returns it, without passing it.
 * Returns NULL at the end, or when *@steps says that it is time for
 * sqsq_walk_pause(); walk->next tells which.
 */
struct sqsq_message *sqsq_walk_find(struct sqsq_queue *q, struct sqsq_walk *walk,
				    const struct sqsq_selector *select, unsigned int *steps)
{
	lockdep_assert_held(&q->lock);
	while (walk->next && ++*steps <= WALK_STEP) {
		bool is_new = walk->next->arrived > walk->started;

		if (!is_new && is_selected(q, walk->next, select))
			return walk->next;
		if (is_new && walk->order == SQSQ_ARRIVAL_ORDER)
			sqsq_walk_stop(q, walk);
		else
			sqsq_walk_advance(q, walk);
	}
	return NULL;
}

/* Lets others have the lock. Returns, with the lock, whether the walk may go on. */
int sqsq_walk_pause(struct sqsq_queue *q, unsigned int *steps)
{
	*steps = 0;
	sqsq_queue_relock(q);
	if (q->refusal)
		return q->refusal;
	/* A walk is bounded work, and starting it over could starve it. */
	return fatal_signal_pending(current) ? -EINTR : 0;
}
