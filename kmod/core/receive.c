// SPDX-License-Identifier: GPL-2.0
/* Choosing the messages of a receive, leasing them, and waiting if there are none. */
#include <linux/sched/signal.h>

#include "core/record.h"
#include "core/state.h"
#include "core/trace.h"

/*
 * A tenant that holds leases waits while tenants that hold none get this many picks for
 * each of its leases, up to a limit. So it never starves, but the more consumers it
 * occupies, the longer it waits for another.
 */
#define YIELD_PER_LEASE	8
#define YIELD_MAX	256

/* A step ends with one of these if the receive can go on once it has dropped the lock. */
#define STEP_IS_OVER	(-EAGAIN)
#define CHUNK_IS_FULL	(-ENOSPC)
#define ATTEMPT_CHANGED	(-ESTALE)

/* A message was taken, but this receive must not take the next one of its group with it. */
#define RUN_IS_OVER	1

/* What the leases of one hold of the lock have in common. */
struct step {
	ktime_t end;
	u64 now_ns;			/* on the wall clock */
	unsigned long left;		/* messages that it may still take */
	u64 special;			/* not zero if every delivery needs take_any() */
};

static struct sqsq_holder *holder_of(struct sqsq_client *client)
{
	return READ_ONCE(client->release_on_close) ? &client->holder : NULL;
}

static __always_inline struct sqsq_group *pick_group(struct sqsq_queue *q, u64 visit, bool fifo)
{
	struct sqsq_group *ready = sqsq_group_first(q, SQSQ_READY_LIST);
	struct sqsq_group *busy = fifo ? NULL : sqsq_group_first(q, SQSQ_BUSY_LIST);

	/* A tenant goes to the back after its turn, so if the first has had one, all have. */
	if (!busy || (visit && busy->visit == visit))
		return ready;
	if (ready && q->groups.passed_over++ < min(YIELD_PER_LEASE * (u64)busy->count[SQSQ_LEASED],
						   (u64)YIELD_MAX))
		return ready;
	q->groups.passed_over = 0;
	return busy;
}

/* Returns NULL without memory. */
static noinline struct sqsq_lease *add_lease(struct sqsq_queue *q, struct sqsq_receive *receive,
					     unsigned long wanted, ktime_t end)
{
	bool for_one = wanted == 1 || q->count[SQSQ_READY] == 1;
	unsigned int class = for_one ? SQSQ_CLASS_SMALL_LEASE : SQSQ_CLASS_LEASE;
	struct sqsq_lease *lease;

	if (!sqsq_pool_reserve(&q->pool, class, sqsq_current_cgroup()))
		return NULL;
	lease = sqsq_lease_create(q, class, end, holder_of(receive->client));
	if (receive->last)
		receive->last->next = lease;
	else
		receive->first = lease;
	receive->last = lease;
	return lease;
}

/* Leases the message that is next in its group, and adds its record. See sqsq_reply_add(). */
static __always_inline int take(struct sqsq_queue *q, struct sqsq_receive *receive,
				struct step step, struct sqsq_group *group,
				struct sqsq_message *message, bool first, bool fifo)
{
	size_t size = sqsq_record_size(group, message);
	int err = sqsq_reply_check(&receive->reply, message, size, first);
	struct sqsq_lease *lease = receive->last;

	if (unlikely(err))
		return err;
	if (unlikely(!lease || lease->used == lease->capacity)) {
		lease = add_lease(q, receive, step.left, step.end);
		if (unlikely(!lease))
			return -ENOMEM;
	}
	sqsq_message_lease(q, group, message, lease, step.end, step.now_ns, first, fifo);
	sqsq_reply_add(&receive->reply, q, group, message, size, lease->number, first, fifo);
	trace_sqsq_receive(q, message);
	return 0;
}

static noinline int take_any(struct sqsq_queue *q, struct sqsq_receive *receive,
			     struct sqsq_message *message, ktime_t end, u64 now_ns,
			     unsigned long left)
{
	int err = take(q, receive, (struct step){ end, now_ns, left }, message->group, message,
		       false, q->fifo);

	if (err || likely(!q->settings.chaos))
		return err;
	/*
	 * No later message may overtake a FIFO message that comes again, and a tenant's
	 * next message may have to be reordered.
	 */
	return sqsq_chaos_redeliver(q, message) || !q->fifo ? RUN_IS_OVER : 0;
}

