// SPDX-License-Identifier: GPL-2.0
/* Moving objects between a pool and the slab caches. */
#include "compat.h"
#include "util/pool.h"

/* Objects come and go in bulk, which shares out the allocator's cost. */
#define BULK_BYTES	8192
#define BULK_MAX	32
/* A trim runs under the queue's lock, so it frees at most this many bulks. */
#define TRIM_BULKS_MAX	16

static void count_objects(struct sqsq_pool *pool, unsigned int class, long objects)
{
	sqsq_footprint_add(&pool->footprint, class, objects);
	sqsq_account_count(pool->account, class, objects);
}

/* Counts objects that the queue has newly allocated, or has been given. */
void sqsq_pool_note_growth(struct sqsq_pool *pool, unsigned int class, long objects)
{
	count_objects(pool, class, objects);
	/* Leases are no sign of growth, since a queue that is being drained needs them too. */
	if (class > SQSQ_CLASS_LEASE)
		pool->shrinking = false;
}

void sqsq_pool_free(struct sqsq_pool *pool, unsigned int class, void *object)
{
	kmem_cache_free(sqsq_slab_cache(class), object);
	count_objects(pool, class, -1);
}

/* Makes a spare of an object that the caller has allocated. */
void sqsq_pool_adopt(struct sqsq_pool *pool, unsigned int class, void *object)
{
	sqsq_pool_note_growth(pool, class, 1);
	sqsq_pool_push(pool, class, object, sqsq_current_cgroup());
}

/* Allocates spares for the caller's cgroup, if that is possible without waiting. */
bool sqsq_pool_fill(struct sqsq_pool *pool, unsigned int class)
{
	void *objects[BULK_MAX] __uninitialized;
	u32 cgroup = sqsq_current_cgroup();
	unsigned int count = 1;

	/* If another cgroup's spare is on top, free that one and allocate only one in its place. */
	if (pool->spares[class])
		sqsq_pool_free(pool, class, sqsq_pool_take(pool, class));
	else if (sqsq_pool_recycles() && pool->bytes + BULK_BYTES <= pool->limit)
		count = min_t(unsigned int, BULK_BYTES / sqsq_class_size(class), BULK_MAX);

	if (!kmem_cache_alloc_bulk(sqsq_slab_cache(class), SQSQ_GFP_NOWAIT, count, objects)) {
		pool->missed_class = class;
		return false;
	}
	sqsq_pool_note_growth(pool, class, count);
	while (count--)
		sqsq_pool_push(pool, class, objects[count], cgroup);
	return true;
}

/* Reserves and takes in one step. Returns NULL without memory. */
void *sqsq_pool_get(struct sqsq_pool *pool, unsigned int class)
{
	if (!sqsq_pool_reserve(pool, class, sqsq_current_cgroup()))
		return NULL;
	return sqsq_pool_take(pool, class);
}

/* Drops a message's reference. A reader or a dead letter may have another. */
void sqsq_pool_put_body(struct sqsq_pool *pool, struct sqsq_body *body)
{
	unsigned int class = body->class;

	if (!refcount_dec_and_test(&body->references)) {
		count_objects(pool, class, -1);
		return;
	}
	pool->bytes += body->cost;
	body->next = pool->bodies;
	WRITE_ONCE(pool->bodies, body);
	if (!sqsq_pool_recycles())
		sqsq_pool_drop_bodies(pool, 0);
}

/* Returns a spare body, which is no longer counted anywhere, or NULL. */
struct sqsq_body *sqsq_pool_take_body(struct sqsq_pool *pool)
{
	struct sqsq_body *body = pool->bodies;

	if (body) {
		WRITE_ONCE(pool->bodies, body->next);
		pool->bytes -= body->cost;
		count_objects(pool, body->class, -1);
	}
	return body;
}

/* Gives up spare bodies, until there are none or the pool is down to @bytes. */
void sqsq_pool_drop_bodies(struct sqsq_pool *pool, unsigned long bytes)
{
	while (pool->bodies && pool->bytes > bytes) {
		struct sqsq_body *body = sqsq_pool_take_body(pool);

		body->next = pool->bodies_to_free;
		pool->bodies_to_free = body;
		pool->shrinking = true;
	}
}

static void free_bulk(struct sqsq_pool *pool, unsigned int class)
{
	void *objects[BULK_MAX] __uninitialized;
	long count;

	for (count = 0; count < BULK_MAX && pool->spares[class]; count++)
		objects[count] = sqsq_pool_take(pool, class);
	kmem_cache_free_bulk(sqsq_slab_cache(class), count, objects);
	count_objects(pool, class, -count);
	pool->shrinking = true;
}

/*
 * Takes a bounded step towards keeping only @bytes of spares. It frees from every size
 * class in turn, so that no class keeps its slabs for ever.
 */
void sqsq_pool_trim(struct sqsq_pool *pool, unsigned long bytes)
{
	unsigned int class, bulks = 0;

	sqsq_pool_drop_bodies(pool, bytes);
	while (pool->bytes > bytes && bulks < TRIM_BULKS_MAX) {
		for (class = 0; class < SQSQ_CLASSES; class++) {
			if (pool->spares[class]) {
				free_bulk(pool, class);
				bulks++;
			}
		}
	}
}

/* Doubles the limit, unless that would pass @max or the owner is short of quota. */
bool sqsq_pool_raise_limit(struct sqsq_pool *pool, unsigned long max)
{
	/* Only a pool that has had to allocate has shown that it needs more. */
	if (pool->shrinking)
		return false;
	if (2 * pool->limit > min(max, SQSQ_POOL_MAX) || !sqsq_account_has_plenty(pool->account) ||
	    sqsq_account_charge(pool->account, pool->limit))
		return false;
	pool->limit *= 2;
	return true;
}

void sqsq_pool_reset_limit(struct sqsq_pool *pool)
{
	sqsq_account_adjust(pool->account, SQSQ_POOL_MIN - pool->limit);
	pool->limit = SQSQ_POOL_MIN;
	pool->shrinking = true;
}
