// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: Retention and delays
 *
 * Messages expire in the order of their arrival, so one pointer moves along that
 * order. It passes over those that are spared, and each of them is looked at again
 * when its reason ends:
 *
 *	leased				when the lease ends
 *	held, standard			a retry makes it the newest message
 *	in a FIFO group with a hold	one period after the hold ends
 *	in a paused group or queue	one period after the resume
 *
 * So a message that is spared costs no wake-ups, however long it stays. Under SQS's
 * rules dead letters are older than their arrival, and have deadlines of their own.
 *
 * On a standard queue each message may have its own delay, which waits in a slot
 * like a lease. A FIFO queue has one delay for all, and a change to it re-times
 * them. So there the delayed messages are simply the newest, and a second pointer
 * into the order of arrival marks where they start.
 */
#include "core/state.h"
#include "core/trace.h"

void sqsq_expiry_init(struct sqsq_queue *q)
{
	q->expiry = (struct sqsq_expiry){ .resumed = KTIME_MIN };
	sqsq_deadlines_init(&q->expiry.origins);
	sqsq_deadlines_init(&q->expiry.restarts);
}

/* Called when the retention or the pause has changed, so every message has to be checked again. */
void sqsq_expiry_start_over(struct sqsq_queue *q)
{
	q->expiry.next = q->settings.retention_ns == SQSQ_FOREVER ? NULL : sqsq_queue_oldest(q);
	sqsq_timer_recheck(q);
}

/* When a @period that began at @start ends, as things stand. */
static ktime_t end_of(const struct sqsq_queue *q, ktime_t start, u64 period)
{
	if (period == SQSQ_FOREVER || q->paused)
		return KTIME_MAX - SQSQ_CLEANUP_SLACK;
	return max(start, q->expiry.resumed) + period;
}

/* Whether a period that began at @start is over. If not, its end is noted. */
static bool is_over(struct sqsq_queue *q, ktime_t start)
{
	return sqsq_timer_is_due(q, end_of(q, start, q->settings.retention_ns), SQSQ_CLEANUP_SLACK);
}

static void expect_end(struct sqsq_queue *q, ktime_t start)
{
	sqsq_timer_expect(q, end_of(q, start, q->settings.retention_ns), SQSQ_CLEANUP_SLACK);
}

/* Makes a new message the next to expire, when all the earlier ones have been checked. */
void sqsq_retention_watch(struct sqsq_queue *q, struct sqsq_message *message)
{
	q->expiry.next = message;
	expect_end(q, message->arrived);
}

void sqsq_retention_watch_origin(struct sqsq_queue *q, struct sqsq_origin *origin)
{
	sqsq_deadline_add(&q->expiry.origins, &origin->sent, origin->sent.at);
	expect_end(q, origin->sent.at);
}

/* Starts the period again for the messages that a group had @at that time. */
void sqsq_retention_restart(struct sqsq_queue *q, struct sqsq_group *group, ktime_t at)
{
	sqsq_deadline_remove(&q->expiry.restarts, &group->restart);
	sqsq_deadline_add(&q->expiry.restarts, &group->restart, at);
	group->notable = true;
	expect_end(q, at);
}

static bool is_spared(const struct sqsq_queue *q, const struct sqsq_message *message)
{
	return (message->state != SQSQ_READY && message->state != SQSQ_DELAYED) ||
	       message->group->paused || (q->fifo && message->group->count[SQSQ_HELD]);
}

static bool has_restarted(const struct sqsq_message *message)
{
	return message->arrived <= message->group->restart.at;
}

static ktime_t start_of(const struct sqsq_queue *q, const struct sqsq_message *message)
{
	const struct sqsq_origin *origin = sqsq_message_origin(message);

	if (has_restarted(message))
		return message->group->restart.at;
	return origin && !q->fifo ? origin->sent.at : message->arrived;
}

/* Whether the message would be removed now, if the retention were @period. */
bool sqsq_retention_would_remove(const struct sqsq_queue *q, const struct sqsq_message *message,
				 u64 period)
{
	return !is_spared(q, message) && end_of(q, start_of(q, message), period) <= q->now;
}