/* Whether a receive that has taken @taken may take @next from the same group. */
static __always_inline bool follows(const struct sqsq_queue *q, const struct sqsq_message *taken,
				    const struct sqsq_message *next, bool fifo)
{
	if (!fifo)
		return next->tries < q->max_receives;
	/*
	 * A last delivery is made alone, so that no message is dead-lettered for another's
	 * fault.
	 */
	return next->state == SQSQ_READY && taken->tries < q->max_receives &&
	       next->tries + 1 < q->max_receives;
}

/* Takes @message and what follows it in its group, and gives the next group its turn. */
static __always_inline int take_run(struct sqsq_queue *q, struct sqsq_receive *receive,
				    struct step *step, struct sqsq_group *group,
				    struct sqsq_message *message, bool fifo)
{
	/* Tenants take turns. */
	bool only_one = receive->visit || (!fifo && sqsq_queue_ready_groups(q) > 1);
	unsigned long left = step->left, stop_at = only_one ? left - 1 : 0;
	struct sqsq_message *taken = NULL;
	u8 place = group->place;
	int err;

	do {
		if (likely(!(message->history | step->special)))
			err = take(q, receive, *step, group, message, true, fifo);
		else
			err = take_any(q, receive, message, step->end, step->now_ns, step->left);
		if (unlikely(err < 0))
			break;
		if (unlikely(err == RUN_IS_OVER)) {
			only_one = true;
			stop_at = step->left - 1;
			err = 0;
		}
		taken = message;
		message = fifo ? sqsq_group_after(taken) : group->next;
	} while (--step->left != stop_at && message && follows(q, taken, message, fifo));
	if (unlikely(!taken))
		return err;

	/* Nobody else can take from a FIFO group now, so the next step may go on with it. */
	if (fifo)
		receive->last_taken = only_one ? 0 : sqsq_sequence(taken);
	else if (unlikely(receive->visit))
		group->visit = receive->visit;
	sqsq_group_note_leased(q, group, left - step->left, fifo);
	sqsq_group_refile(q, group, fifo);
	if (!fifo && place == SQSQ_BUSY_LIST && group->place == place &&
	    q->groups.listed[place] > 1)
		list_move_tail(&group->in_place, &q->groups.lists[place]);
	return err;
}

/* Returns the FIFO message that an earlier step would have taken next, if it is still next. */
static noinline struct sqsq_message *resume_run(struct sqsq_queue *q, struct sqsq_receive *receive)
{
	struct sqsq_message *taken = sqsq_message_find(q, receive->last_taken), *next;

	if (!taken || taken->state != SQSQ_LEASED || taken->lease != receive->last ||
	    taken->group->paused)
		return NULL;
	next = sqsq_group_after(taken);
	return next && follows(q, taken, next, true) ? next : NULL;
}

/* Takes up to step->left messages. */
static __always_inline int take_some(struct sqsq_queue *q, struct sqsq_receive *receive,
				     struct step *step, bool fifo)
{
	struct sqsq_message *message = NULL;
	int err;

	if (fifo && unlikely(receive->last_taken))
		message = resume_run(q, receive);
	do {
		struct sqsq_group *group = message ? message->group :
						     pick_group(q, receive->visit, fifo);

		if (!group)
			return 0;
		if (!fifo && unlikely(q->settings.chaos))
			sqsq_chaos_reorder(q, group);
		if (!message)
			message = fifo ? list_first_entry(&group->messages, typeof(*message),
							  in_group) : group->next;
		if (likely(message->tries < q->max_receives))
			err = take_run(q, receive, step, group, message, fifo);
		else
			err = sqsq_poison_apply(q, message) ?:
			      ++receive->poisoned % SQSQ_STEP ? 0 : STEP_IS_OVER;
		message = NULL;
	} while (step->left && !err);
	return err;
}

/* Repeats an earlier receive, with the same messages and handles: all of them, or none. */
static noinline int repeat_some(struct sqsq_queue *q, struct sqsq_receive *receive,
				struct sqsq_attempt *attempt, ktime_t end)
{
	struct sqsq_reply *reply = &receive->reply;
	unsigned int slot = reply->count, done;
	struct sqsq_lease *lease = attempt->first;

