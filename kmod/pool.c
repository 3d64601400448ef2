// SPDX-License-Identifier: GPL-2.0
/* The slab caches behind the pools. */
#include "compat.h"
#include "pool.h"

/* Objects bought at once: a page's worth, which shares out the allocator's cost. */
#define BULK_BYTES	4096
#define BULK_MAX	16

static struct kmem_cache *caches[SQSQ_POOL_CLASSES];

void sqsq_pool_destroy_caches(void)
{
	unsigned int class;

	for (class = 0; class < SQSQ_POOL_CLASSES; class++)
		kmem_cache_destroy(caches[class]);
}

int __init sqsq_pool_init_caches(void)
{
	unsigned int class;

	for (class = 0; class < SQSQ_POOL_CLASSES; class++) {
		unsigned int size = sqsq_class_size(class);
		char name[16] = "sqsq-receipt";

		if (class != SQSQ_RECEIPT_CLASS)
			snprintf(name, sizeof(name), "sqsq-%u", size);
		caches[class] = kmem_cache_create(name, size, 8, SLAB_ACCOUNT, NULL);
		if (!caches[class]) {
			sqsq_pool_destroy_caches();
			return -ENOMEM;
		}
	}
	return 0;
}

void *sqsq_pool_alloc_waiting(unsigned int class)
{
	return kmem_cache_alloc(caches[class], SQSQ_GFP);
}

void sqsq_pool_free(unsigned int class, void *object)
{
	kmem_cache_free(caches[class], object);
}

void *sqsq_pool_take_slow(struct sqsq_pool *pool, unsigned int class)
{
	unsigned int size = sqsq_class_size(class), count = 1;
	void *objects[BULK_MAX] __uninitialized;
	u32 cgroup = sqsq_current_cgroup();

	/* A spare of another cgroup is on top. Take turns with it one object at a time. */
	if (pool->spares[class])
		sqsq_pool_free(class, sqsq_pool_pop(pool, class));
	else if (pool->bytes <= SQSQ_POOL_BYTES - BULK_BYTES)
		count = min_t(unsigned int, BULK_BYTES / size, BULK_MAX);

	if (!kmem_cache_alloc_bulk(caches[class], SQSQ_GFP_LOCKED, count, objects)) {
		pool->missed_class = class;
		return NULL;
	}
	while (--count)
		sqsq_pool_push(pool, class, objects[count], cgroup);
	return objects[0];
}

static void free_some(struct sqsq_pool *pool, unsigned int class)
{
	void *objects[BULK_MAX] __uninitialized;
	unsigned int count;

	for (count = 0; count < BULK_MAX && pool->spares[class]; count++)
		objects[count] = sqsq_pool_unlink(pool, class);
	pool->bytes -= count * sqsq_class_size(class);
	kmem_cache_free_bulk(caches[class], count, objects);
}

/* Frees spares of every size alike, so that sizes no longer in use do not linger. */
void sqsq_pool_trim(struct sqsq_pool *pool, unsigned int bytes)
{
	unsigned int class;

	while (pool->bytes > bytes)
		for (class = 0; class < SQSQ_POOL_CLASSES; class++)
			if (pool->spares[class])
				free_some(pool, class);
}
