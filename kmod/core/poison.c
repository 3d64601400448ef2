// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: Poison
 *
 * A message is found to be poison under its own queue's lock, but a move needs the
 * dlq's lock too, and needs memory. So the message first becomes LEAVING. It keeps its
 * place, which keeps its FIFO group waiting, and it cannot be delivered. The same call
 * then takes both locks and moves it in one step or, if the dlq has gone by then,
 * holds it where it is. At no point is it in two queues or in none.
 *
 * A caller whose cgroup has no memory to spare leaves the move to the queue's worker,
 * so that a reject never fails.
 */
#include "core/state.h"
#include "core/trace.h"

/* How often a message that is bound for a stopped dlq tries again. */
#define STOPPED_DLQ_RETRY (100 * NSEC_PER_MSEC)

static void hold(struct sqsq_queue *q, struct sqsq_message *message)
{
	sqsq_follow_poison(q, message);
	sqsq_message_park(q, message, SQSQ_HELD);
	trace_sqsq_hold(q, message);
}

/* Marks a message as bound for the dlq. Only one that has no slot can fail, with -ENOMEM. */
int sqsq_poison_send_away(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_lease *lease;

	sqsq_follow_poison(q, message);
	if (sqsq_state_has_slot(message->state, q->fifo)) {
		lease = message->lease;
		sqsq_message_slot(message)->end = KTIME_MAX;
	} else if (sqsq_pool_reserve(&q->pool, SQSQ_CLASS_SMALL_LEASE, sqsq_current_cgroup())) {
		lease = sqsq_lease_create(q, SQSQ_CLASS_SMALL_LEASE, KTIME_MAX, NULL);
		sqsq_message_index(q, message);
		sqsq_slot_take(lease, message, KTIME_MAX);
	} else {
		return -ENOMEM;
	}
	if (lease->attempt)
		sqsq_attempt_forget(q, lease->attempt);
	if (list_empty(&lease->in_leaving))
		list_add_tail(&lease->in_leaving, &q->leases.leaving);
	message->flags &= ~SQSQ_RECALLED;
	sqsq_message_park(q, message, SQSQ_LEAVING);
	return 0;
}

int sqsq_poison_apply(struct sqsq_queue *q, struct sqsq_message *message)
{
	if (sqsq_poison_policy(q) == SQSQ_POISON_DEAD_LETTER && sqsq_live_dlq(q))
		return sqsq_poison_send_away(q, message);
	hold(q, message);
	return 0;
}

static struct sqsq_message *first_leaving(struct sqsq_queue *q)
{
	struct sqsq_lease *lease, *next;
	struct sqsq_slot *slot;

	list_for_each_entry_safe(lease, next, &q->leases.leaving, in_leaving) {
		for (slot = lease->slots; slot < lease->slots + lease->used; slot++)
			if (slot->message && slot->message->state == SQSQ_LEAVING)
				return slot->message;
		list_del_init(&lease->in_leaving);
	}
	return NULL;
}

static struct sqsq_origin origin_in_dlq(const struct sqsq_queue *q, const struct sqsq_queue *dlq,
					const struct sqsq_message *message)
{
	const struct sqsq_origin *earlier = sqsq_message_origin(message);
	struct sqsq_origin origin = {
		.id = sqsq_message_id(q, message),
		.source = { q->info.id, sqsq_sequence(message) },
		.payer = earlier ? earlier->payer : NULL,
		.sent.at = earlier ? earlier->sent.at : message->arrived,
		.after_gap = sqsq_is_after_gap(message),
	};

	/*
	 * The source's owner goes on paying, or one user's failures could use up another's
	 * quota.
	 */
	if (!origin.payer && q->budget.account != dlq->budget.account)
		origin.payer = q->budget.account;
	/* An operator skips a message in order to keep it, however old it is. */
	if (dlq->settings.rules != SQSQ_RULES_SQS || (message->flags & SQSQ_MSG_SKIPPED))
		origin.sent.at = dlq->now;
	return origin;
}

/* Needs both locks. Fails only with -ENOMEM, if the pool of the dlq is empty. */
static int dead_letter(struct sqsq_queue *q, struct sqsq_queue *dlq, struct sqsq_message *message)
{
	struct sqsq_group *group = sqsq_group_get(dlq, sqsq_group_name(message->group));
	struct sqsq_origin origin = origin_in_dlq(q, dlq, message);
	struct sqsq_message *letter = group ? sqsq_message_clone(dlq, message, &origin) : NULL;

	if (!letter)
		return -ENOMEM;
	letter->node.key = ++dlq->last_sequence;
	letter->first_received_ns = message->first_received_ns;
	letter->receive_count = message->receive_count;
	letter->flags |= SQSQ_MSG_DEAD_LETTER |
			 (message->flags & (SQSQ_HISTORY_FLAGS | SQSQ_MSG_OVERTAKEN));
	if (q->fifo && sqsq_sequence(message) < message->group->overtaken_below)
		letter->flags |= SQSQ_MSG_OVERTAKEN;
	sqsq_group_sponsor(dlq, group, origin.payer);

	q->counters.dead_lettered++;
	dlq->counters.dead_letters_in++;
	trace_sqsq_dead_letter(q, message);
	sqsq_message_move_in(dlq, group, letter, &group->messages);
	sqsq_message_lose(q, message);
	return 0;
}

/* Takes both locks for a step's worth of moves. Returns false if memory has run out. */
static bool move_some(struct sqsq_queue *q, struct sqsq_queue *dlq, unsigned int *refills)
{
	struct sqsq_message *message;
	struct sqsq_lock_set both = { 1, { q } };
	unsigned int done = 0;
	int err = 0;

	sqsq_lock_set_add(&both, dlq);
	sqsq_lock_all(&both);
	if (q->dlq == dlq && !sqsq_queue_refusal(q) && !sqsq_queue_refusal(dlq))
		for (; done < SQSQ_STEP && !err && (message = first_leaving(q)); done += !err)
			err = dead_letter(q, dlq, message);
	sqsq_unlock_all(&both);
	if (done)
		*refills = 0;
	return !err || sqsq_queue_lock_and_refill(dlq, refills);
}

/* Deals with every message that is leaving. Returns false if memory has run out. */
static bool move_all(struct sqsq_queue *q)
	__must_hold(&q->lock)
{
	struct sqsq_message *message;
	unsigned int refills = 0;
	bool go_on = true;

	while (go_on && !sqsq_queue_refusal(q) && (message = first_leaving(q))) {
		struct sqsq_queue *dlq = sqsq_live_dlq(q);

		if (!dlq) {
			hold(q, message);
			sqsq_queue_relock(q);
			continue;
		}
		if (sqsq_queue_refusal(dlq)) {
			sqsq_timer_expect(q, q->now + STOPPED_DLQ_RETRY, 0);
			break;
		}
		sqsq_queue_get(dlq);
		sqsq_queue_unlock(q);
		go_on = move_some(q, dlq, &refills);
		sqsq_queue_put(dlq);
		cond_resched();
		sqsq_queue_lock(q);
	}
	return go_on || sqsq_queue_refusal(q);
}

void sqsq_poison_move(struct sqsq_queue *q)
{
	if (!move_all(q))
		sqsq_timer_expect(q, q->now, 0);
}

/* For the queue's worker. Without memory it holds the messages, so that an operator sees them. */
void sqsq_poison_move_or_hold(struct sqsq_queue *q)
{
	while (!move_all(q) && first_leaving(q))
		hold(q, first_leaving(q));
}
