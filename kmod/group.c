// SPDX-License-Identifier: GPL-2.0
/* Finding, making, filing and freeing groups. */
#include "group.h"

/* Remembered groups may take this fraction of max_bytes. */
#define REMEMBERED_SHARE 8

struct sqsq_group *sqsq_group_create_shared(void)
{
	struct sqsq_group *group = kzalloc(sizeof(*group), SQSQ_GFP);

	if (group)
		sqsq_group_init(group);
	return group;
}

/* For a valid @name. If there is no such group, leaves in *@hash what it takes to make it. */
struct sqsq_group *sqsq_group_find(struct sqsq_queue *q, struct sqsq_label name, u32 *hash)
{
	if (!name.len)
		return q->groups.shared;
	*hash = sqsq_group_hash(q, name);
	return sqsq_group_look_up(q, name, *hash);
}

/* For a standard queue's first tenant, with which the shared one now takes turns. */
void sqsq_group_end_solitude(struct sqsq_queue *q)
{
	q->groups.alone = NULL;
	sqsq_group_update(q, q->groups.shared);
}

void sqsq_group_rehash_all(struct sqsq_queue *q)
{
	struct sqsq_table_node *node = sqsq_table_unlink_all(&q->groups.table), *next;

	static_assert(SQSQ_FEW_GROUPS < SQSQ_TABLE_ROOT_ENTRIES);
	q->groups.many = true;
	for (; node; node = next) {
		struct sqsq_group *group = container_of(node, struct sqsq_group, node);

		next = node->next;
		sqsq_table_link(&q->groups.table, node, sqsq_group_hash(q, sqsq_group_name(group)));
	}
}

struct sqsq_group *sqsq_group_create(struct sqsq_queue *q, struct sqsq_label name, u32 hash)
{
	return sqsq_group_create_inline(q, name, hash, sqsq_current_cgroup());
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

static noinline void drop_rare_ties(struct sqsq_queue *q, struct sqsq_group *group)
{
	sqsq_timeline_remove(&q->retention.reprieves, &group->reprieve);
	if (group->payer) {
		sqsq_budget_add_sponsored(&q->budget, group->payer,
					  -(long)sqsq_group_cost(group->name_len));
		sqsq_account_put(group->payer);
	}
}

/* For an empty group that is on no list. */
void sqsq_group_free(struct sqsq_queue *q, struct sqsq_group *group)
{
	unsigned long class = sqsq_group_class(group->name_len);

	if (unlikely(group->reprieve.place != SQSQ_UNLINKED || group->payer))
		drop_rare_ties(q, group);
	q->budget.used -= sqsq_group_cost(group->name_len);
	sqsq_table_remove(&q->groups.table, &group->node);
	sqsq_pool_put(&q->pool, class, group, group->cgroup);
	if (q->groups.table.count)
		return;
	q->groups.many = false;
	if (!q->fifo) {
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
	sqsq_group_free(q, group);
	return true;
}

static noinline void remember(struct sqsq_queue *q, struct sqsq_group *group)
{
	u64 room = q->settings.max_bytes / REMEMBERED_SHARE;
	unsigned int forgotten;

	/* Or else each dlq of a chain would keep one more copy of the group, free of quota. */
	if (sqsq_budget_is_over_quota(&q->budget))
		room = min_t(u64, room, q->groups.remembered_bytes);
	q->groups.remembered_bytes += sqsq_group_cost(group->name_len);
	for (forgotten = 0; forgotten < SQSQ_STEP && q->groups.remembered_bytes > room; forgotten++)
		sqsq_group_forget_oldest(q);
}

/* Any move, including those into and out of memory. */
void sqsq_group_move(struct sqsq_queue *q, struct sqsq_group *group, enum sqsq_place place)
{
	lockdep_assert_held(&q->lock);
	leave_place(q, group);
	if (place == SQSQ_UNWANTED) {
		sqsq_group_free(q, group);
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
		sqsq_group_forget_past(q, group);
		group->paused = !q->dead;
		sqsq_group_update(q, group);
	}
}
