/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: The pool
 *
 * Messages, groups and all else that a queue allocates under its lock come from
 * slab caches that are 16 bytes apart. Each queue keeps a few freed objects, so
 * a queue that drains as fast as it fills never calls the allocator.
 *
 * Allocating under a spinlock cannot reclaim memory. So a state function first
 * takes all that it needs, and if anything is missing returns -ENOMEM with
 * nothing changed. Its caller then uses sqsq_queue_refill(), which allocates
 * the missing object with the lock dropped, and tries again.
 *
 * An object stays charged to the cgroup that allocated it, so each one carries
 * a tag, and a spare is reused by that cgroup alone. A spare is not zeroed.
 */
#ifndef SQSQ_POOL_H
#define SQSQ_POOL_H

#include <linux/cgroup.h>
#include <linux/slab.h>

/* Charged to the caller's cgroup, and failing there without the OOM killer. */
#define SQSQ_GFP	(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)
#define SQSQ_GFP_LOCKED	(GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN)

#define SQSQ_POOL_STEP		16
#define SQSQ_POOL_OBJECT_MAX	1280
#define SQSQ_POOL_CLASSES	(SQSQ_POOL_OBJECT_MAX / SQSQ_POOL_STEP + 1)
#define SQSQ_POOL_BYTES		(64 * 1024)

#define SQSQ_CLASS(size)	DIV_ROUND_UP(size, SQSQ_POOL_STEP)
/* Consumers allocate receipts, and are often in another cgroup than senders. */
#define SQSQ_RECEIPT_CLASS	0
#define SQSQ_RECEIPT_SIZE	160

struct sqsq_spare {
	struct sqsq_spare *next;
	u32 cgroup;
};

/* Under the lock of its queue. */
struct sqsq_pool {
	unsigned int bytes;		/* in spares */
	unsigned int missed_class;	/* of the last object that could not be had */
	struct sqsq_spare *spares[SQSQ_POOL_CLASSES];
};

int sqsq_pool_init_caches(void);
void sqsq_pool_destroy_caches(void);
void *sqsq_pool_alloc_waiting(unsigned int class);
void *sqsq_pool_take_slow(struct sqsq_pool *pool, unsigned int class);
void sqsq_pool_free(unsigned int class, void *object);
void sqsq_pool_trim(struct sqsq_pool *pool, unsigned int bytes);

static __always_inline unsigned int sqsq_class_size(unsigned long class)
{
	return class == SQSQ_RECEIPT_CLASS ? SQSQ_RECEIPT_SIZE : class * SQSQ_POOL_STEP;
}

/* The tag of the caller's memory cgroup. The queue's lock stands in for RCU. */
static inline u32 sqsq_current_cgroup(void)
{
#ifdef CONFIG_MEMCG
	return task_css(current, memory_cgrp_id)->serial_nr;
#else
	return 0;
#endif
}

/* These two leave pool->bytes to the caller, who can adjust it once for many. */
static __always_inline void sqsq_pool_link(struct sqsq_pool *pool, unsigned long class,
					   void *object, u32 cgroup)
{
	struct sqsq_spare *spare = object;

	spare->cgroup = cgroup;
	spare->next = pool->spares[class];
	pool->spares[class] = spare;
}

static __always_inline void *sqsq_pool_unlink(struct sqsq_pool *pool, unsigned long class)
{
	struct sqsq_spare *spare = pool->spares[class];

	pool->spares[class] = spare->next;
	return spare;
}

static inline void sqsq_pool_push(struct sqsq_pool *pool, unsigned int class, void *object,
				  u32 cgroup)
{
	pool->bytes += sqsq_class_size(class);
	sqsq_pool_link(pool, class, object, cgroup);
}

static __always_inline void *sqsq_pool_pop(struct sqsq_pool *pool, unsigned long class)
{
	pool->bytes -= sqsq_class_size(class);
	return sqsq_pool_unlink(pool, class);
}

/* After sqsq_pool_link() of that many @bytes. */
static __always_inline void sqsq_pool_note_linked(struct sqsq_pool *pool, unsigned int bytes)
{
	pool->bytes += bytes;
	/* Recycling would hide a use after free from KASAN. */
	if (IS_ENABLED(CONFIG_KASAN))
		sqsq_pool_trim(pool, 0);
	else if (unlikely(pool->bytes > SQSQ_POOL_BYTES))
		sqsq_pool_trim(pool, SQSQ_POOL_BYTES * 3 / 4);
}

static __always_inline bool sqsq_pool_has(const struct sqsq_pool *pool, unsigned long class,
					  u32 cgroup)
{
	return likely(pool->spares[class]) && likely(pool->spares[class]->cgroup == cgroup);
}

/* Returns an object that is charged to @cgroup, the caller's, or NULL. */
static __always_inline void *sqsq_pool_take(struct sqsq_pool *pool, unsigned long class,
					    u32 cgroup)
{
	if (likely(sqsq_pool_has(pool, class, cgroup)))
		return sqsq_pool_pop(pool, class);
	return sqsq_pool_take_slow(pool, class);
}

static __always_inline void sqsq_pool_put(struct sqsq_pool *pool, unsigned long class,
					  void *object, u32 cgroup)
{
	sqsq_pool_link(pool, class, object, cgroup);
	sqsq_pool_note_linked(pool, sqsq_class_size(class));
}

#endif
