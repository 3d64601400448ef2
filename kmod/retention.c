// SPDX-License-Identifier: GPL-2.0
/* Removing messages that are too old. */
#include "retention.h"
#include "trace.h"

/* Whether a period that began at @start is over. If not, its end is noted. */
static bool is_over(struct sqsq_queue *q, ktime_t start)
{
	if (q->retention.resumed)
		start = max(start, q->retention.resumed);
	return q->retention.period != SQSQ_RETAIN_FOREVER && !q->paused &&
	       sqsq_timer_is_due(q, start + q->retention.period, SQSQ_CLEANUP_SLACK);
}

static void watch(struct sqsq_queue *q, struct sqsq_timeline *timeline,
		  struct sqsq_deadline *start, ktime_t at)
{
	sqsq_timeline_remove(timeline, start);
	sqsq_timeline_add(timeline, start, at);
	if (q->retention.period != SQSQ_RETAIN_FOREVER)
		sqsq_timer_expect(q, at + q->retention.period, SQSQ_CLEANUP_SLACK);
}

/* Starts the period again for a group whose pause or last hold has just ended. */
void sqsq_retention_reprieve(struct sqsq_queue *q, struct sqsq_group *group)
{
	watch(q, &q->retention.reprieves, &group->reprieve, q->now);
}

/* For a standard dead letter that has just arrived. */
void sqsq_retention_backdate(struct sqsq_queue *q, struct sqsq_origin *origin)
{
	watch(q, &q->retention.origins, &origin->sent, origin->sent.at);
}

static bool is_spared(const struct sqsq_queue *q, const struct sqsq_message *message)
{
	return (message->state != SQSQ_READY && message->state != SQSQ_DELAYED) ||
	       message->group->paused || (q->fifo && message->group->count[SQSQ_HELD]);
}

static bool has_reprieve(const struct sqsq_message *message)
{
	return message->group->reprieve.at && message->arrived <= message->group->reprieve.at;
}

/* Whether the message would be removed now, if the retention were @period. */
bool sqsq_retention_would_remove(const struct sqsq_queue *q, const struct sqsq_message *message,
				 ktime_t period)
{
	const struct sqsq_origin *origin = q->fifo ? NULL : sqsq_message_origin(message);
	ktime_t start = origin ? origin->sent.at : message->arrived;

	if (has_reprieve(message))
		start = message->group->reprieve.at;
	if (q->retention.resumed)
		start = max(start, q->retention.resumed);
	return !q->paused && !is_spared(q, message) && start + period <= q->now;
}

/* Frees the message if its time is up. */
void sqsq_retention_apply(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_origin *origin = q->fifo ? NULL : sqsq_message_origin(message);
	struct sqsq_group *group = message->group;

	lockdep_assert_held(&q->lock);
	if (is_spared(q, message))
		return;
	/* A deadline that has been taken off counts again if the period was raised since. */
	if (!is_over(q, origin ? origin->sent.at : message->arrived)) {
		if (origin && origin->sent.place == SQSQ_UNLINKED)
			sqsq_retention_backdate(q, origin);
		return;
	}
	if (has_reprieve(message) && !is_over(q, group->reprieve.at)) {
		if (group->reprieve.place == SQSQ_UNLINKED)
			watch(q, &q->retention.reprieves, &group->reprieve, group->reprieve.at);
		return;
	}
	q->counters.expired++;
	trace_sqsq_expire(q, message);
	sqsq_message_note_gap(q, message);
	sqsq_message_remove(q, message);
}

static bool advance_arrivals(struct sqsq_queue *q)
{
	struct sqsq_message *message = q->retention.next;

	if (!message || !is_over(q, message->arrived))
		return false;
	q->retention.next = sqsq_queue_after(q, message);
	sqsq_retention_apply(q, message);
	return true;
}

static bool advance_origins(struct sqsq_queue *q)
{
	struct sqsq_deadline *first = sqsq_timeline_first(&q->retention.origins);

	if (!first || !is_over(q, first->at))
		return false;
	sqsq_timeline_remove(&q->retention.origins, first);
	sqsq_retention_apply(q, container_of(first, struct sqsq_origin, sent)->message);
	return true;
}

/* Goes through a group whose reprieve is over, a message at a time. */
static bool advance_reprieves(struct sqsq_queue *q)
{
	struct sqsq_deadline *first = sqsq_timeline_first(&q->retention.reprieves);
	struct sqsq_message *message;
	struct sqsq_group *group;

	if (q->retention.sweep)
		first = &q->retention.sweep->group->reprieve;
	else if (!first || !is_over(q, first->at))
		return false;
	group = container_of(first, struct sqsq_group, reprieve);
	message = q->retention.sweep ?: sqsq_group_head(group);
	q->retention.sweep = message ? sqsq_group_after(message) : NULL;
	if (!q->retention.sweep)
		sqsq_timeline_remove(&q->retention.reprieves, first);
	if (message)
		sqsq_retention_apply(q, message);
	return true;
}

bool sqsq_retention_advance(struct sqsq_queue *q)
{
	return advance_arrivals(q) || advance_origins(q) || advance_reprieves(q);
}
