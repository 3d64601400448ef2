// SPDX-License-Identifier: GPL-2.0
/* Making groups, and keeping or freeing them once they are empty. */
#include <linux/random.h>

#include "core/state.h"

/* Remembered groups may take this fraction of max_bytes. */
#define REMEMBERED_SHARE 8

/* Resets a group to the state of a new one. The caller deals with any messages that it had. */
void sqsq_group_reset(struct sqsq_queue *q, struct sqsq_group *group)
{
	INIT_LIST_HEAD(&group->messages);
	INIT_LIST_HEAD(&group->in_idle);
	INIT_HLIST_NODE(&group->in_heavy);
	group->next = NULL;
	group->fresh = NULL;
	memset(group->count, 0, sizeof(group->count));
	group->missing = 0;
	group->known_from = q->last_sequence + 1;
	/* Nothing is known of earlier messages, and that counts as overtaken. */
	group->overtaken_below = group->known_from;
	group->last_replayed = NULL;
	group->visit = 0;
	group->restart.at = KTIME_MIN;
	group->restart.place = SQSQ_UNLINKED;
	group->gap = false;
}

/* Forgets every group but the shared one, and leaves the table to the caller. */
void sqsq_groups_clear(struct sqsq_queue *q)
{
	struct sqsq_groups *groups = &q->groups;
	enum sqsq_place place;

	memset(groups, 0, offsetof(struct sqsq_groups, last_visit));
	for (place = 0; place < SQSQ_LISTS; place++)
		INIT_LIST_HEAD(&groups->lists[place]);
	INIT_LIST_HEAD(&groups->idle);
	sqsq_group_reset(q, groups->shared);
	groups->shared->place = SQSQ_BLOCKED;
}

int sqsq_groups_init(struct sqsq_queue *q)
{
	q->groups.shared = kzalloc(sizeof(*q->groups.shared), SQSQ_GFP);
	if (!q->groups.shared)
		return -ENOMEM;
	sqsq_groups_clear(q);
	get_random_bytes(&q->groups.key, sizeof(q->groups.key));
	sqsq_table_init(&q->groups.table, &q->pool);
	return 0;
}

/* Returns NULL if there is no such group, or it is idle. */
struct sqsq_group *sqsq_group_find(struct sqsq_queue *q, struct sqsq_label name)
{
	struct sqsq_group *group = q->groups.shared;

	if (name.len)
		group = sqsq_group_look_up(q, name, sqsq_group_hash(q, name));
	return group && group->place != SQSQ_IDLE ? group : NULL;
}

/*
 * A new group is idle, so a caller that fails later has nothing to undo. It stays
 * until the next unlock or the next new group. Returns NULL without memory.
 */
struct sqsq_group *sqsq_group_create(struct sqsq_queue *q, struct sqsq_label name, u32 hash)
{
	struct sqsq_group *group;

	/* Where names are seldom used twice, each new group takes the object of an old one. */
	if (q->groups.idle_bytes > SQSQ_POOL_MAX / 2)
		sqsq_group_evict_idle(q);
	group = sqsq_pool_get(&q->pool, sqsq_group_class(name.len));
	if (!group)
		return NULL;
	sqsq_group_reset(q, group);
	group->payer = NULL;
	group->cgroup = sqsq_current_cgroup();
	group->cost = sqsq_group_cost(name.len);
	group->place = SQSQ_IDLE;
	group->paused = false;
	group->notable = false;
	group->name_len = name.len;
	group->name_words = sqsq_field_words(name.len);
	sqsq_put_field(group->name, name.text, name.len);
	group->node.key = hash;
	sqsq_table_insert(&q->groups.table, &group->node);
	list_add_tail(&group->in_idle, &q->groups.idle);
	q->groups.idle_count++;
	q->groups.idle_bytes += group->cost;
	return group;
}

/* Finds the group, even if it is idle, or creates it. */
struct sqsq_group *sqsq_group_get(struct sqsq_queue *q, struct sqsq_label name)
{
	u32 hash = sqsq_group_hash(q, name);

	if (!name.len)
		return q->groups.shared;
	return sqsq_group_look_up(q, name, hash) ?: sqsq_group_create(q, name, hash);
}

/* Lets @payer, unless that is NULL, pay for an idle group that is about to be used. */
void sqsq_group_sponsor(struct sqsq_queue *q, struct sqsq_group *group, struct sqsq_account *payer)
{
	if (!payer || group->place != SQSQ_IDLE)
		return;
	group->payer = sqsq_account_get(payer);
	sqsq_budget_add_sponsored(&q->budget, payer, group->cost);
}

