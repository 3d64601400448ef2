// SPDX-License-Identifier: GPL-2.0
/* Checking all the entries of an exchange, and then committing all of them. */
#include "core/enqueue.h"
#include "core/exchange.h"

/* How far one round of checks has got. */
struct progress {
	struct sqsq_promise *end;	/* of those made */
	struct sqsq_send *send;		/* of the @draft that failed, or NULL */
	struct sqsq_draft *draft;
};

static struct shape shape_of(const struct sqsq_queue *q)
{
	return (struct shape){ q->fifo, false };
}

static void hold(struct sqsq_queue *q, struct sqsq_promise *promise)
{
	const struct sqsq_plan *plan = &promise->plan;

	promise->bytes = sqsq_class_cost(plan->class) + plan->extra_cost;
	promise->woke_group = plan->group->place == SQSQ_IDLE;
	if (promise->woke_group) {
		sqsq_group_move(q, plan->group, SQSQ_BLOCKED, q->fifo);
		promise->bytes -= plan->group->cost;
	}
	q->budget.used += promise->bytes;
	promise->message = sqsq_pool_take(&q->pool, plan->class);
	promise->lease = plan->delay_ns && !q->fifo ?
			 sqsq_pool_take(&q->pool, SQSQ_CLASS_SMALL_LEASE) : NULL;
	promise->dedup_block = NULL;
	promise->dedup_unused = q->dedup.unused;
	if (plan->dedup.bucket && !q->dedup.unused) {
		promise->dedup_block = sqsq_pool_take(&q->pool, SQSQ_CLASS_DEDUP_BLOCK);
		q->dedup.unused = SQSQ_DEDUP_BLOCK_IDS;
	}
	q->dedup.unused -= !!plan->dedup.bucket;
}

/* Undoes hold(). Promises must be given back in the reverse order. */
static void give_back(struct sqsq_queue *q, const struct sqsq_promise *promise)
{
	const struct sqsq_plan *plan = &promise->plan;

	q->budget.used -= promise->bytes;
	q->dedup.unused = promise->dedup_unused;
	sqsq_pool_push(&q->pool, plan->class, promise->message, plan->cgroup);
	if (promise->lease)
		sqsq_pool_push(&q->pool, SQSQ_CLASS_SMALL_LEASE, promise->lease, plan->cgroup);
	if (promise->dedup_block)
		sqsq_pool_push(&q->pool, SQSQ_CLASS_DEDUP_BLOCK, promise->dedup_block,
			       plan->cgroup);
}

/* No check follows the @last draft, so that one holds nothing. */
static int check_send(struct sqsq_send *send, const struct sqsq_draft *last,
		      struct progress *progress)
{
	struct sqsq_queue *q = send->client->queue;
	struct sqsq_draft *draft;

	for (draft = send->drafts; draft < send->drafts + send->count; draft++) {
		struct sqsq_promise *promise = progress->end;
		int status;

		start_plan(send, q, &promise->plan);
		status = check(send, q, draft, &promise->plan, shape_of(q));
		if (status < 0) {
			progress->send = send;
			progress->draft = draft;
			return status;
		}
		promise->q = q;
		promise->draft = draft;
		promise->holds = !status && draft != last;
		promise->woke_group = false;
		if (promise->holds)
			hold(q, promise);
		progress->end++;
	}
	return 0;
}

static int check_all(struct sqsq_exchange *exchange, struct progress *progress)
{
	int err = sqsq_check_deletes(exchange->source, &exchange->deletes);
	unsigned int i;

	for (i = 0; i < exchange->send_count && !err; i++) {
		struct sqsq_send *send = &exchange->sends[i];

		err = check_send(send, i + 1 == exchange->send_count ?
				 &send->drafts[send->count - 1] : NULL, progress);
	}
	return err;
}

/*
 * Commits one draft. It looks for a duplicate again, because an earlier entry of the
 * exchange may have had the same dedup id, or may have made the table grow.
 */
static void keep_promise(struct sqsq_queue *q, struct sqsq_promise *promise)
{
	struct sqsq_draft *draft = promise->draft;

	draft->status = check_duplicate(q, draft, &promise->plan, shape_of(q)) ?: SQSQ_DONE;
	if (draft->status == SQSQ_DONE)
		commit(q, draft, &promise->plan, shape_of(q));
	else
		note_duplicate(q, draft, &promise->plan);
}

/* Makes the failed draft ask for the room that the whole exchange needs in its queue so far. */
static int add_up_room(const struct sqsq_exchange *exchange, struct progress *progress)
{
	struct sqsq_queue *q = progress->send->client->queue;
	const struct sqsq_promise *promise;

	for (promise = exchange->promises; promise < progress->end; promise++)
		if (promise->q == q && promise->holds)
			progress->send->cost += sqsq_class_cost(promise->plan.class) +
						promise->plan.extra_cost;
	return sqsq_queue_refusal_of(q, progress->send->cost);
}

/* Needs the locks of all the queues. */
static int try_exchange(struct sqsq_exchange *exchange, struct progress *progress)
{
	int err = check_all(exchange, progress);
	struct sqsq_promise *promise;
	unsigned int i;

	if (err == -SQSQ_E_FULL)
		err = add_up_room(exchange, progress);
	for (promise = progress->end; promise-- > exchange->promises;)
		if (promise->holds)
			give_back(promise->q, promise);
	for (promise = exchange->promises; promise < progress->end && !err; promise++)
		keep_promise(promise->q, promise);
	for (promise = exchange->promises; promise < progress->end; promise++)
		if (promise->woke_group)
			sqsq_group_update(promise->q, promise->plan.group);
	for (i = 0; i < exchange->send_count && !err; i++)
		exchange->sends[i].client->refused_cost = 0;
	if (!err && exchange->deletes.count)
		sqsq_delete(exchange->source, &exchange->deletes);
	return err;
}

/* Returns 0 if it is worth another try. */
static noinline int overcome(struct sqsq_exchange *exchange, const struct progress *progress,
			     int err, unsigned int *refills)
{
	struct sqsq_send *send = progress->send;

	if (!send)
		return err;
	sqsq_queue_lock(send->client->queue);
	send->timeout = exchange->timeout;
	err = sqsq_send_overcome(send, progress->draft, err, refills);
	exchange->timeout = send->timeout;
	sqsq_queue_unlock(send->client->queue);
	if (err)
		progress->draft->status = err;
	return err;
}

int sqsq_exchange(struct sqsq_exchange *exchange)
{
	struct sqsq_promise *furthest = exchange->promises;
	struct sqsq_lock_set locks __uninitialized;
	unsigned int i, refills = 0;

	locks.count = 0;
	if (exchange->deletes.count)
		sqsq_lock_set_add(&locks, exchange->source);
	for (i = 0; i < exchange->send_count; i++)
		sqsq_lock_set_add(&locks, exchange->sends[i].client->queue);
	for (;;) {
		struct progress progress = { exchange->promises };
		int err;

		sqsq_lock_all(&locks);
		err = try_exchange(exchange, &progress);
		sqsq_unlock_all(&locks);
		if (likely(!err))
			return 0;
		if (progress.end > furthest) {
			furthest = progress.end;
			refills = 0;
		}
		err = overcome(exchange, &progress, err, &refills);
		if (err)
			return err;
	}
}
