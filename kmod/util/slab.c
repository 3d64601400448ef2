// SPDX-License-Identifier: GPL-2.0
/* The slab caches, and the bound on the memory that their objects pin. */
#include <linux/sizes.h>

#include "compat.h"
#include "util/body.h"
#include "util/slab.h"

#define SMALLEST_OBJECT	64
/* This much may be pinned without a surcharge, so that small queues never have one. */
#define PINNED_FREELY	SZ_256K

unsigned long sqsq_class_sizes[SQSQ_CLASSES] __ro_after_init = {
	[SQSQ_CLASS_SMALL_LEASE] = SQSQ_SMALL_LEASE_SIZE,
	[SQSQ_CLASS_LEASE] = SQSQ_LEASE_SIZE,
	[SQSQ_CLASS_TABLE_BLOCK] = SQSQ_TABLE_BLOCK_SIZE,
	[SQSQ_CLASS_DEDUP_BLOCK] = SQSQ_DEDUP_BLOCK_SIZE,
};

u8 sqsq_classes_by_words[SQSQ_OBJECT_MAX / 8 + 1] __ro_after_init;

static struct kmem_cache *caches[SQSQ_CLASSES] __ro_after_init;

static unsigned int __init next_size(unsigned int size)
{
	if (size < 512)
		return size + (size < 256 ? 8 : 32);
	return size + rounddown_pow_of_two(size) / 4;
}

static struct kmem_cache *__init create_cache(unsigned int class)
{
	static const char *const kinds[] = { "lease", "lease", "table", "dedup" };
	bool by_size = class >= SQSQ_CLASS_BY_SIZE;
	unsigned int size = sqsq_class_size(class);
	char name[24];

	snprintf(name, sizeof(name), "sqsq-%s-%u", by_size ? "data" : kinds[class], size);
	/* The start of a large body is an object of any size, and is copied straight to users. */
	return sqsq_cache_create_unmerged(name, size, by_size ? sizeof(struct sqsq_body) : size);
}

int __init sqsq_slab_init(void)
{
	unsigned int class, size = SMALLEST_OBJECT, words = 0;

	for (class = SQSQ_CLASS_BY_SIZE; class < SQSQ_CLASSES; class++, size = next_size(size)) {
		sqsq_class_sizes[class] = size;
		while (words <= size / 8)
			sqsq_classes_by_words[words++] = class;
	}
	for (class = 0; class < SQSQ_CLASSES; class++) {
		caches[class] = create_cache(class);
		if (!caches[class]) {
			sqsq_slab_exit();
			return -ENOMEM;
		}
	}
	return 0;
}

void sqsq_slab_exit(void)
{
	unsigned int class;

	for (class = 0; class < SQSQ_CLASSES; class++)
		kmem_cache_destroy(caches[class]);
}

struct kmem_cache *sqsq_slab_cache(unsigned int class)
{
	return caches[class];
}

/* A slab has one page, or up to eight if that is what it takes to hold a few dozen objects. */
static unsigned long most_objects_in_slab(unsigned int size)
{
	return max(PAGE_SIZE / size, min(8 * PAGE_SIZE / size, 64UL));
}

/*
 * Notes that @objects were allocated, or freed if it is negative, and returns the
 * change in the surcharge. The allocator fills holes before it takes a new slab, so
 * no more is pinned than was once live, and each live object pins one slab at most.
 */
long sqsq_footprint_add(struct sqsq_footprint *footprint, unsigned int class, long objects)
{
	unsigned long size = sqsq_class_size(class), old_surcharge = footprint->surcharge;
	unsigned long live = footprint->live[class] + objects, pinned, counted;

	pinned = max(footprint->pinned[class], live);
	if (objects < 0)
		pinned = min(pinned, live * most_objects_in_slab(size));
	/* A large lease may have only one message left, and that has paid for a small lease. */
	footprint->live_bytes += objects *
				 (class == SQSQ_CLASS_LEASE ? SQSQ_SMALL_LEASE_SIZE : size);
	footprint->pinned_bytes += (pinned - footprint->pinned[class]) * size;
	footprint->live[class] = live;
	footprint->pinned[class] = pinned;

	/* A little over 2/5, since each slab also has an unused tail. */
	counted = (max(footprint->pinned_bytes, PINNED_FREELY + 0UL) - PINNED_FREELY) / 7 * 3;
	footprint->surcharge = counted - min(counted, footprint->live_bytes);
	return footprint->surcharge - old_surcharge;
}
