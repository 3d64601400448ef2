// SPDX-License-Identifier: GPL-2.0
/* Splitting and merging the buckets of a hash table. */
#include <linux/random.h>

#include "util/table.h"

/* Buckets come and go this many at a time, so they share a leaf and a walk down to it. */
#define STRIDE 16

static_assert(SQSQ_TABLE_FANOUT * sizeof(void *) <= SQSQ_TABLE_BLOCK_SIZE);

void sqsq_table_init(struct sqsq_table *table, struct sqsq_pool *pool)
{
	*table = (struct sqsq_table){
		.room = 2 * SQSQ_TABLE_FANOUT,
		.room_max = LONG_MAX,
		.buckets = SQSQ_TABLE_FANOUT,
		.mask = SQSQ_TABLE_FANOUT - 1,
		.multiplier = get_random_u64() | 1,
		.pool = pool,
		.root = table->first_leaf,
	};
}

/* How many levels of the tree have a block that starts with bucket @index. */
static unsigned int levels_starting_at(unsigned long index)
{
	return __ffs(index) / SQSQ_TABLE_BITS;
}

/* Frees a path of blocks, each of which holds only the next, in its first slot. */
static void free_path(struct sqsq_table *table, void **block, unsigned int count)
{
	while (count--) {
		void **below = block[0];

		sqsq_pool_free(table->pool, SQSQ_CLASS_TABLE_BLOCK, block);
		block = below;
	}
}

/* Adds the blocks that lead to bucket @index, the first of a new leaf. */
static bool add_leaf(struct sqsq_table *table, unsigned long index)
{
	bool root_is_full = index == SQSQ_TABLE_FANOUT << table->shift;
	unsigned int levels = levels_starting_at(index), count;
	void **path = NULL, **block;

	for (count = 0; count < levels + root_is_full; count++) {
		block = sqsq_pool_get(table->pool, SQSQ_CLASS_TABLE_BLOCK);
		if (!block) {
			free_path(table, path, count);
			return false;
		}
		memset(block, 0, SQSQ_TABLE_BLOCK_SIZE);
		block[0] = path;
		path = block;
	}
	if (root_is_full) {
		block = path;
		path = block[0];
		block[0] = table->root;
		table->root = block;
		table->shift += SQSQ_TABLE_BITS;
	}
	*sqsq_table_slot(table, index, levels * SQSQ_TABLE_BITS) = path;
	return true;
}

static void remove_leaf(struct sqsq_table *table, unsigned long index)
{
	unsigned int levels = levels_starting_at(index);
	void **slot = sqsq_table_slot(table, index, levels * SQSQ_TABLE_BITS);

	free_path(table, *slot, levels);
	*slot = NULL;
	if (index == BIT(table->shift)) {
		void **only_child = table->root[0];

		free_path(table, table->root, 1);
		table->root = only_child;
		table->shift -= SQSQ_TABLE_BITS;
	}
}

static struct sqsq_table_node **bucket_at(struct sqsq_table *table, unsigned long index)
{
	return (struct sqsq_table_node **)sqsq_table_slot(table, index, 0);
}

/* Moves the entries that have @bit in their hash from one bucket to an empty one. */
static void split(const struct sqsq_table *table, struct sqsq_table_node **link,
		  struct sqsq_table_node **new_bucket, u64 bit)
{
	struct sqsq_table_node *node;

	while ((node = *link)) {
		if (sqsq_table_hash(table, node->key) & bit) {
			*link = node->next;
			node->next = *new_bucket;
			*new_bucket = node;
		} else {
			link = &node->next;
		}
	}
}

static unsigned long resize(struct sqsq_table *table, long by)
{
	table->buckets += by;
	table->room += 2 * by;
	table->room_max = table->buckets > SQSQ_TABLE_FANOUT ? table->buckets : LONG_MAX;
	return table->buckets;
}

/* Adds several buckets at once, so a table that once lacked the memory to grow catches up. */
void sqsq_table_grow(struct sqsq_table *table)
{
	struct sqsq_table_node **old_buckets, **new_buckets;
	unsigned long index = table->buckets, bit, i;

	if (index % SQSQ_TABLE_FANOUT == 0 && !add_leaf(table, index))
		return;
	if (index > table->mask)
		table->mask = 2 * table->mask + 1;
	resize(table, STRIDE);

	bit = table->mask / 2 + 1;
	old_buckets = bucket_at(table, index - bit);
	new_buckets = bucket_at(table, index);
	for (i = 0; i < STRIDE; i++)
		split(table, &old_buckets[i], &new_buckets[i], bit);
}

/* Appends the chain at @leaving to the one at @link. */
static void merge(struct sqsq_table_node **link, struct sqsq_table_node **leaving)
{
	if (!*leaving)
		return;
	while (*link)
		link = &(*link)->next;
	*link = *leaving;
	*leaving = NULL;
}

void sqsq_table_shrink(struct sqsq_table *table)
{
	unsigned long index = resize(table, -STRIDE), i;
	struct sqsq_table_node **staying = bucket_at(table, index & (table->mask >> 1));
	struct sqsq_table_node **leaving = bucket_at(table, index);

	for (i = 0; i < STRIDE; i++)
		merge(&staying[i], &leaving[i]);
	if (index % SQSQ_TABLE_FANOUT == 0)
		remove_leaf(table, index);
	if (is_power_of_2(index))
		table->mask >>= 1;
}

void sqsq_table_remove(struct sqsq_table *table, struct sqsq_table_node *node)
{
	struct sqsq_table_node **link = sqsq_table_bucket(table, node->key);

	while (*link != node)
		link = &(*link)->next;
	sqsq_table_unlink(table, link);
}

/* Empties a table of any size in one short step. Its blocks are no longer the pool's. */
struct sqsq_detached_table sqsq_table_detach(struct sqsq_table *table)
{
	struct sqsq_detached_table detached = { table->root, table->shift };
	unsigned long index;

	for (index = 0; index < SQSQ_TABLE_FANOUT; index++) {
		struct sqsq_table_node *chain = table->first_leaf[index];

		merge(&chain, &detached.first_leaf);
		detached.first_leaf = chain;
	}
	sqsq_table_init(table, table->pool);
	return detached;
}

static void free_chain(struct sqsq_table_node *node, sqsq_free_entry_t *free_entry, void *data)
{
	while (free_entry && node) {
		struct sqsq_table_node *next = node->next;

		free_entry(node, data);
		node = next;
	}
}

/* The first leaf is part of the table itself, so it is left out. */
static void free_tree(void **block, unsigned int shift, bool has_first_leaf,
		      sqsq_free_entry_t *free_entry, void *data)
{
	unsigned long i;

	if (!shift && has_first_leaf)
		return;
	for (i = 0; i < SQSQ_TABLE_FANOUT; i++) {
		if (!shift)
			free_chain(block[i], free_entry, data);
		else if (block[i])
			free_tree(block[i], shift - SQSQ_TABLE_BITS, has_first_leaf && !i,
				  free_entry, data);
	}
	kmem_cache_free(sqsq_slab_cache(SQSQ_CLASS_TABLE_BLOCK), block);
	cond_resched();
}

/* May sleep. @free_entry is NULL if the entries are freed in some other way. */
void sqsq_table_free(struct sqsq_detached_table table, sqsq_free_entry_t *free_entry, void *data)
{
	free_chain(table.first_leaf, free_entry, data);
	free_tree(table.root, table.shift, true, free_entry, data);
}
