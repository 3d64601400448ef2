/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: The pool
 *
 * Each queue keeps some freed objects as spares, so a queue that drains as fast as
 * it fills never calls the allocator. The limit on spares doubles while traffic
 * needs it to, at the expense of the owner's quota. A large body is kept whole, and
 * the next one is built from its parts.
 *
 * Code under a spinlock cannot wait for memory. It therefore reserves every object
 * that it needs before it changes anything. If one is missing it returns -ENOMEM,
 * and its caller drops the lock, allocates that object and tries again.
 *
 * An object stays charged to the cgroup that allocated it, so each one carries a
 * tag, and only that cgroup reuses it. A spare is not zeroed: whoever takes one
 * writes every byte that a reader can be given. Under init_on_free or KASAN there
 * are no spares, because both want to see every object being freed.
 */
#ifndef SQSQ_POOL_H
#define SQSQ_POOL_H

#include <linux/mm.h>

#include "util/body.h"
#include "util/quota.h"

/* The limit on spares that a queue starts with, and the most that it can grow to. */
#define SQSQ_POOL_MIN	(64 * 1024UL)
#define SQSQ_POOL_MAX	(4096 * 1024UL)

struct sqsq_spare {
	struct sqsq_spare *next;
	u32 cgroup;
};

/* Under the lock of its queue. */
struct sqsq_pool {
	unsigned long bytes;		/* in spares */
	unsigned long limit;
	struct sqsq_account *account;	/* constant; the queue holds the reference */
	unsigned int missed_class;	/* of the last allocation that failed */
	bool shrinking;			/* it has not allocated since its last trim or reset */
	struct sqsq_spare *spares[SQSQ_CLASSES];
	struct sqsq_body *bodies;	/* spare too; also read without the lock, as a guess */
	struct sqsq_body *bodies_to_free;	/* after the unlock, since that takes a while */
	struct sqsq_footprint footprint;/* of the queue's objects, spares included */
};

bool sqsq_pool_fill(struct sqsq_pool *pool, unsigned int class);
void sqsq_pool_adopt(struct sqsq_pool *pool, unsigned int class, void *object);
void *sqsq_pool_get(struct sqsq_pool *pool, unsigned int class);
void sqsq_pool_free(struct sqsq_pool *pool, unsigned int class, void *object);
void sqsq_pool_note_growth(struct sqsq_pool *pool, unsigned int class, long objects);
void sqsq_pool_put_body(struct sqsq_pool *pool, struct sqsq_body *body);
struct sqsq_body *sqsq_pool_take_body(struct sqsq_pool *pool);
void sqsq_pool_drop_bodies(struct sqsq_pool *pool, unsigned long bytes);
void sqsq_pool_trim(struct sqsq_pool *pool, unsigned long bytes);
bool sqsq_pool_raise_limit(struct sqsq_pool *pool, unsigned long max);
void sqsq_pool_reset_limit(struct sqsq_pool *pool);

static inline bool sqsq_pool_recycles(void)
{
	return !IS_ENABLED(CONFIG_KASAN) && !want_init_on_free();
}

/* Makes sure that sqsq_pool_take() has an object of the caller's @cgroup to return. */
static inline bool sqsq_pool_reserve(struct sqsq_pool *pool, unsigned long class, u32 cgroup)
{
	const struct sqsq_spare *spare = pool->spares[class];

	return (likely(spare) && likely(spare->cgroup == cgroup)) || sqsq_pool_fill(pool, class);
}

static inline void *sqsq_pool_take(struct sqsq_pool *pool, unsigned long class)
{
	struct sqsq_spare *spare = pool->spares[class];

	pool->spares[class] = spare->next;
	pool->bytes -= sqsq_class_size(class);
	return spare;
}

static inline void sqsq_pool_push(struct sqsq_pool *pool, unsigned long class, void *object,
				  u32 cgroup)
{
	struct sqsq_spare *spare = object;

	pool->bytes += sqsq_class_size(class);
	spare->cgroup = cgroup;
	spare->next = pool->spares[class];
	pool->spares[class] = spare;
}

/* The queue's unlock trims the pool, so this does not look at the limit. */
static inline void sqsq_pool_put(struct sqsq_pool *pool, unsigned long class, void *object,
				 u32 cgroup)
{
	if (sqsq_pool_recycles())
		sqsq_pool_push(pool, class, object, cgroup);
	else
		sqsq_pool_free(pool, class, object);
}

#endif