/* Frees the message if its time is up. */
void sqsq_retention_apply(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_origin *origin = sqsq_message_origin(message);
	struct sqsq_group *group = message->group;

	if (sqsq_retention_would_remove(q, message, q->settings.retention_ns)) {
		q->counters.expired++;
		trace_sqsq_expire(q, message);
		sqsq_message_lose(q, message);
	} else if (is_spared(q, message)) {
		return;
	} else if (has_restarted(message)) {
		/* If the retention was raised, a deadline that had passed applies again. */
		if (group->restart.place == SQSQ_UNLINKED)
			sqsq_retention_restart(q, group, group->restart.at);
	} else if (start_of(q, message) < message->arrived && origin->sent.place == SQSQ_UNLINKED) {
		sqsq_retention_watch_origin(q, origin);
	}
}

static bool advance_arrivals(struct sqsq_queue *q)
{
	struct sqsq_message *message = q->expiry.next;

	if (!message || !is_over(q, message->arrived))
		return false;
	q->expiry.next = sqsq_queue_after(q, message);
	sqsq_retention_apply(q, message);
	return true;
}

/* Takes the first of the @deadlines off, if the period that began then is over. */
static struct sqsq_deadline *take_if_over(struct sqsq_queue *q, struct sqsq_deadlines *deadlines)
{
	struct sqsq_deadline *first = sqsq_deadlines_first(deadlines);

	if (!first || !is_over(q, first->at))
		return NULL;
	sqsq_deadline_remove(deadlines, first);
	return first;
}

static bool advance_origins(struct sqsq_queue *q)
{
	struct sqsq_deadline *sent = take_if_over(q, &q->expiry.origins);

	if (sent)
		sqsq_retention_apply(q, container_of(sent, struct sqsq_origin, sent)->message);
	return sent;
}

/* Goes through a group whose new period is over, a message at a time. */
static bool advance_restarts(struct sqsq_queue *q)
{
	struct sqsq_cursor *sweep = &q->expiry.sweep;
	struct sqsq_message *message = sweep->next;
	struct sqsq_deadline *restart;

	if (message) {
		sqsq_cursor_advance(q, sweep);
		sqsq_retention_apply(q, message);
		return true;
	}
	restart = take_if_over(q, &q->expiry.restarts);
	if (restart) {
		message = sqsq_group_head(container_of(restart, struct sqsq_group, restart));
		sqsq_cursor_place(q, sweep, message, true);
	}
	return restart;
}

/* Delays a message that has just been linked in. A standard one needs a reserved lease. */
void sqsq_delay_start(struct sqsq_queue *q, struct sqsq_message *message, u64 delay_ns)
{
	ktime_t end = q->now + delay_ns;

	sqsq_message_park(q, message, SQSQ_DELAYED);
	if (!q->fifo) {
		sqsq_message_index(q, message);
		sqsq_slot_take(sqsq_lease_create(q, SQSQ_CLASS_SMALL_LEASE, end, NULL),
			       message, end);
	} else if (!q->expiry.next_delayed) {
		q->expiry.next_delayed = message;
	}
	sqsq_timer_expect(q, end, 0);
}

/* After a FIFO queue's delay was raised, this delays one more of the messages that it covers. */
static bool retime_one(struct sqsq_queue *q)
{
	struct sqsq_message *first = q->expiry.next_delayed;
	struct list_head *before = first ? first->in_queue.prev : q->messages.prev;
	struct sqsq_message *message = list_entry(before, struct sqsq_message, in_queue);

	/* Signed, as a restored message may have arrived before the boot. */
	if (before == &q->messages || message->arrived + (s64)q->settings.delay_ns <= q->now) {
		q->expiry.delay_raised = false;
		return false;
	}
	/* A message that has been received, or was moved here, is not delayed again. */
	if (message->state == SQSQ_READY && !(message->flags & SQSQ_INDEXED))
		sqsq_message_park(q, message, SQSQ_DELAYED);
	q->expiry.next_delayed = message;
	return true;
}

static bool advance_delay(struct sqsq_queue *q)
{
	struct sqsq_message *message;

	if (q->expiry.delay_raised && retime_one(q))
		return true;
	message = q->expiry.next_delayed;
	if (!message)
		return false;
	if (message->state == SQSQ_DELAYED) {
		if (!sqsq_timer_is_due(q, message->arrived + q->settings.delay_ns, 0))
			return false;
		sqsq_message_make_ready(q, message, SQSQ_AT_BACK);
		trace_sqsq_delay_end(q, message);
	}
	q->expiry.next_delayed = sqsq_queue_after(q, message);
	return true;
}

bool sqsq_expiry_advance(struct sqsq_queue *q)
{
	return advance_delay(q) || advance_arrivals(q) || advance_origins(q) || advance_restarts(q);
}
