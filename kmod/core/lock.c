// SPDX-License-Identifier: GPL-2.0
/* Taking and dropping a queue's lock, and the memory upkeep that each unlock does. */
#include "compat.h"
#include "core/queue.h"

/* How often one operation drops the lock to allocate before it gives up. */
#define REFILLS_MAX		8
/* A pool that has grown shrinks again after this long without a send. */
#define POOL_REVIEW		NSEC_PER_SEC
#define EVICTIONS_MAX		(8 * SQSQ_STEP)

/* Returns false if the caller has to drop the lock and try again. */
static __always_inline bool bring_up_to_date(struct sqsq_queue *q, unsigned long cut)
{
	if (unlikely(q->follow.cut != cut))
		sqsq_follow_cut(q, cut);
	q->now = ktime_get();
	if (unlikely(q->life != SQSQ_RUNNING))
		return q->life != SQSQ_FROZEN;
	return likely(q->now < q->timer.due) || sqsq_timer_catch_up(q);
}

void sqsq_queue_lock(struct sqsq_queue *q)
	__acquires(&q->lock)
{
	spin_lock(&q->lock);
	if (unlikely(!bring_up_to_date(q, sqsq_last_cut())))
		sqsq_queue_relock(q);
}

static __always_inline unsigned long spare_bytes(const struct sqsq_queue *q)
{
	return q->pool.bytes + q->groups.idle_bytes;
}

/* At the end of a long backlog, each spare may be all that keeps a slab in use. */
static __always_inline bool spares_pin_slabs(const struct sqsq_queue *q)
{
	return q->pool.footprint.surcharge > q->budget.used && q->pool.shrinking;
}

static void plan_pool_review(struct sqsq_queue *q)
{
	q->pool_review = q->now + POOL_REVIEW;
	q->sent_at_review = q->counters.sent;
	sqsq_timer_expect(q, q->pool_review, SQSQ_CLEANUP_SLACK);
}

void sqsq_queue_review_pool(struct sqsq_queue *q)
{
	if (q->pool.limit == SQSQ_POOL_MIN ||
	    !sqsq_timer_is_due(q, q->pool_review, SQSQ_CLEANUP_SLACK))
		return;
	if (q->counters.sent == q->sent_at_review)
		sqsq_pool_reset_limit(&q->pool);
	else
		plan_pool_review(q);
}

/* How many bytes of spare objects and idle groups the queue should keep now. */
static unsigned long choose_spare_bytes(struct sqsq_queue *q)
{
	u64 room = q->settings.max_bytes - min_t(u64, q->settings.max_bytes, sqsq_queue_bytes(q));

	if (spares_pin_slabs(q)) {
		sqsq_pool_reset_limit(&q->pool);
		if (list_empty(&q->messages))
			return 0;
	} else if (spare_bytes(q) > q->pool.limit && q->life == SQSQ_RUNNING &&
		   sqsq_pool_raise_limit(&q->pool, min_t(u64, room / 4, ULONG_MAX))) {
		plan_pool_review(q);
	}
	/* Spares live in the room that nothing else needs. */
	return min_t(u64, room, q->pool.limit);
}

static void trim_spares(struct sqsq_queue *q)
{
	bool running = q->life == SQSQ_RUNNING;
	unsigned int evictions = 0;
	unsigned long target;

	/* A post may need several objects, and must not lose one while it waits for the next. */
	if (q->rings.refilling)
		return;
	target = choose_spare_bytes(q);
	if (spare_bytes(q) > target) {
		/* A restore may be filling an idle group, so a stopped queue keeps them. */
		while (running && q->groups.idle_bytes > target / 2 && evictions++ < EVICTIONS_MAX)
			sqsq_group_evict_idle(q);
		sqsq_pool_trim(&q->pool, target / 4 * 3 - min(q->groups.idle_bytes, target / 2));
	}
	if (spare_bytes(q) > target && running)
		sqsq_timer_expect(q, q->now, SQSQ_CLEANUP_SLACK);
}

/* Returns the bodies that are to be freed once no lock is held. */
static __always_inline struct sqsq_body *unlock(struct sqsq_queue *q)
	__releases(&q->lock)
{
	struct sqsq_waiters *waiters = &q->waiters;
	unsigned long spare = spare_bytes(q);
	struct sqsq_body *bodies;

	if (unlikely(sqsq_budget_is_unbalanced(&q->budget)))
		sqsq_budget_rebalance(&q->budget);
	if (unlikely(spare > q->pool.limit || sqsq_queue_bytes(q) + spare > q->settings.max_bytes ||
		     spares_pin_slabs(q)))
		trim_spares(q);
	bodies = q->pool.bodies_to_free;
	q->pool.bodies_to_free = NULL;
	/* A poller subscribes before it takes the lock, so it cannot be missed here. */
	if (waitqueue_active(&waiters->readable) ||
	    (waiters->receiver_count | waiters->sender_count | waiters->poller_cost)) {
		sqsq_unlock_and_wake(q);
	} else {
		waiters->newly_ready = 0;
		spin_unlock(&q->lock);
	}
	return bodies;
}

