// SPDX-License-Identifier: GPL-2.0
/* The slab caches behind blobs. */
#include <linux/mm.h>
#include <linux/sizes.h>

#include "pool.h"
#include "segment.h"

/*
 * Class n has n objects to a slab of this size, so that slabs have no slack that
 * would go uncounted.
 */
#define SLAB_SIZE	SZ_32K
#define CLASS_MAX	24
/* The largest class that needs no more than a page of 4 KiB. */
#define PAGE_CLASS	(SLAB_SIZE / SZ_4K)
/* Beyond this class the sizes are too far apart to round up to. */
#define ROUNDING_CLASS	4
/* A cache with a constructor keeps its free pointer behind the object. */
#define FREE_POINTER	8

static struct kmem_cache *caches[CLASS_MAX + 1];

static unsigned int footprint(unsigned int class)
{
	return round_down(SLAB_SIZE / class, 8);
}

/* Having a constructor is how a cache declines init_on_alloc. */
static void construct(void *object)
{
}

void sqsq_segment_destroy_caches(void)
{
	unsigned int class;

	for (class = 1; class <= CLASS_MAX; class++)
		kmem_cache_destroy(caches[class]);
}

int __init sqsq_segment_init_caches(void)
{
	unsigned int class;

	for (class = 1; class <= CLASS_MAX; class++) {
		unsigned int size = footprint(class) - FREE_POINTER;
		unsigned int header = sizeof(struct sqsq_segment);
		char name[24];

		snprintf(name, sizeof(name), "sqsq-segment-%u", footprint(class));
		/* Hardened usercopy must allow copies to and from all that follows the header. */
		caches[class] = kmem_cache_create_usercopy(name, size, 8, SLAB_ACCOUNT, header,
							   size - header, construct);
		if (!caches[class]) {
			sqsq_segment_destroy_caches();
			return -ENOMEM;
		}
	}
	return 0;
}

/* The class that holds @size, or for a large one the largest that it fills. */
static unsigned int class_for(unsigned int size)
{
	unsigned int needed = ALIGN(size + FREE_POINTER, 8);

	if (needed > footprint(ROUNDING_CLASS))
		return DIV_ROUND_UP(SLAB_SIZE, needed);
	return min_t(unsigned int, SLAB_SIZE / needed, CLASS_MAX);
}

/*
 * Allocates a @header that starts with a segment, and room for up to @wanted
 * bytes. Adds the memory that this takes to *@cost.
 */
void *sqsq_segment_alloc(size_t header, size_t wanted, u32 *cost)
{
	unsigned int class = class_for(header + wanted), size;
	struct sqsq_segment *segment = NULL;

	/* Several pages at once are cheaper, but not worth a struggle. */
	if (class < PAGE_CLASS)
		segment = kmem_cache_alloc(caches[class], SQSQ_GFP_LOCKED);
	if (!segment) {
		class = max_t(unsigned int, class, PAGE_CLASS);
		segment = kmem_cache_alloc(caches[class], SQSQ_GFP);
		if (!segment)
			return NULL;
	}
	size = footprint(class);
	*segment = (struct sqsq_segment){
		.data = (u8 *)segment + header,
		.len = min_t(size_t, wanted, size - FREE_POINTER - header),
		.class = class,
	};
	*cost += size;
	return segment;
}

void sqsq_segment_free(struct sqsq_segment *segment)
{
	/* The constructor declines init_on_free too, but that one is for users' secrets. */
	if (want_init_on_free())
		memzero_explicit(segment->data, segment->len);
	kmem_cache_free(caches[segment->class], segment);
}
