// SPDX-License-Identifier: GPL-2.0
/*
 * Emptying a queue. Under the lock, a purge only takes the lists and tables away from
 * the queue and leaves empty ones, so other callers go on at once however much there
 * was. The purging task then frees it all, and its owner pays for it until then.
 */
#include "core/queue.h"

/* What a queue held. It belongs to the purging task alone. */
struct remains {
	struct list_head messages, leases;
	struct rb_root more_leases;
	struct sqsq_detached_table groups, index, attempts, dedup_ids;
	struct sqsq_dedup_block *dedup_blocks;
	struct sqsq_spare *spares[SQSQ_CLASSES];
	unsigned long objects[SQSQ_CLASSES];
	unsigned long bytes;		/* still to be refunded */
	unsigned int freed;
};

static void detach_leases(struct sqsq_queue *q, struct remains *remains)
{
	struct sqsq_leases *leases = &q->leases;

	list_splice(&leases->deadlines.list, &remains->leases);
	remains->more_leases = leases->deadlines.tree.rb_root;
	sqsq_deadlines_init(&leases->deadlines);
	INIT_LIST_HEAD(&leases->leaving);
	INIT_LIST_HEAD(&leases->orphans);
	remains->index = sqsq_table_detach(&leases->index);
	remains->attempts = sqsq_table_detach(&leases->attempts);
}

static void detach_dedup_ids(struct sqsq_dedup *dedup, struct remains *remains)
{
	remains->dedup_ids = sqsq_table_detach(&dedup->table);
	remains->dedup_blocks = dedup->oldest;
	memset(dedup, 0, offsetof(struct sqsq_dedup, key));
}

static void detach_pool(struct sqsq_pool *pool, struct remains *remains)
{
	sqsq_pool_drop_bodies(pool, 0);
	memcpy(remains->spares, pool->spares, sizeof(pool->spares));
	memcpy(remains->objects, pool->footprint.live, sizeof(remains->objects));
	memset(pool->spares, 0, sizeof(pool->spares));
	pool->footprint = (struct sqsq_footprint){};
	pool->bytes = 0;
}

/* A pause outlasts a purge, so its group is taken back from the remains. */
static void keep_paused(struct sqsq_queue *q, struct sqsq_group *group, struct remains *remains)
{
	unsigned int class = sqsq_group_class(group->name_len);

	sqsq_group_reset(q, group);
	sqsq_table_insert(&q->groups.table, &group->node);
	list_move_tail(&group->in_place, &q->groups.lists[SQSQ_PAUSED_LIST]);
	q->groups.listed[SQSQ_PAUSED_LIST]++;
	sqsq_footprint_add(&q->pool.footprint, class, 1);
	remains->objects[class]--;
	remains->bytes -= group->cost;
}

static void detach(struct sqsq_queue *q, struct remains *remains)
{
	ktime_t resumed = q->expiry.resumed;
	struct sqsq_group *group, *next;
	unsigned int state;
	LIST_HEAD(paused);

	if (!sqsq_queue_is_dead(q))
		list_splice_init(&q->groups.lists[SQSQ_PAUSED_LIST], &paused);
	list_for_each_entry(group, &paused, in_place)
		sqsq_table_remove(&q->groups.table, &group->node);
	while (!list_empty(&q->cursors))
		sqsq_cursor_stop(q, list_first_entry(&q->cursors, struct sqsq_cursor, link));
	for (state = 0; state < SQSQ_STATES; state++) {
		q->counters.purged += q->count[state];
		q->count[state] = 0;
	}
	q->purges++;
	list_splice_init(&q->messages, &remains->messages);
	sqsq_expiry_init(q);
	q->expiry.resumed = resumed;
	detach_leases(q, remains);
	detach_dedup_ids(&q->dedup, remains);
	remains->groups = sqsq_table_detach(&q->groups.table);
	sqsq_groups_clear(q);
	detach_pool(&q->pool, remains);

	remains->bytes = q->budget.used - q->tag_bytes - q->rings.granted;
	list_for_each_entry_safe(group, next, &paused, in_place)
		keep_paused(q, group, remains);
	q->budget.used -= remains->bytes;
	q->budget.covered -= remains->bytes;
}

static void free_object(struct remains *remains, unsigned int class, void *object)
{
	kmem_cache_free(sqsq_slab_cache(class), object);
	if (++remains->freed % SQSQ_STEP == 0)
		cond_resched();
}

/* Refunds the other user who paid for a dead letter or its group, if there is one. */
static void refund_sponsor(struct remains *remains, struct sqsq_account *payer, long cost)
{
	if (!payer)
		return;
	remains->bytes -= cost;
	sqsq_account_adjust(payer, -cost);
	sqsq_account_put(payer);
}

static void free_message(struct remains *remains, struct sqsq_message *message)
{
	struct sqsq_origin *origin = sqsq_message_origin(message);

	if (origin)
		refund_sponsor(remains, origin->payer, sqsq_message_cost(message));
	if (message->flags & SQSQ_LARGE) {
		sqsq_body_put(sqsq_message_body(message));
		cond_resched();
	}
	free_object(remains, sqsq_message_class(message), message);
}

static void free_group(struct sqsq_table_node *node, void *remains)
{
	struct sqsq_group *group = container_of(node, struct sqsq_group, node);

	refund_sponsor(remains, group->payer, group->cost);
	free_object(remains, sqsq_group_class(group->name_len), group);
}

static void free_attempt(struct sqsq_table_node *node, void *remains)
{
	free_object(remains, SQSQ_ATTEMPT_CLASS, container_of(node, struct sqsq_attempt, node));
}

static void free_remains(struct remains *remains, struct sqsq_account *owner)
{
	struct sqsq_message *message, *next_message;
	struct sqsq_lease *lease, *next_lease;
	struct sqsq_dedup_block *block;
	struct sqsq_spare *spare;
	unsigned int class;

	list_for_each_entry_safe(message, next_message, &remains->messages, in_queue)
		free_message(remains, message);
	list_for_each_entry_safe(lease, next_lease, &remains->leases, deadline.in_list)
		free_object(remains, lease->class, lease);
	rbtree_postorder_for_each_entry_safe(lease, next_lease, &remains->more_leases,
					     deadline.in_tree)
		free_object(remains, lease->class, lease);
	while ((block = remains->dedup_blocks)) {
		remains->dedup_blocks = block->newer;
		free_object(remains, SQSQ_CLASS_DEDUP_BLOCK, block);
	}
	sqsq_table_free(remains->groups, free_group, remains);
	sqsq_table_free(remains->attempts, free_attempt, remains);
	sqsq_table_free(remains->index, NULL, NULL);
	sqsq_table_free(remains->dedup_ids, NULL, NULL);
	for (class = 0; class < SQSQ_CLASSES; class++) {
		while ((spare = remains->spares[class])) {
			remains->spares[class] = spare->next;
			free_object(remains, class, spare);
		}
		if (remains->objects[class])
			sqsq_account_count(owner, class, -remains->objects[class]);
	}
	sqsq_account_adjust(owner, -remains->bytes);
}

void sqsq_queue_purge_and_unlock(struct sqsq_queue *q)
	__releases(&q->lock)
{
	struct remains remains = {};

	INIT_LIST_HEAD(&remains.messages);
	INIT_LIST_HEAD(&remains.leases);
	detach(q, &remains);
	sqsq_queue_unlock(q);
	free_remains(&remains, q->budget.account);
}