static void free_bodies(struct sqsq_body *body)
{
	while (body) {
		struct sqsq_body *next = body->next;

		sqsq_body_free(body);
		body = next;
		cond_resched();
	}
}

void sqsq_queue_unlock(struct sqsq_queue *q)
	__releases(&q->lock)
{
	struct sqsq_body *bodies = unlock(q);

	if (unlikely(bodies))
		free_bodies(bodies);
}

static void give_way(struct sqsq_queue *q)
{
	cond_resched();
	wait_event_idle(q->thawed, READ_ONCE(q->life) != SQSQ_FROZEN);
}

/* Gives others a turn in the middle of long work. Anything may change meanwhile. */
void sqsq_queue_relock(struct sqsq_queue *q)
	__must_hold(&q->lock)
{
	do {
		sqsq_queue_unlock(q);
		give_way(q);
		spin_lock(&q->lock);
	} while (!bring_up_to_date(q, sqsq_last_cut()));
}

/* Adding a queue twice is harmless. */
void sqsq_lock_set_add(struct sqsq_lock_set *set, struct sqsq_queue *q)
{
	unsigned int i;

	for (i = 0; i < set->count; i++) {
		if (set->queues[i] == q)
			return;
		if (set->queues[i] > q)
			swap(set->queues[i], q);
	}
	set->queues[set->count++] = q;
}

void sqsq_unlock_all(const struct sqsq_lock_set *set)
{
	struct sqsq_body *bodies[ARRAY_SIZE(set->queues)] __uninitialized;
	unsigned int i;

	for (i = set->count; i--;) {
		__acquire(&set->queues[i]->lock);
		bodies[i] = unlock(set->queues[i]);
	}
	for (i = 0; i < set->count; i++)
		free_bodies(bodies[i]);
}

/* Lockdep has only eight subclasses, so the first lock takes one and the others nest in it. */
static bool try_to_lock_all(const struct sqsq_lock_set *set)
{
	struct sqsq_queue *const *queues = set->queues;
	unsigned long cut;
	unsigned int i;

	spin_lock_nested(&queues[0]->lock, SINGLE_DEPTH_NESTING);
	__release(&queues[0]->lock);
	for (i = 1; i < set->count; i++) {
		spin_lock_nest_lock(&queues[i]->lock, &queues[0]->lock);
		__release(&queues[i]->lock);
	}
	/* Read once, so that the call is on the same side of a cut in all its queues. */
	cut = sqsq_last_cut();
	for (i = 0; i < set->count; i++)
		if (unlikely(!bring_up_to_date(queues[i], cut)))
			return false;
	return true;
}

/* Sparse cannot follow a number of locks, so these two hide them from it. */
void sqsq_lock_all(const struct sqsq_lock_set *set)
{
	unsigned int i;

	while (!try_to_lock_all(set)) {
		sqsq_unlock_all(set);
		for (i = 0; i < set->count; i++)
			give_way(set->queues[i]);
	}
}

static bool refill(struct sqsq_queue *q, gfp_t gfp)
	__must_hold(&q->lock)
{
	unsigned int class = q->pool.missed_class;
	void *object;

	sqsq_queue_unlock(q);
	object = kmem_cache_alloc(sqsq_slab_cache(class), gfp);
	sqsq_queue_lock(q);
	if (object)
		sqsq_pool_adopt(&q->pool, class, object);
	return object;
}

/*
 * After an -ENOMEM under the lock: drops the lock, and waits for the object that the
 * pool lacked. Returns, with the lock, whether to try again.
 */
bool sqsq_queue_refill(struct sqsq_queue *q, unsigned int *refills)
	__must_hold(&q->lock)
{
	return ++*refills <= REFILLS_MAX && refill(q, SQSQ_GFP);
}

/*
 * Likewise for a post, which must not fail. It may take a cgroup past its limit, but kills
 * nothing.
 */
void sqsq_queue_refill_by_force(struct sqsq_queue *q)
	__must_hold(&q->lock)
{
	q->rings.refilling = true;
	refill(q, SQSQ_GFP | __GFP_NOFAIL);
	q->rings.refilling = false;
}

/* As sqsq_queue_refill(), for a caller that has dropped its locks. */
bool sqsq_queue_lock_and_refill(struct sqsq_queue *q, unsigned int *refills)
{
	bool worth_retrying;

	sqsq_queue_lock(q);
	worth_retrying = sqsq_queue_refill(q, refills);
	sqsq_queue_unlock(q);
	return worth_retrying;
}

/* Returns a body for sqsq_body_alloc() to reuse, or NULL. */
struct sqsq_body *sqsq_queue_take_spare_body(struct sqsq_queue *q)
{
	struct sqsq_body *body;

	/* Only a guess: it saves the lock while a backlog grows. */
	if (!data_race(q->pool.bodies))
		return NULL;
	spin_lock(&q->lock);
	body = sqsq_pool_take_body(&q->pool);
	spin_unlock(&q->lock);
	return body;
}
