// SPDX-License-Identifier: GPL-2.0
/* Lease objects, the ways in which their slots end, and receives that can be repeated. */
#include <linux/random.h>

#include "core/state.h"
#include "core/trace.h"

/* As in SQS, a standard message that has failed this often goes to the back. */
#define FAILURES_BEFORE_BACK	3
#define ATTEMPT_WINDOW		(5 * SQSQ_MINUTE)

static_assert(sizeof(struct sqsq_lease) + sizeof(struct sqsq_slot) <= SQSQ_SMALL_LEASE_SIZE);
static_assert(sizeof(struct sqsq_lease) + SQSQ_LEASE_SLOTS * sizeof(struct sqsq_slot) <=
	      SQSQ_LEASE_SIZE);

void sqsq_leases_init(struct sqsq_queue *q)
{
	struct sqsq_leases *leases = &q->leases;

	sqsq_deadlines_init(&leases->deadlines);
	INIT_LIST_HEAD(&leases->leaving);
	INIT_LIST_HEAD(&leases->orphans);
	leases->handle_key[0] = get_random_u64() | 1;
	leases->handle_key[1] = get_random_u64();
	sqsq_table_init(&leases->index, &q->pool);
	sqsq_table_init(&leases->attempts, &q->pool);
}

/* A purge frees leases without visiting their holders, so each holder resets its own list. */
static struct list_head *leases_of(const struct sqsq_queue *q, struct sqsq_holder *holder)
{
	if (unlikely(holder->purges != q->purges)) {
		INIT_LIST_HEAD(&holder->leases);
		holder->purges = q->purges;
	}
	return &holder->leases;
}

static __always_inline void file_under(struct sqsq_queue *q, struct sqsq_lease *lease, ktime_t at)
{
	sqsq_deadline_add(&q->leases.deadlines, &lease->deadline, at);
	sqsq_timer_expect(q, at, 0);
}

static __always_inline void start(struct sqsq_queue *q, struct sqsq_lease *lease, ktime_t end,
				  struct sqsq_holder *holder)
{
	lease->started = q->now;
	lease->pid = current->tgid;
	if (holder)
		list_add(&lease->in_holder, leases_of(q, holder));
	else
		INIT_LIST_HEAD(&lease->in_holder);
	file_under(q, lease, end);
}

/* Takes an object that has been reserved. The caller gives out at least one slot. */
struct sqsq_lease *sqsq_lease_create(struct sqsq_queue *q, unsigned int class, ktime_t end,
				     struct sqsq_holder *holder)
{
	u32 cgroup = q->pool.spares[class]->cgroup;
	struct sqsq_lease *lease = sqsq_pool_take(&q->pool, class);

	INIT_LIST_HEAD(&lease->in_leaving);
	lease->next = NULL;
	lease->attempt = NULL;
	lease->number = ++q->leases.last_number;
	lease->cgroup = cgroup;
	lease->detached = 0;
	lease->class = class;
	lease->used = 0;
	lease->capacity = class == SQSQ_CLASS_LEASE ? SQSQ_LEASE_SLOTS : 1;
	lease->ended = 0;
	lease->receiving = false;
	lease->repeated = false;
	start(q, lease, end, holder);
	return lease;
}

static __always_inline void unfile(struct sqsq_queue *q, struct sqsq_lease *lease)
{
	sqsq_deadline_remove(&q->leases.deadlines, &lease->deadline);
	if (!list_empty(&lease->in_holder))
		list_del(&lease->in_holder);
}

/* Frees a lease whose slots have all been given back, unless its receive still needs it. */
void sqsq_lease_free(struct sqsq_queue *q, struct sqsq_lease *lease)
{
	if (unlikely(lease->receiving))
		return;
	unfile(q, lease);
	if (unlikely(!list_empty(&lease->in_leaving)))
		list_del(&lease->in_leaving);
	sqsq_pool_put(&q->pool, lease->class, lease, lease->cgroup);
}

/* Sets the deadline of a lease to the earliest end of its remaining slots. */
void sqsq_lease_refile(struct sqsq_queue *q, struct sqsq_lease *lease)
{
	ktime_t earliest = KTIME_MAX;
	unsigned int i;

	for (i = 0; i < lease->used; i++)
		if (lease->slots[i].message)
			earliest = min(earliest, lease->slots[i].end);
	sqsq_deadline_remove(&q->leases.deadlines, &lease->deadline);
	file_under(q, lease, earliest);
}