	reply->needed = attempt->size;
	if (!reply->count && attempt->size > reply->room)
		return -SQSQ_E_SHORT_BUFFER;
	receive->repeated = lease->number;
	for (done = 0; reply->count < attempt->count; done++, slot++) {
		struct sqsq_message *message;

		for (; slot >= lease->used; lease = lease->next)
			slot -= lease->used;
		message = lease->slots[slot].message;
		if (done == SQSQ_STEP)
			return STEP_IS_OVER;
		if (sqsq_reply_copy_message(reply, q, message, lease->number))
			return CHUNK_IS_FULL;
	}
	for (lease = attempt->first; lease; lease = lease->next)
		sqsq_lease_renew(q, lease, end, holder_of(receive->client));
	return 0;
}

/* How long the receive may wait: zero for a short poll. */
static u64 wait_of(const struct sqsq_queue *q, const struct sqsq_receive *receive)
{
	if (receive->timeout.wait_ns || (receive->flags & SQSQ_WAIT_GIVEN))
		return receive->timeout.wait_ns;
	return q->settings.wait_ns;
}

/* Does what one hold of the lock allows. Returns 0 if there is no more to be had for now. */
static __always_inline int take_step(struct sqsq_queue *q, struct sqsq_receive *receive)
{
	unsigned int count = receive->reply.count;
	struct step step = {
		.end = q->now + (receive->flags & SQSQ_VISIBILITY_GIVEN ? receive->visibility_ns :
									 q->settings.visibility_ns),
	};
	int err = sqsq_queue_refusal(q);
	u64 wanted;

	if (unlikely(err))
		return err;
	if (unlikely(receive->has_attempt_id) && !receive->first) {
		struct sqsq_attempt *attempt = sqsq_attempt_find(q, receive->attempt_id,
								 receive->max);

		if (receive->repeated && (!attempt || attempt->first->number != receive->repeated))
			return ATTEMPT_CHANGED;
		if (attempt)
			return repeat_some(q, receive, attempt, step.end);
	}
	if (unlikely(q->paused || sqsq_queue_at_lease_limit(q)))
		return 0;
	if (unlikely(q->settings.chaos) && !count && !wait_of(q, receive) && sqsq_chaos_empty(q))
		return 0;
	if (unlikely(receive->has_attempt_id) &&
	    !sqsq_pool_reserve(&q->pool, SQSQ_ATTEMPT_CLASS, sqsq_current_cgroup()))
		return -ENOMEM;
	if (unlikely(receive->flags & SQSQ_ONE_PER_GROUP)) {
		/* Another call's marks may have replaced those of an earlier step. */
		if (count && receive->visit != q->groups.last_visit)
			return 0;
		receive->visit = count ? receive->visit : ++q->groups.last_visit;
	}
	wanted = min_t(u64, receive->max - count,
		       q->settings.max_in_flight - q->count[SQSQ_LEASED]);
	step.left = min_t(u64, wanted, SQSQ_STEP);
	step.now_ns = ktime_mono_to_real(q->now);
	step.special = q->settings.chaos | (q->max_receives == 1) |
		       (current_user_ns() != &init_user_ns);

	err = q->fifo ? take_some(q, receive, &step, true) : take_some(q, receive, &step, false);
	q->counters.received += receive->reply.count - count;
	return err ?: !step.left && wanted > SQSQ_STEP ? STEP_IS_OVER : 0;
}

/* Drops the lock between two steps. Returns an error if the receive has to end here. */
static int between_steps(struct sqsq_queue *q, struct sqsq_receive *receive, int reason)
	__must_hold(&q->lock)
{
	struct sqsq_lease *lease;
	int err = 0;

	for (lease = receive->first; lease; lease = lease->next)
		lease->receiving = true;
	receive->purges = q->purges;
	sqsq_queue_unlock(q);
	if (reason == ATTEMPT_CHANGED) {
		sqsq_reply_clear(&receive->reply);
		receive->repeated = 0;
	} else if (reason == CHUNK_IS_FULL && !sqsq_reply_extend(&receive->reply)) {
		err = -ENOMEM;
	}
	cond_resched();
	sqsq_queue_lock(q);
	if (receive->first && receive->purges != q->purges) {
		receive->first = NULL;
		return -SQSQ_E_GONE;
	}
	return err ?: fatal_signal_pending(current) ? -EINTR : 0;
}

