/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Slab caches
 *
 * Everything that a queue holds comes from slab caches of the module's own, one
 * for each size class. Classes are 8 bytes apart for small objects, and at most a
 * quarter apart for large ones.
 *
 * A slab goes back to the system only when all of its objects are free. A user who
 * keeps one message in sixteen, and moves on from one size to the next, could pin
 * many times the memory that those messages count for. struct sqsq_footprint
 * therefore keeps an upper bound on what is pinned, and turns whatever is more
 * than 2.5 times the live objects into a surcharge that counts like a message.
 */
#ifndef SQSQ_SLAB_H
#define SQSQ_SLAB_H

#include <linux/memcontrol.h>
#include <linux/slab.h>

/* Charged to the caller's cgroup, and failing there without the OOM killer. */
#define SQSQ_GFP	(GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)
#define SQSQ_GFP_NOWAIT	(GFP_NOWAIT | __GFP_ACCOUNT | __GFP_NOWARN)

/*
 * These have classes of their own, so that reserving one never takes an object
 * that was reserved for a message. Leases also belong to another cgroup, often.
 */
enum sqsq_class {
	SQSQ_CLASS_SMALL_LEASE,
	SQSQ_CLASS_LEASE,
	SQSQ_CLASS_TABLE_BLOCK,
	SQSQ_CLASS_DEDUP_BLOCK,
	SQSQ_CLASS_BY_SIZE,	/* the first of the classes that sqsq_class_for() returns */
	SQSQ_CLASSES = SQSQ_CLASS_BY_SIZE + 49,
};

#define SQSQ_SMALL_LEASE_SIZE	144
#define SQSQ_LEASE_SIZE		384
#define SQSQ_TABLE_BLOCK_SIZE	512
#define SQSQ_DEDUP_BLOCK_SIZE	1024
#define SQSQ_OBJECT_MAX		8192

/* Its owner provides the lock. */
struct sqsq_footprint {
	unsigned long live[SQSQ_CLASSES];	/* objects */
	unsigned long pinned[SQSQ_CLASSES];	/* those, and the free ones in their slabs */
	unsigned long live_bytes, pinned_bytes;
	unsigned long surcharge;
};

extern unsigned long sqsq_class_sizes[SQSQ_CLASSES];
extern u8 sqsq_classes_by_words[SQSQ_OBJECT_MAX / 8 + 1];

int sqsq_slab_init(void);
void sqsq_slab_exit(void);
struct kmem_cache *sqsq_slab_cache(unsigned int class);
long sqsq_footprint_add(struct sqsq_footprint *footprint, unsigned int class, long objects);

/* The tag of the caller's memory cgroup. It needs RCU, which holding a spinlock provides. */
static inline u32 sqsq_current_cgroup(void)
{
#ifdef CONFIG_MEMCG
	/* A task that queues another's posts allocates in the producer's cgroup. */
	if (unlikely(current->active_memcg))
		return current->active_memcg->css.serial_nr;
	return task_css(current, memory_cgrp_id)->serial_nr;
#else
	return 0;
#endif
}

/* For a @size that is a multiple of 8. */
static inline unsigned long sqsq_class_for(size_t size)
{
	return sqsq_classes_by_words[size / 8];
}

static inline unsigned long sqsq_class_size(unsigned long class)
{
	return sqsq_class_sizes[class];
}

#endif
