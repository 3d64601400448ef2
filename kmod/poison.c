// SPDX-License-Identifier: GPL-2.0
/* Holding messages that keep failing, and moving them to the dlq. */
#include "lease.h"
#include "poison.h"
#include "retention.h"
#include "settings.h"
#include "trace.h"

/* How often a message that is bound for a stopped dlq tries again. */
#define STOPPED_DLQ_RETRY (100 * NSEC_PER_MSEC)

static void hold(struct sqsq_queue *q, struct sqsq_message *message)
{
	sqsq_message_park(q, message, SQSQ_HELD);
	trace_sqsq_hold(q, message);
}

void sqsq_poison_send_away(struct sqsq_queue *q, struct sqsq_message *message)
{
	sqsq_message_park(q, message, SQSQ_LEAVING);
	sqsq_timeline_add(&q->leaving, &message->receipt->deadline, 0);
}

void sqsq_poison_apply(struct sqsq_queue *q, struct sqsq_message *message)
{
	if (sqsq_poison_policy(q) == SQSQ_POISON_HOLD || !sqsq_live_dlq(q))
		hold(q, message);
	else
		sqsq_poison_send_away(q, message);
}

void sqsq_poison_reject(struct sqsq_queue *q, struct sqsq_message *message)
{
	q->counters.rejected++;
	sqsq_receipt_set_reason(message->receipt, SQSQ_MSG_REJECTED);
	trace_sqsq_reject(q, message);
	sqsq_poison_apply(q, message);
	if (q->fifo)
		sqsq_lease_recall_later(q, message);
}

static struct sqsq_message *first_leaving(struct sqsq_queue *q)
{
	struct sqsq_deadline *first = sqsq_timeline_first(&q->leaving);

	return first ? container_of(first, struct sqsq_receipt, deadline)->message : NULL;
}

/* With both locks. Fails only with -ENOMEM, for the dlq's pool. */
static int dead_letter(struct sqsq_queue *q, struct sqsq_queue *dlq, struct sqsq_message *message)
{
	struct sqsq_origin *origin = sqsq_message_origin(message);
	struct sqsq_receipt *receipt = message->receipt;
	struct sqsq_account *payer = origin ? origin->payer : NULL;
	struct sqsq_group *group;

	/* Whoever paid goes on paying, or one user's failures could use up another's quota. */
	if (!payer && q->budget.account != dlq->budget.account)
		payer = q->budget.account;
	group = sqsq_group_for_dead_letter(dlq, sqsq_group_name(message->group), payer);
	if (!group)
		return -ENOMEM;
	if (!origin) {
		u32 cgroup = sqsq_current_cgroup();

		origin = sqsq_pool_take(&dlq->pool, SQSQ_ORIGIN_CLASS, cgroup);
		if (!origin) {
			sqsq_group_update(dlq, group);
			return -ENOMEM;
		}
		*origin = (struct sqsq_origin){
			.message = message,
			.id = sqsq_message_id(q, message),
			.sent.at = message->arrived,
			.cgroup = cgroup,
		};
	}

	q->counters.dead_lettered++;
	trace_sqsq_dead_letter(q, message);
	if (sqsq_message_is_overtaken(q, message))
		message->marks |= SQSQ_MARK_OVERTAKEN;
	sqsq_message_note_gap(q, message);
	sqsq_message_move_out(q, message);

	if (payer && !origin->payer)
		origin->payer = sqsq_account_get(payer);
	origin->source = (struct sqsq_id){ q->info.id, message->sequence };
	receipt->origin = origin;
	receipt->flags |= SQSQ_MSG_DEAD_LETTER;
	origin->after_gap = message->marks & SQSQ_MARK_AFTER_GAP;
	message->marks = (message->marks & ~SQSQ_MARK_AFTER_GAP) | SQSQ_MARK_MOVED;
	message->sequence = ++dlq->last_sequence;
	sqsq_message_move_in(dlq, group, message, &group->messages);
	/* An operator skips a message in order to keep it, however old it is. */
	if (dlq->settings.rules != SQSQ_RULES_SQS || (receipt->flags & SQSQ_MSG_SKIPPED))
		origin->sent.at = dlq->now;
	else if (!dlq->fifo)
		sqsq_retention_backdate(dlq, origin);
	dlq->counters.dead_letters_in++;
	trace_sqsq_move_in(dlq, message);
	return 0;
}

/* Takes both locks for a step's worth of moves. Returns false if memory has run out. */
static bool move_some(struct sqsq_queue *q, struct sqsq_queue *dlq, unsigned int *refills)
{
	struct sqsq_message *message;
	unsigned int done;
	bool go_on = true;
	int err = 0;

	sqsq_queue_lock_pair(q, dlq);
	for (done = 0; done < SQSQ_STEP && q->dlq == dlq && !q->refusal && !dlq->refusal; done++) {
		message = first_leaving(q);
		if (!message)
			break;
		err = dead_letter(q, dlq, message);
		if (err)
			break;
		*refills = 0;
	}
	sqsq_queue_unlock_pair(q, dlq);

	if (err) {
		sqsq_queue_lock(dlq);
		go_on = sqsq_queue_refill(dlq, refills);
		sqsq_queue_unlock(dlq);
	}
	return go_on;
}

/* Deals with every message that is leaving. Returns false if memory has run out. */
static bool move_all(struct sqsq_queue *q)
	__must_hold(&q->lock)
{
	struct sqsq_message *message;
	unsigned int refills = 0;
	bool go_on = true;

	while (go_on && !q->refusal && (message = first_leaving(q))) {
		struct sqsq_queue *dlq = sqsq_live_dlq(q);

		if (!dlq) {
			hold(q, message);
			sqsq_queue_relock(q);
			continue;
		}
		if (READ_ONCE(dlq->refusal)) {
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
	return go_on || q->refusal;
}

void sqsq_poison_move_now(struct sqsq_queue *q)
{
	if (!move_all(q))
		sqsq_timer_expect(q, q->now, 0);
}

/* For the worker. If even that finds no memory, holding at least shows the message. */
void sqsq_poison_finish_moves(struct sqsq_queue *q)
{
	while (!move_all(q) && first_leaving(q))
		hold(q, first_leaving(q));
}
