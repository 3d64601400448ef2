// SPDX-License-Identifier: GPL-2.0
/* Choosing the messages of a receive, and leasing them. */
#include "attempt.h"
#include "deliver.h"
#include "express.h"
#include "poison.h"
#include "trace.h"

/*
 * A tenant that holds leases lets this many picks for each of them go to those
 * that hold none, up to a limit. So it cannot starve, yet slow work gains one
 * more consumer ever more slowly.
 */
#define YIELD_PER_LEASE	8
#define YIELD_MAX	256

/* The state of one hold of the lock. */
struct turn {
	struct sqsq_terms terms;
	struct sqsq_attempt *attempt;	/* to add the leases to, or NULL */
	u64 visit;			/* with one_per_group, marks the groups that gave one */
	unsigned int max;
	bool express;			/* the express lane is open */
};

static __always_inline struct sqsq_group *pick_group(struct sqsq_queue *q, u64 visit)
{
	struct sqsq_group *first = sqsq_group_first(q, SQSQ_FIRST_IN_LINE);
	struct sqsq_group *second = sqsq_group_first(q, SQSQ_SECOND_IN_LINE);

	/* A tenant goes to the back after its turn, so if this one has had it, all have. */
	if (likely(!second) || (visit && second->visit == visit))
		return first;
	if (first && q->groups.passed_over++ <
		     min_t(unsigned long, YIELD_PER_LEASE * second->count[SQSQ_LEASED], YIELD_MAX))
		return first;
	q->groups.passed_over = 0;
	return second;
}

static void add_record(struct sqsq_queue *q, struct sqsq_reply *reply,
		       const struct sqsq_receipt *receipt)
{
	const struct sqsq_message *message = receipt->message;

	sqsq_reply_add(reply, q, message)->handle =
		sqsq_handle_make(q, message->sequence, receipt->lease);
}

static noinline int take(struct sqsq_queue *q, struct sqsq_delivery *delivery,
			 const struct turn *turn, struct sqsq_message *message)
{
	int err = sqsq_reply_reserve(&delivery->reply, message);
	struct sqsq_receipt *receipt;

	if (err) {
		delivery->needed = sqsq_record_size(message);
		return err;
	}
	receipt = sqsq_receipt_ensure(q, message);
	if (!receipt)
		return -ENOMEM;
	sqsq_lease_start(q, message, &turn->terms);
	add_record(q, &delivery->reply, receipt);
	if (turn->attempt)
		sqsq_attempt_add(turn->attempt, receipt);
	trace_sqsq_receive(q, message);
	return 0;
}

static __always_inline u32 tries_of(const struct sqsq_message *message)
{
	return message->receipt ? message->receipt->tries : 0;
}

/* The message that a group gives after the one just @taken, if it gives another. */
static __always_inline struct sqsq_message *next_in_run(struct sqsq_queue *q,
							struct sqsq_message *taken)
{
	struct sqsq_message *next = sqsq_group_after(taken);

	if (!next)
		return NULL;
	if (!q->fifo)
		return tries_of(next) < q->max_receives ? next : NULL;
	/* A last delivery is made alone, so that no message is given up for another's fault. */
	if (next->state != SQSQ_READY || taken->receipt->tries >= q->max_receives ||
	    tries_of(next) + 1 >= q->max_receives)
		return NULL;
	return next;
}

/* Tenants take turns, and with max_receives 1 every FIFO delivery is a last one. */
static __always_inline bool gives_only_one(const struct sqsq_queue *q, const struct turn *turn)
{
	return turn->visit || (q->fifo ? q->max_receives == 1 : sqsq_queue_available_groups(q) > 1);
}

/* Returns the last message that the express lane takes from @message on, or NULL. */
static __always_inline struct sqsq_message *take_express(struct sqsq_queue *q,
							 struct sqsq_reply *reply,
							 const struct turn *turn,
							 struct sqsq_message *message,
							 bool has_groups)
{
	unsigned int max = turn->visit ? 1 : turn->max - reply->count;
	size_t size;

	if (unlikely(!turn->express))
		return NULL;
	if (!has_groups)
		return sqsq_is_untouched(message) ?
		       sqsq_take_run(q, reply, &turn->terms, message, max) : NULL;
	size = sqsq_express_take(q, &turn->terms, message, (struct sqsq_record *)reply->last->end,
				 sqsq_reply_space(reply), true);
	if (unlikely(!size))
		return NULL;
	sqsq_reply_note_added(reply, 1, size);
	return message;
}

