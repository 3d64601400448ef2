// SPDX-License-Identifier: GPL-2.0
/* Splitting and merging the buckets of a hash table. */
#include "table.h"

#define BLOCK_SIZE_BYTES	(SQSQ_TABLE_FANOUT * sizeof(void *))
#define BLOCK_CLASS		SQSQ_CLASS(BLOCK_SIZE_BYTES)
/* Buckets come and go this many at a time, so they share a leaf and a walk down to it. */
#define STRIDE			16

void sqsq_table_init(struct sqsq_table *table)
{
	*table = (struct sqsq_table){ .buckets = SQSQ_TABLE_FANOUT, .mask = SQSQ_TABLE_FANOUT - 1 };
}

/* How many levels of the tree have a block that starts with bucket @index. */
static unsigned int levels_starting_at(unsigned long index)
{
	return __ffs(index) / SQSQ_TABLE_BITS;
}

/* Frees a line of blocks, each of which holds only the next, in its first slot. */
static void free_blocks(void **block, unsigned int count)
{
	while (count--) {
		void **below = block[0];

		sqsq_pool_free(BLOCK_CLASS, block);
		block = below;
	}
}

/* Adds the blocks that lead to bucket @index, the first of a new leaf. */
static bool add_blocks(struct sqsq_table *table, struct sqsq_pool *pool, unsigned long index)
{
	bool root_is_full = index == SQSQ_TABLE_FANOUT << table->shift;
	unsigned int levels = levels_starting_at(index), count;
	void **line = NULL, **block;

	for (count = 0; count < levels + root_is_full; count++) {
		block = sqsq_pool_take(pool, BLOCK_CLASS, sqsq_current_cgroup());
		if (!block) {
			free_blocks(line, count);
			return false;
		}
		memset(block, 0, BLOCK_SIZE_BYTES);
		block[0] = line;
		line = block;
	}
	if (root_is_full) {
		block = line;
		line = block[0];
		memcpy(block, table->root, BLOCK_SIZE_BYTES);
		memset(table->root, 0, BLOCK_SIZE_BYTES);
		table->root[0] = block;
		table->shift += SQSQ_TABLE_BITS;
	}
	*sqsq_table_slot(table, index, levels * SQSQ_TABLE_BITS) = line;
	return true;
}

static void remove_blocks(struct sqsq_table *table, unsigned long index)
{
	unsigned int levels = levels_starting_at(index);
	void **slot = sqsq_table_slot(table, index, levels * SQSQ_TABLE_BITS);

	free_blocks(*slot, levels);
	*slot = NULL;
	if (index == BIT(table->shift)) {
		void **only_child = table->root[0];

		memcpy(table->root, only_child, BLOCK_SIZE_BYTES);
		sqsq_pool_free(BLOCK_CLASS, only_child);
		table->shift -= SQSQ_TABLE_BITS;
	}
}

static struct sqsq_table_node **bucket_at(struct sqsq_table *table, unsigned long index)
{
	return (struct sqsq_table_node **)sqsq_table_slot(table, index, 0);
}

/* Moves the entries that have @bit in their hash from one bucket to an empty one. */
static void split(struct sqsq_table_node **link, struct sqsq_table_node **new_bucket, u64 bit)
{
	struct sqsq_table_node *node;

	while ((node = *link)) {
		if (node->hash & bit) {
			*link = node->next;
			node->next = *new_bucket;
			*new_bucket = node;
		} else {
			link = &node->next;
		}
	}
}

static bool add_buckets(struct sqsq_table *table, struct sqsq_pool *pool)
{
	struct sqsq_table_node **old_buckets, **new_buckets;
	unsigned long index = table->buckets, bit, i;

	if (index % SQSQ_TABLE_FANOUT == 0 && !add_blocks(table, pool, index))
		return false;
	if (index > table->mask)
		table->mask = 2 * table->mask + 1;
	table->buckets += STRIDE;

	bit = table->mask / 2 + 1;
	old_buckets = bucket_at(table, index - bit);
	new_buckets = bucket_at(table, index);
	for (i = 0; i < STRIDE; i++)
		split(&old_buckets[i], &new_buckets[i], bit);
	return true;
}

/* Adds about @max buckets at most, so that catching up after a lack of memory is gradual. */
void sqsq_table_grow(struct sqsq_table *table, struct sqsq_pool *pool, unsigned int max)
{
	unsigned long limit = table->buckets + max;

	while (add_buckets(table, pool) && table->buckets < limit && sqsq_table_is_crowded(table))
		;
}

static void merge(struct sqsq_table_node **link, struct sqsq_table_node **leaving)
{
	if (!*leaving)
		return;
	while (*link)
		link = &(*link)->next;
	*link = *leaving;
	*leaving = NULL;
}

static void remove_buckets(struct sqsq_table *table)
{
	unsigned long index = table->buckets -= STRIDE, i;
	struct sqsq_table_node **staying = bucket_at(table, index & (table->mask >> 1));
	struct sqsq_table_node **leaving = bucket_at(table, index);

	for (i = 0; i < STRIDE; i++)
		merge(&staying[i], &leaving[i]);
	if (index % SQSQ_TABLE_FANOUT == 0)
		remove_blocks(table, index);
	if (is_power_of_2(index))
		table->mask >>= 1;
}

void sqsq_table_shrink(struct sqsq_table *table)
{
	do
		remove_buckets(table);
	while (sqsq_table_is_sparse(table));
}

/* For a table that is just its root. Returns a chain of its entries, which still count. */
struct sqsq_table_node *sqsq_table_unlink_all(struct sqsq_table *table)
{
	struct sqsq_table_node *chain = NULL;
	unsigned long index;

	for (index = 0; index < SQSQ_TABLE_FANOUT; index++) {
		struct sqsq_table_node **bucket = bucket_at(table, index);

		merge(bucket, &chain);
		swap(*bucket, chain);
	}
	return chain;
}
