// SPDX-License-Identifier: GPL-2.0
/* Finding, making, filing and freeing groups. */
#include "group.h"

/* Remembered groups may take this fraction of max_bytes. */
#define REMEMBERED_SHARE 8

static __always_inline void init_group(struct sqsq_group *group)
{
	*group = (struct sqsq_group){ .place = SQSQ_NOWHERE };
	INIT_LIST_HEAD(&group->messages);
}

struct sqsq_group *sqsq_group_create_shared(void)
{
	struct sqsq_group *group = kmalloc(sizeof(*group), SQSQ_GFP);

	if (group)
		init_group(group);
	return group;
}

/* If there is no such group, leaves in *@hash what sqsq_group_create() needs. */
struct sqsq_group *sqsq_group_find(struct sqsq_queue *q, struct sqsq_label name, u32 *hash)
{
	struct sqsq_table_node *node;

	lockdep_assert_held(&q->lock);
	if (!name.len)
		return q->groups.shared;
	*hash = hsiphash(name.text, name.len, &q->keys.group);
	for (node = *sqsq_table_bucket(&q->groups.table, *hash); node; node = node->next) {
		struct sqsq_group *group = container_of(node, struct sqsq_group, node);

		if (node->hash == *hash && group->name_len == name.len &&
		    !memcmp(group->name, name.text, name.len))
			return group;
	}
	return NULL;
}

static void forget_past(const struct sqsq_queue *q, struct sqsq_group *group)
{
	group->known_from = q->last_sequence + 1;
	/* Unknown counts as overtaken. */
	group->overtaken_below = group->known_from;
	group->missing = 0;
	group->gap = false;
}

/* Counts it without asking for room. The caller must fill or update it. */
struct sqsq_group *sqsq_group_create(struct sqsq_queue *q, struct sqsq_label name, u32 hash)
{
	u32 cgroup = sqsq_current_cgroup();
	struct sqsq_group *group = sqsq_pool_take(&q->pool, sqsq_group_class(name.len), cgroup);

	if (!group)
		return NULL;
	init_group(group);
	group->cgroup = cgroup;
	forget_past(q, group);
	group->name_len = name.len;
	group->name_words = sqsq_field_words(name.len);
	sqsq_put_field(group->name, name.text, name.len);
	sqsq_table_insert(&q->groups.table, &q->pool, &group->node, hash);
	q->budget.used += sqsq_group_cost(name.len);
	if (q->groups.alone) {
		q->groups.alone = NULL;
		sqsq_group_update(q, q->groups.shared);
	}
	return group;
}

/* Finds the group, or makes it at the expense of @payer, unless that is NULL. */
struct sqsq_group *sqsq_group_for_dead_letter(struct sqsq_queue *dlq, struct sqsq_label name,
					      struct sqsq_account *payer)
{
	u32 hash;
	struct sqsq_group *group = sqsq_group_find(dlq, name, &hash);

	if (group)
		return group;
	group = sqsq_group_create(dlq, name, hash);
	if (group && payer) {
		group->payer = sqsq_account_get(payer);
		sqsq_budget_add_sponsored(&dlq->budget, payer, sqsq_group_cost(name.len));
	}
	return group;
}

static void free_group(struct sqsq_queue *q, struct sqsq_group *group)
{
	sqsq_timeline_remove(&q->retention.reprieves, &group->reprieve);
	if (unlikely(group->payer)) {
		sqsq_budget_add_sponsored(&q->budget, group->payer,
					  -(long)sqsq_group_cost(group->name_len));
		sqsq_account_put(group->payer);
	}
	sqsq_table_remove(&q->groups.table, &group->node);
	q->budget.used -= sqsq_group_cost(group->name_len);
	sqsq_pool_put(&q->pool, sqsq_group_class(group->name_len), group, group->cgroup);
	if (!q->fifo && !q->groups.table.count) {
		q->groups.alone = q->groups.shared;
		sqsq_group_leave_list(q, q->groups.alone);
		sqsq_group_join_list(q, q->groups.alone, SQSQ_NOWHERE);
	}
}

static __always_inline void leave_place(struct sqsq_queue *q, struct sqsq_group *group)
{
	if (unlikely(group->place == SQSQ_REMEMBERED))
		q->groups.remembered_bytes -= sqsq_group_cost(group->name_len);
	sqsq_group_leave_list(q, group);
}

/* Returns false if no group is remembered. */
bool sqsq_group_forget_oldest(struct sqsq_queue *q)
{
	struct sqsq_group *group = sqsq_group_first(q, SQSQ_REMEMBERED);

	if (!group)
		return false;
	leave_place(q, group);
	free_group(q, group);
	return true;
}

static noinline void remember(struct sqsq_queue *q, struct sqsq_group *group)
{
	unsigned int forgotten;

	q->groups.remembered_bytes += sqsq_group_cost(group->name_len);
	for (forgotten = 0; forgotten < SQSQ_STEP; forgotten++) {
		if (q->groups.remembered_bytes <= q->settings.max_bytes / REMEMBERED_SHARE)
			break;
		sqsq_group_forget_oldest(q);
	}
}

/* Any move, including those into and out of memory. */
void sqsq_group_move(struct sqsq_queue *q, struct sqsq_group *group, enum sqsq_place place)
{
	lockdep_assert_held(&q->lock);
	leave_place(q, group);
	if (place == SQSQ_UNWANTED) {
		free_group(q, group);
		return;
	}
	sqsq_group_join_list(q, group, place);
	if (place == SQSQ_REMEMBERED)
		remember(q, group);
}

/* The end of a purge: a pause outlasts it, unless the queue is dead. */
void sqsq_group_purge_paused(struct sqsq_queue *q)
{
	struct sqsq_group *group, *next;

	list_for_each_entry_safe(group, next, &q->groups.lists[SQSQ_PAUSED], in_place) {
		forget_past(q, group);
		group->paused = !q->dead;
		sqsq_group_update(q, group);
	}
}