static __always_inline int take_from(struct sqsq_queue *q, struct sqsq_delivery *delivery,
				     const struct turn *turn, struct sqsq_group *group,
				     bool has_groups)
{
	struct sqsq_message *message = sqsq_group_next(q, group), *last;
	struct sqsq_reply *reply = &delivery->reply;
	u8 place = group->place;
	bool took = false;
	int err = 0;

	if (unlikely(tries_of(message) >= q->max_receives)) {
		sqsq_poison_apply(q, message);
		return ++delivery->poisoned % SQSQ_STEP ? 0 : -EAGAIN;
	}
	do {
		last = take_express(q, reply, turn, message, has_groups);
		if (unlikely(!last)) {
			err = take(q, delivery, turn, message);
			if (err && !took)
				return err;
			last = message;
		}
		took = true;
	} while (!err && (message = next_in_run(q, last)) && reply->count < turn->max &&
		 !gives_only_one(q, turn));

	if (unlikely(turn->visit) && !q->fifo)
		group->visit = turn->visit;
	if (has_groups)
		sqsq_group_update_after_take(q, group);
	/* From the first line that has moved it already. */
	if (unlikely(place == SQSQ_SECOND_IN_LINE) && group->place == place) {
		sqsq_unlink(&group->in_place);
		sqsq_link_before(&group->in_place, &q->groups.lists[place]);
	}
	return err;
}

static __always_inline int take_from_shared(struct sqsq_queue *q, struct sqsq_delivery *delivery,
					    const struct turn *turn)
{
	struct sqsq_group *group = q->groups.shared;
	int err = 0;

	while (!err && delivery->reply.count < turn->max && group->next &&
	       !(turn->visit && group->visit == turn->visit))
		err = take_from(q, delivery, turn, group, false);
	return err;
}

static noinline int take_from_groups(struct sqsq_queue *q, struct sqsq_delivery *delivery,
				     const struct turn *turn)
{
	struct sqsq_group *group;
	int err = 0;

	while (!err && delivery->reply.count < turn->max && (group = pick_group(q, turn->visit)))
		err = take_from(q, delivery, turn, group, true);
	return err;
}

/* Gives the same messages and handles as before: all of them, or none. */
static noinline int repeat(struct sqsq_queue *q, struct sqsq_delivery *delivery,
			   struct sqsq_attempt *attempt, const struct sqsq_terms *terms)
{
	struct sqsq_receipt *receipt;
	u64 size = 0;
	int err;

	for (receipt = attempt->first; receipt; receipt = receipt->next_in_attempt)
		size += sqsq_record_size(receipt->message);
	/* It fitted a buffer once, so this cannot overflow. */
	delivery->needed = size;
	if (size > delivery->reply.room)
		return -SQSQ_E_SHORT_BUFFER;

	delivery->repeated = true;
	for (receipt = attempt->first; receipt; receipt = receipt->next_in_attempt) {
		err = sqsq_reply_reserve(&delivery->reply, receipt->message);
		if (err)
			return err;
		add_record(q, &delivery->reply, receipt);
	}
	attempt->repeated = true;
	for (receipt = attempt->first; receipt; receipt = receipt->next_in_attempt)
		sqsq_lease_renew(q, receipt, terms);
	return 0;
}

/*
 * Leases what it can into the reply. If that is nothing, an error says why:
 * SQSQ_E_SHORT_BUFFER, ENOMEM, or EAGAIN after a step's worth of poison.
 */
int sqsq_deliver(struct sqsq_queue *q, struct sqsq_delivery *delivery)
{
	struct turn turn __uninitialized;
	int err;

	lockdep_assert_held(&q->lock);
	turn.terms = sqsq_terms(q, delivery->visibility_ns, delivery->holder);
	turn.attempt = NULL;
	if (unlikely(delivery->has_attempt_id)) {
		turn.attempt = sqsq_attempt_find(q, delivery->attempt_id, delivery->max);
		if (turn.attempt)
			return repeat(q, delivery, turn.attempt, &turn.terms);
	}
	if (unlikely(q->paused || sqsq_queue_at_lease_limit(q)))
		return 0;
	if (unlikely(delivery->has_attempt_id)) {
		turn.attempt = sqsq_attempt_create(q, delivery->attempt_id);
		if (!turn.attempt)
			return -ENOMEM;
	}
	turn.visit = unlikely(delivery->one_per_group) ? ++q->last_visit : 0;
	turn.max = min_t(u64, delivery->max, q->settings.max_in_flight - q->count[SQSQ_LEASED]);
	turn.express = !turn.attempt && sqsq_may_express_take(q, &turn.terms);

	if (q->groups.alone)
		err = take_from_shared(q, delivery, &turn);
	else
		err = take_from_groups(q, delivery, &turn);

	if (likely(delivery->reply.count)) {
		sqsq_note_deliveries(q, &turn.terms, delivery->reply.count);
		return 0;
	}
	if (turn.attempt)
		sqsq_attempt_forget(q, turn.attempt);
	return err;
}
