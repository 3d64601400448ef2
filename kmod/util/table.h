/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: The hash table
 *
 * This is a chained table that grows and shrinks by a few buckets at a time, which
 * is called linear hashing, so no call ever pays for a rehash. rhashtable would
 * not do: its buckets are charged to no cgroup, its insertions can fail, and its
 * own locks would be wasted under the queue's.
 *
 * An index is the low bits of the hash. If that bucket does not exist yet, one bit
 * fewer names the bucket that will be split to make it. The buckets are the leaves
 * of a radix tree, so they need no contiguous memory.
 *
 * Beyond the first leaf there are one or two entries to a bucket. Each entry
 * therefore pays SQSQ_TABLE_SHARE towards max_bytes, and the table pays nothing.
 */
#ifndef SQSQ_TABLE_H
#define SQSQ_TABLE_H

#include <linux/prefetch.h>

#include "util/pool.h"

#define SQSQ_TABLE_BITS		6
#define SQSQ_TABLE_FANOUT	BIT(SQSQ_TABLE_BITS)
#define SQSQ_TABLE_SHARE	8

struct sqsq_table_node {
	struct sqsq_table_node *next;
	u64 key;
};

/* Under the lock of its queue. */
struct sqsq_table {
	long room;		/* how many more entries fit before it grows */
	long room_max;		/* it shrinks when @room is larger than this */
	unsigned long buckets;
	unsigned long mask;	/* the fewest low bits that can index every bucket */
	unsigned int shift;	/* of the index bits that the root resolves */
	u64 multiplier;		/* odd and random, so that no pattern of keys collides */
	struct sqsq_pool *pool;
	void **root;
	void *first_leaf[SQSQ_TABLE_FANOUT];
};

/* What a table held before sqsq_table_detach(). It needs no lock. */
struct sqsq_detached_table {
	void **root;
	unsigned int shift;
	struct sqsq_table_node *first_leaf;	/* its entries, in one chain */
};

typedef void sqsq_free_entry_t(struct sqsq_table_node *node, void *data);

void sqsq_table_init(struct sqsq_table *table, struct sqsq_pool *pool);
void sqsq_table_remove(struct sqsq_table *table, struct sqsq_table_node *node);
void sqsq_table_grow(struct sqsq_table *table);
void sqsq_table_shrink(struct sqsq_table *table);
struct sqsq_detached_table sqsq_table_detach(struct sqsq_table *table);
void sqsq_table_free(struct sqsq_detached_table table, sqsq_free_entry_t *free_entry, void *data);

static inline unsigned long sqsq_table_count(const struct sqsq_table *table)
{
	return 2 * table->buckets - table->room;
}

static inline u64 sqsq_table_hash(const struct sqsq_table *table, u64 key)
{
	return rol64(key * table->multiplier, 32);
}

/* The slot on the way to bucket @index in the level that resolves @level_shift. */
static inline void **sqsq_table_slot(struct sqsq_table *table, unsigned long index,
				     unsigned int level_shift)
{
	void **slots = table->root;
	unsigned int shift;

	for (shift = table->shift; shift > level_shift; shift -= SQSQ_TABLE_BITS)
		slots = slots[(index >> shift) % SQSQ_TABLE_FANOUT];
	return &slots[(index >> level_shift) % SQSQ_TABLE_FANOUT];
}

/* Returns the bucket of @key. The pointer is valid until an entry is added or removed. */
static __always_inline struct sqsq_table_node **sqsq_table_bucket(struct sqsq_table *table, u64 key)
{
	unsigned long index = sqsq_table_hash(table, key) & table->mask;

	if (likely(!table->shift))
		return (struct sqsq_table_node **)&table->first_leaf[index];
	if (index >= table->buckets)
		index &= table->mask >> 1;
	return (struct sqsq_table_node **)sqsq_table_slot(table, index, 0);
}

/* Whether its buckets and entries are more than a CPU's own caches hold. */
static inline bool sqsq_table_is_large(const struct sqsq_table *table)
{
	return table->buckets > 65536;
}

/* Starts to load the bucket of @key from memory, or else the @first_entry in that bucket. */
static inline void sqsq_table_prefetch(struct sqsq_table *table, u64 key, bool first_entry)
{
	struct sqsq_table_node **bucket;

	if (!sqsq_table_is_large(table))
		return;
	bucket = sqsq_table_bucket(table, key);
	prefetch(first_entry ? (void *)*bucket : bucket);
}

/* Returns the link to the first entry with that key, or else the NULL that ends its chain. */
static __always_inline struct sqsq_table_node **sqsq_table_find(struct sqsq_table *table, u64 key)
{
	struct sqsq_table_node **link = sqsq_table_bucket(table, key);

	while (*link && (*link)->key != key)
		link = &(*link)->next;
	return link;
}

/* Never fails: without memory the chains just get longer for a while. */
static __always_inline void sqsq_table_link(struct sqsq_table *table,
					    struct sqsq_table_node **bucket,
					    struct sqsq_table_node *node)
{
	node->next = *bucket;
	*bucket = node;
	if (unlikely(--table->room < 0))
		sqsq_table_grow(table);
}

static __always_inline void sqsq_table_unlink(struct sqsq_table *table,
					      struct sqsq_table_node **link)
{
	*link = (*link)->next;
	if (unlikely(++table->room > table->room_max))
		sqsq_table_shrink(table);
}

static __always_inline void sqsq_table_insert(struct sqsq_table *table,
					      struct sqsq_table_node *node)
{
	sqsq_table_link(table, sqsq_table_bucket(table, node->key), node);
}

#endif