/* Starts an untouched lease over, for whoever repeats the receive that took it. */
void sqsq_lease_renew(struct sqsq_queue *q, struct sqsq_lease *lease, ktime_t end,
		      struct sqsq_holder *holder)
{
	unsigned int i;

	lease->repeated = true;
	unfile(q, lease);
	start(q, lease, end, holder);
	for (i = 0; i < lease->used; i++) {
		lease->slots[i].end = end;
		trace_sqsq_extend(q, lease->slots[i].message);
	}
}

static enum sqsq_position position_after_lease(const struct sqsq_queue *q,
					       const struct sqsq_message *message, u32 reason)
{
	/*
	 * A message that has used up its deliveries stays in front, for the next receive
	 * to remove.
	 */
	if (message->tries >= FAILURES_BEFORE_BACK && message->tries < q->max_receives)
		return SQSQ_AT_BACK;
	/* A holder's leases are released newest first. */
	return reason == SQSQ_MSG_HOLDER_CLOSED ? SQSQ_AT_FRONT : SQSQ_BEFORE_FRESH;
}

/* Makes a leased message ready, or frees it if its retention ran out meanwhile. */
void sqsq_lease_end(struct sqsq_queue *q, struct sqsq_message *message, u32 reason)
{
	if (reason == SQSQ_MSG_LEASE_EXPIRED)
		q->counters.leases_expired++;
	else
		q->counters.released++;
	sqsq_message_set_reason(message, reason);
	sqsq_message_make_ready(q, message, position_after_lease(q, message, reason));
	trace_sqsq_lease_end(q, message);
	sqsq_retention_apply(q, message);
}

/*
 * A delivery that an evacuation cuts short is not the message's fault. But the
 * work may have been done, and max_receives 1 promises that it is not done twice.
 */
void sqsq_lease_forgive(struct sqsq_queue *q, struct sqsq_message *message)
{
	if (q->max_receives > 1)
		sqsq_message_uncount(message);
}

/* Makes a closing descriptor's leases due. They end as soon as the queue is running. */
void sqsq_leases_orphan(struct sqsq_queue *q, struct sqsq_holder *holder)
{
	if (list_empty(leases_of(q, holder)))
		return;
	list_splice_tail_init(&holder->leases, &q->leases.orphans);
	q->leases.orphans_were_stopped = q->life != SQSQ_RUNNING;
	sqsq_timer_recheck(q);
}

/* Ends the newest slot that the closed holder still had, or else takes the lease off the list. */
static void advance_orphan(struct sqsq_queue *q, struct sqsq_lease *lease)
{
	unsigned int i = lease->used;

	while (i--) {
		struct sqsq_message *message = lease->slots[i].message;

		if (!message || message->state != SQSQ_LEASED || (lease->detached & BIT(i)))
			continue;
		if (q->leases.orphans_were_stopped)
			sqsq_lease_forgive(q, message);
		sqsq_lease_end(q, message, SQSQ_MSG_HOLDER_CLOSED);
		return;
	}
	list_del_init(&lease->in_holder);
}

/* Ends the first slot that is due with the lease, or else files the lease anew. */
static void advance_due(struct sqsq_queue *q, struct sqsq_lease *lease)
{
	struct sqsq_slot *slot;

	/* Its receive is still running, and could otherwise be given a message twice. */
	if (lease->receiving) {
		sqsq_deadline_remove(&q->leases.deadlines, &lease->deadline);
		file_under(q, lease, q->now + NSEC_PER_MSEC);
		return;
	}
	for (slot = lease->slots; slot < lease->slots + lease->used; slot++) {
		struct sqsq_message *message = slot->message;

		if (!message || slot->end > lease->deadline.at)
			continue;
		if (message->state == SQSQ_LEASED) {
			sqsq_lease_end(q, message, SQSQ_MSG_LEASE_EXPIRED);
		} else {
			sqsq_message_make_ready(q, message, SQSQ_AT_BACK);
			trace_sqsq_delay_end(q, message);
		}
		return;
	}
	sqsq_lease_refile(q, lease);
}

