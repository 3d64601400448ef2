/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: The hash table
 *
 * A chained table that grows and shrinks by a few buckets at a time (linear
 * hashing), so no call ever pays for a rehash. rhashtable would not do: its
 * buckets are charged to no cgroup, its insertions can fail, and its own locks
 * would be wasted under the queue's.
 *
 * An index is the low bits of the hash. If that bucket does not exist yet, one
 * bit fewer names the bucket that will be split to make it. The buckets are the
 * leaves of a radix tree, so that they need no contiguous memory.
 *
 * Beyond the first 64 there are one or two entries to a bucket. Hence an entry
 * pays SQSQ_TABLE_SHARE towards max_bytes, and the table pays nothing.
 */
#ifndef SQSQ_TABLE_H
#define SQSQ_TABLE_H

#include "pool.h"

#define SQSQ_TABLE_BITS		6
#define SQSQ_TABLE_FANOUT	BIT(SQSQ_TABLE_BITS)
#define SQSQ_TABLE_SHARE	8
/* A table that has never had more entries is just its root. */
#define SQSQ_TABLE_ROOT_ENTRIES	(2 * SQSQ_TABLE_FANOUT)

struct sqsq_table_node {
	struct sqsq_table_node *next;
	u64 hash;
};

/* Under the lock of its queue. */
struct sqsq_table {
	unsigned long count;
	unsigned long buckets;
	unsigned long mask;	/* the fewest low bits that can index every bucket */
	unsigned int shift;	/* of the index bits that the root resolves */
	void *root[SQSQ_TABLE_FANOUT];
};

void sqsq_table_init(struct sqsq_table *table);
void sqsq_table_grow(struct sqsq_table *table, struct sqsq_pool *pool, unsigned int max);
void sqsq_table_shrink(struct sqsq_table *table);
struct sqsq_table_node *sqsq_table_unlink_all(struct sqsq_table *table);

/* The slot on the way to bucket @index in the level that resolves @level_shift. */
static __always_inline void **sqsq_table_slot(struct sqsq_table *table, unsigned long index,
					      unsigned int level_shift)
{
	void **slots = table->root;
	unsigned int shift;

	for (shift = table->shift; shift > level_shift; shift -= SQSQ_TABLE_BITS)
		slots = slots[(index >> shift) % SQSQ_TABLE_FANOUT];
	return &slots[(index >> level_shift) % SQSQ_TABLE_FANOUT];
}

static __always_inline struct sqsq_table_node **sqsq_table_bucket(struct sqsq_table *table,
								  u64 hash)
{
	unsigned long index;

	if (likely(!table->shift))
		return (struct sqsq_table_node **)&table->root[hash % SQSQ_TABLE_FANOUT];
	index = hash & table->mask;
	if (index >= table->buckets)
		index &= table->mask >> 1;
	return (struct sqsq_table_node **)sqsq_table_slot(table, index, 0);
}

/* These two are to be followed by sqsq_table_note_linked(). */
static __always_inline void sqsq_bucket_link(struct sqsq_table_node **bucket,
					     struct sqsq_table_node *node, u64 hash)
{
	node->hash = hash;
	node->next = *bucket;
	*bucket = node;
}

static __always_inline void sqsq_table_link(struct sqsq_table *table, struct sqsq_table_node *node,
					    u64 hash)
{
	sqsq_bucket_link(sqsq_table_bucket(table, hash), node, hash);
}

static __always_inline bool sqsq_table_is_crowded(const struct sqsq_table *table)
{
	return unlikely(table->count > 2 * table->buckets);
}

static __always_inline bool sqsq_table_is_sparse(const struct sqsq_table *table)
{
	return unlikely(table->shift) && table->count < table->buckets;
}

/* Never fails: without memory the chains just get longer for a while. */
static __always_inline void sqsq_table_note_linked(struct sqsq_table *table,
						   struct sqsq_pool *pool, unsigned int count)
{
	table->count += count;
	if (sqsq_table_is_crowded(table))
		sqsq_table_grow(table, pool, count);
}

static __always_inline void sqsq_table_note_unlinked(struct sqsq_table *table, unsigned int count)
{
	table->count -= count;
	if (sqsq_table_is_sparse(table))
		sqsq_table_shrink(table);
}

static __always_inline void sqsq_table_insert(struct sqsq_table *table, struct sqsq_pool *pool,
					      struct sqsq_table_node *node, u64 hash)
{
	sqsq_table_link(table, node, hash);
	sqsq_table_note_linked(table, pool, 1);
}

static __always_inline void sqsq_table_remove(struct sqsq_table *table,
					      struct sqsq_table_node *node)
{
	struct sqsq_table_node **link = sqsq_table_bucket(table, node->hash);

	while (*link != node)
		link = &(*link)->next;
	*link = node->next;
	sqsq_table_note_unlinked(table, 1);
}

#endif