void sqsq_group_update(struct sqsq_queue *q, struct sqsq_group *group)
{
	lockdep_assert_held(&q->lock);
	sqsq_group_refile(q, group, q->fifo);
}

/* Frees a group, which must be idle. */
void sqsq_group_free(struct sqsq_queue *q, struct sqsq_group *group)
{
	if (group->payer) {
		sqsq_budget_add_sponsored(&q->budget, group->payer, -(long)group->cost);
		sqsq_account_put(group->payer);
	}
	q->groups.idle_count--;
	q->groups.idle_bytes -= group->cost;
	list_del(&group->in_idle);
	sqsq_deadline_remove(&q->expiry.restarts, &group->restart);
	sqsq_table_remove(&q->groups.table, &group->node);
	sqsq_pool_put(&q->pool, sqsq_group_class(group->name_len), group, group->cgroup);
}

/*
 * A group stays on the idle list when it is used again, which saves two list
 * operations a message. So the oldest entry may just have to be taken off.
 * Returns false if the list is empty.
 */
bool sqsq_group_evict_idle(struct sqsq_queue *q)
{
	struct sqsq_group *group;

	group = list_first_entry_or_null(&q->groups.idle, struct sqsq_group, in_idle);
	if (group && group->place == SQSQ_IDLE)
		sqsq_group_free(q, group);
	else if (group)
		list_del_init(&group->in_idle);
	return group;
}

static void forget(struct sqsq_queue *q, struct sqsq_group *group)
{
	list_del(&group->in_idle);
	sqsq_deadline_remove(&q->expiry.restarts, &group->restart);
	sqsq_group_reset(q, group);
	sqsq_group_update(q, group);
}

/*
 * Called after SQSQ_E_FULL. If forgetting remembered groups other than @keep can make room
 * for @cost, this forgets the oldest and returns true, and the caller tries again.
 */
bool sqsq_group_make_room(struct sqsq_queue *q, unsigned long cost, struct sqsq_group *keep)
{
	struct sqsq_group *oldest = sqsq_group_first(q, SQSQ_REMEMBERED_LIST);

	if (keep && keep->place == SQSQ_REMEMBERED_LIST)
		cost += keep->cost;
	if (!oldest || !sqsq_queue_has_room(q, cost))
		return false;
	forget(q, oldest == keep ? list_next_entry(oldest, in_place) : oldest);
	return true;
}

static void remember(struct sqsq_queue *q, struct sqsq_group *group)
{
	u64 room = q->settings.max_bytes / REMEMBERED_SHARE;
	unsigned int forgotten;

	sqsq_group_move(q, group, SQSQ_REMEMBERED_LIST, true);
	/* Otherwise each dlq of a chain could keep another copy of the group beyond the quota. */
	if (sqsq_budget_is_over_quota(&q->budget))
		room = min_t(u64, room, q->groups.remembered_bytes);
	q->groups.remembered_bytes += group->cost;
	for (forgotten = 0; forgotten < SQSQ_STEP && q->groups.remembered_bytes > room; forgotten++)
		forget(q, sqsq_group_first(q, SQSQ_REMEMBERED_LIST));
}

/* Files a group that is paused, or else is empty but has a gap to remember. */
void sqsq_group_set_aside(struct sqsq_queue *q, struct sqsq_group *group)
{
	if (group->paused)
		sqsq_group_move(q, group, SQSQ_PAUSED_LIST, q->fifo);
	else if (group->place != SQSQ_REMEMBERED_LIST)
		remember(q, group);
}

/* Counts the groups that have a message. Computing it here saves a counter on the hot path. */
unsigned long sqsq_groups_with_messages(const struct sqsq_queue *q)
{
	const struct sqsq_groups *groups = &q->groups;
	unsigned long empty = groups->idle_count + groups->listed[SQSQ_REMEMBERED_LIST];
	const struct sqsq_group *group;

	list_for_each_entry(group, &groups->lists[SQSQ_PAUSED_LIST], in_place)
		empty += group->name_len && list_empty(&group->messages);
	return sqsq_table_count(&groups->table) - empty + !list_empty(&groups->shared->messages);
}

bool sqsq_group_is_noisy(const struct sqsq_queue *q, const struct sqsq_group *group)
{
	unsigned long leases = group->count[SQSQ_LEASED];

	return !q->fifo && leases >= SQSQ_HEAVY_LEASES && leases > q->count[SQSQ_LEASED] / 10;
}
