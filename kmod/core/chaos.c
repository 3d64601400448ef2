// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: Chaos
 *
 * A queue can misbehave on request, in the ways that SQS may, so that a consumer's author
 * can test against them. Each fault is made of the ordinary changes of state, so none
 * can lose a message. The dice are thrown only in calls, and never by the timer, so one
 * seed and one sequence of calls give the same faults. All of this needs the lock.
 */
#include <linux/hash.h>

#include "core/state.h"

/* A receive that reorders takes any one of a tenant's next so many messages. */
#define REORDER_WINDOW 8

bool sqsq_chaos_is_valid(u64 chaos, bool fifo)
{
	enum sqsq_fault fault;

	for (fault = 0; fault < SQSQ_FAULTS; fault++)
		if (SQSQ_CHAOS_PERCENT(chaos, fault) > 100)
			return false;
	return !fifo || !(SQSQ_CHAOS_PERCENT(chaos, SQSQ_FAULT_DUPLICATE) |
			  SQSQ_CHAOS_PERCENT(chaos, SQSQ_FAULT_REORDER));
}

void sqsq_chaos_start(struct sqsq_queue *q)
{
	/* The generator mixes little, so seeds that are close would start alike. */
	prandom_seed_state(&q->dice, hash_32(SQSQ_CHAOS_SEED_OF(q->settings.chaos) + 1, 32));
}

static bool strikes(struct sqsq_queue *q, enum sqsq_fault fault)
{
	unsigned int percent = SQSQ_CHAOS_PERCENT(q->settings.chaos, fault);

	return percent && prandom_u32_state(&q->dice) % 100 < percent;
}

/* Called for a delete. Returns true if the message is to come again, which it does only once. */
bool sqsq_chaos_duplicate(struct sqsq_queue *q, struct sqsq_message *message)
{
	if ((message->flags & SQSQ_DUPLICATED) || !strikes(q, SQSQ_FAULT_DUPLICATE))
		return false;
	sqsq_message_make_ready(q, message, SQSQ_AT_BACK);
	message->flags |= SQSQ_DUPLICATED;
	sqsq_message_set_reason(message, 0);
	message->receive_count = 0;
	message->tries = 0;
	message->first_received_ns = 0;
	sqsq_retention_apply(q, message);
	return true;
}

/* Called before a receive takes from a tenant, and may move a later message to its front. */
void sqsq_chaos_reorder(struct sqsq_queue *q, struct sqsq_group *tenant)
{
	struct sqsq_message *message = tenant->next;
	unsigned int ahead;

	if (!strikes(q, SQSQ_FAULT_REORDER))
		return;
	ahead = prandom_u32_state(&q->dice) % min(tenant->count[SQSQ_READY], REORDER_WINDOW + 0U);
	if (!ahead)
		return;
	while (ahead--)
		message = sqsq_group_after(message);
	sqsq_message_make_ready(q, message, SQSQ_AT_FRONT);
}

/*
 * Called for a message that has just been leased. Returns true if it has ended the lease
 * already. Only a first delivery is ended so, which lets a consumer make progress. It does
 * not count towards max_receives, so it causes no dead letter.
 */
bool sqsq_chaos_redeliver(struct sqsq_queue *q, struct sqsq_message *message)
{
	if (message->receive_count > 1 || message->tries >= q->max_receives ||
	    !strikes(q, SQSQ_FAULT_REDELIVER))
		return false;
	sqsq_message_uncount(message);
	sqsq_message_slot(message)->end = q->now;
	sqsq_lease_refile(q, message->lease);
	return true;
}

/* Called for a receive that may not wait. Returns true if it is to find nothing. */
bool sqsq_chaos_empty(struct sqsq_queue *q)
{
	if (!sqsq_queue_ready_groups(q) || !strikes(q, SQSQ_FAULT_EMPTY))
		return false;
	/* Otherwise an edge-triggered poller would never hear of those messages again. */
	q->waiters.newly_ready++;
	return true;
}