bool sqsq_leases_advance(struct sqsq_queue *q)
{
	struct sqsq_deadline *first = sqsq_deadlines_first(&q->leases.deadlines);

	if (!list_empty(&q->leases.orphans))
		advance_orphan(q, list_first_entry(&q->leases.orphans, struct sqsq_lease,
						   in_holder));
	else if (first && sqsq_timer_is_due(q, first->at, 0))
		advance_due(q, container_of(first, struct sqsq_lease, deadline));
	else
		return false;
	return true;
}

static void postpone(struct sqsq_lease *lease, ktime_t by)
{
	unsigned int i;

	lease->deadline.at = ktime_add_safe(lease->deadline.at, by);
	for (i = 0; i < lease->used; i++)
		lease->slots[i].end = ktime_add_safe(lease->slots[i].end, by);
	cond_resched();
}

/*
 * Moves every lease's end by the same time, so their order holds. The queue is frozen, so
 * this needs no lock.
 */
void sqsq_leases_postpone(struct sqsq_queue *q, ktime_t by)
{
	struct sqsq_deadlines *deadlines = &q->leases.deadlines;
	struct sqsq_lease *lease, *next;

	list_for_each_entry(lease, &deadlines->list, deadline.in_list)
		postpone(lease, by);
	rbtree_postorder_for_each_entry_safe(lease, next, &deadlines->tree.rb_root,
					     deadline.in_tree)
		postpone(lease, by);
}

/* Finds only a message that has a history. */
struct sqsq_message *sqsq_message_find(struct sqsq_queue *q, u64 sequence)
{
	struct sqsq_table_node *node = *sqsq_table_find(&q->leases.index, sequence);

	return node ? container_of(node, struct sqsq_message, node) : NULL;
}

static unsigned long attempt_cost(void)
{
	return sqsq_class_size(SQSQ_ATTEMPT_CLASS) + SQSQ_TABLE_SHARE;
}

static struct sqsq_attempt *look_up_attempt(struct sqsq_queue *q, struct sqsq_fingerprint id)
{
	struct sqsq_table_node *node;

	for (node = *sqsq_table_find(&q->leases.attempts, id.low); node; node = node->next) {
		struct sqsq_attempt *attempt = container_of(node, struct sqsq_attempt, node);

		if (node->key == id.low && attempt->fingerprint_high == id.high)
			return attempt;
	}
	return NULL;
}

/* Returns the attempt if a receive of @max can repeat it. One that cannot is forgotten. */
struct sqsq_attempt *sqsq_attempt_find(struct sqsq_queue *q, struct sqsq_fingerprint id,
				       unsigned int max)
{
	struct sqsq_attempt *attempt = look_up_attempt(q, id);

	if (!attempt || (q->now - attempt->started < ATTEMPT_WINDOW && attempt->count <= max))
		return attempt;
	sqsq_attempt_forget(q, attempt);
	return NULL;
}

/* Needs a reserved object. It ignores max_bytes, because a full queue must still deliver. */
void sqsq_attempt_add(struct sqsq_queue *q, struct sqsq_fingerprint id, struct sqsq_lease *first,
		      u32 count, u32 size)
{
	struct sqsq_attempt *attempt = sqsq_pool_take(&q->pool, SQSQ_ATTEMPT_CLASS);
	struct sqsq_attempt *earlier = look_up_attempt(q, id);
	struct sqsq_lease *lease;

	/* Another receive may have used the id between two steps of this one. The later counts. */
	if (earlier)
		sqsq_attempt_forget(q, earlier);
	*attempt = (struct sqsq_attempt){
		.node.key = id.low,
		.fingerprint_high = id.high,
		.started = q->now,
		.first = first,
		.count = count,
		.size = size,
		.cgroup = sqsq_current_cgroup(),
	};
	for (lease = first; lease; lease = lease->next)
		lease->attempt = attempt;
	sqsq_table_insert(&q->leases.attempts, &attempt->node);
	q->budget.used += attempt_cost();
}

void sqsq_attempt_forget(struct sqsq_queue *q, struct sqsq_attempt *attempt)
{
	struct sqsq_lease *lease;

	for (lease = attempt->first; lease; lease = lease->next)
		lease->attempt = NULL;
	sqsq_table_remove(&q->leases.attempts, &attempt->node);
	q->budget.used -= attempt_cost();
	sqsq_pool_put(&q->pool, SQSQ_ATTEMPT_CLASS, attempt, attempt->cgroup);
}
