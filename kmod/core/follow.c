// SPDX-License-Identifier: GPL-2.0
/* Telling a queue's follower what it needs to know. All of these need the lock. */
#include "core/queue.h"

unsigned long sqsq_cuts __read_mostly;

/* Marks a new cut. It runs before the clock is read for this hold of the lock. */
void sqsq_follow_cut(struct sqsq_queue *q, unsigned long cut)
{
	q->follow.cut = cut;
	if (q->follow.follower)
		q->follow.follower->cut(q);
}

/*
 * @horizon is at most q->now. This waits until the clock has passed it, so that every
 * later message arrives after it.
 */
void sqsq_follow_set_horizon(struct sqsq_queue *q, ktime_t horizon)
{
	q->follow.horizon = horizon;
	/* Only a coarse clock can still show the same time. */
	while (ktime_get() <= horizon)
		cpu_relax();
}

static bool is_notable(const struct sqsq_queue *q, struct sqsq_group *group)
{
	const struct sqsq_message *head = sqsq_group_head(group);

	/* A replayed message may be overtaken without being the head. */
	if (group->paused || group->missing || group->last_replayed)
		return true;
	return head && (group->restart.at != KTIME_MIN ||
			(q->fifo && sqsq_sequence(head) < group->overtaken_below));
}

/* Reports a group that is or was notable, and has changed or is about to. */
void sqsq_follow_group(struct sqsq_queue *q, struct sqsq_group *group)
{
	group->notable = is_notable(q, group);
	if (q->follow.horizon != KTIME_MIN)
		q->follow.follower->group(q, group);
}

/* Reports that a gap is about to open or close before @next, which may be NULL. */
void sqsq_follow_gap(struct sqsq_queue *q, struct sqsq_group *group, struct sqsq_message *next)
{
	group->notable = true;
	if (q->follow.horizon != KTIME_MIN)
		q->follow.follower->gap(q, group, next);
}

/* This may drop and retake the lock. The caller must then purge before it drops the lock. */
void sqsq_follow_prepare_purge(struct sqsq_queue *q)
{
	if (q->follow.follower)
		q->follow.follower->prepare_purge(q);
}