/* Completes the leases of a receive that has an attempt id, or has dropped the lock on the way. */
static noinline void finish_leases(struct sqsq_queue *q, struct sqsq_receive *receive)
{
	const struct sqsq_chunk *oldest = receive->reply.chunk;
	struct sqsq_lease *lease, *next;
	bool dropped_lock = receive->first->receiving, untouched = true;

	for (lease = receive->first; lease; lease = next) {
		next = lease->next;
		lease->receiving = false;
		untouched &= !lease->ended && list_empty(&lease->in_leaving);
		if (lease->ended == lease->used)
			sqsq_lease_free(q, lease);
		else if (dropped_lock)
			sqsq_lease_refile(q, lease);
	}
	while (oldest->older)
		oldest = oldest->older;
	if (receive->has_attempt_id && untouched && !sqsq_queue_refusal(q) &&
	    sqsq_pool_reserve(&q->pool, SQSQ_ATTEMPT_CLASS, sqsq_current_cgroup()))
		sqsq_attempt_add(q, receive->attempt_id, receive->first, receive->reply.count,
				 oldest->room_at_start - receive->reply.room);
}

/*
 * After a step that has given nothing, and ended with @err. Returns 1 if another step is
 * worth trying, and otherwise the result of the receive.
 */
static int wait_or_give_up(struct sqsq_queue *q, struct sqsq_receive *receive, int err)
{
	bool limited = sqsq_queue_at_lease_limit(q), may_wait;

	if (receive->poisoned) {
		receive->poisoned = 0;
		sqsq_poison_move(q);
		/* With the poison out of the way, its group may have more. */
		return between_steps(q, receive, 0) ?: 1;
	}
	if (err == -ENOMEM)
		return sqsq_queue_refill(q, &receive->refills) ? 1 : err;
	if (err)
		return err;
	if (limited && !receive->was_limited) {
		receive->was_limited = true;
		q->counters.limited_receives++;
	}
	receive->timeout.wait_ns = wait_of(q, receive);
	receive->flags |= SQSQ_WAIT_GIVEN;
	may_wait = sqsq_timeout_has_time(&receive->timeout, q->now);
	/* A post wakes nobody, so producers have to send while this caller sleeps or polls. */
	if ((may_wait || waitqueue_active(&q->waiters.readable)) && sqsq_rings_close(q))
		return 1;
	if (may_wait)
		return sqsq_wait_for_message(receive->client, receive->max,
					     receive->timeout.deadline) ?: 1;
	if (limited && !receive->timeout.wait_ns)
		return -SQSQ_E_IN_FLIGHT;
	q->counters.empty_receives++;
	return 0;
}

/*
 * After a step that ended with @err, or gave nothing. Returns 1 if another step follows,
 * and otherwise the result of the receive.
 */
static noinline int after_step(struct sqsq_queue *q, struct sqsq_receive *receive, int err)
{
	bool goes_on = err == STEP_IS_OVER || err == CHUNK_IS_FULL || err == ATTEMPT_CHANGED;

	if (!receive->reply.count && !receive->repeated)
		return wait_or_give_up(q, receive, err);
	if (goes_on) {
		err = between_steps(q, receive, err);
		if (!err)
			return 1;
	}
	/* New leases are delivered even after an error, but a repeat must be complete. */
	return receive->repeated ? err : 0;
}

/* Returns 0, with what there is in the reply, or an error, having leased nothing. */
int sqsq_receive(struct sqsq_receive *receive)
{
	struct sqsq_queue *q = receive->client->queue;
	int result;

	receive->first = NULL;
	receive->last = NULL;
	receive->last_taken = 0;
	receive->visit = 0;
	receive->repeated = 0;
	receive->refills = 0;
	receive->poisoned = 0;
	receive->was_limited = false;

	sqsq_queue_lock(q);
	receive->client->spin.receives++;
	if (receive->deletes.count)
		sqsq_delete(q, &receive->deletes);
	do {
		result = take_step(q, receive);
		if (unlikely(result || !receive->reply.count))
			result = after_step(q, receive, result);
	} while (result > 0);
	if (receive->first && unlikely(receive->first->receiving || receive->has_attempt_id))
		finish_leases(q, receive);
	if (unlikely(receive->poisoned))
		sqsq_poison_move(q);
	sqsq_queue_unlock(q);
	return result;
}
