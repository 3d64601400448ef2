/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Groups
 *
 * A group that has something to deliver stands in line, so a receive takes the
 * first in line and never searches. A FIFO group stands there while its head is
 * ready and it has no lease. A tenant does while any message is ready, in a second
 * line if it holds a lease, which is how a flood or slow work yields to others.
 * A queue whose messages have no groups has no turns to keep, and no line.
 *
 * Whoever changes a group's messages calls sqsq_group_update() last. That files
 * the group where it now belongs, and frees it if it is empty.
 */
#ifndef SQSQ_GROUP_H
#define SQSQ_GROUP_H

#include "types.h"

/* A tenant is noisy with this many leases, if they are over a tenth of all. */
#define SQSQ_HEAVY_LEASES 30
/*
 * This many groups can do no harm by sharing a bucket, so they get a quick hash.
 * With one more all get a keyed one, until the last of them has gone.
 */
#define SQSQ_FEW_GROUPS 64

struct sqsq_group *sqsq_group_create_shared(void);
struct sqsq_group *sqsq_group_find(struct sqsq_queue *q, struct sqsq_label name, u32 *hash);
struct sqsq_group *sqsq_group_create(struct sqsq_queue *q, struct sqsq_label name, u32 hash);
struct sqsq_group *sqsq_group_for_dead_letter(struct sqsq_queue *dlq, struct sqsq_label name,
					      struct sqsq_account *payer);
void sqsq_group_end_solitude(struct sqsq_queue *q);
void sqsq_group_rehash_all(struct sqsq_queue *q);
void sqsq_group_free(struct sqsq_queue *q, struct sqsq_group *group);
void sqsq_group_move(struct sqsq_queue *q, struct sqsq_group *group, enum sqsq_place place);
bool sqsq_group_forget_oldest(struct sqsq_queue *q);
void sqsq_group_purge_paused(struct sqsq_queue *q);

static inline struct sqsq_label sqsq_group_name(const struct sqsq_group *group)
{
	return (struct sqsq_label){ group->name, group->name_len };
}

/* These two are for a group that has a name. */
static __always_inline unsigned long sqsq_group_class(unsigned long name_len)
{
	return SQSQ_CLASS(sizeof(struct sqsq_group) + name_len + 1);
}

static __always_inline unsigned long sqsq_group_cost(unsigned long name_len)
{
	return sqsq_group_class(name_len) * SQSQ_POOL_STEP + SQSQ_TABLE_SHARE;
}

/* Zero if the name is not valid. It holds only until a group is made or freed. */
static __always_inline u32 sqsq_group_hash(const struct sqsq_queue *q, struct sqsq_label name)
{
	return q->groups.many ? sqsq_label_hash(name, &q->keys.group) : sqsq_label_quick_hash(name);
}

static __always_inline struct sqsq_group *sqsq_group_look_up(struct sqsq_queue *q,
							     struct sqsq_label name, u32 hash)
{
	struct sqsq_table_node *node;

	lockdep_assert_held(&q->lock);
	for (node = *sqsq_table_bucket(&q->groups.table, hash); node; node = node->next) {
		struct sqsq_group *group = container_of(node, struct sqsq_group, node);

		if (node->hash == hash && group->name_len == name.len &&
		    sqsq_field_equals(group->name, name.text, name.len))
			return group;
	}
	return NULL;
}

/* Leaves out the fields that are always written before they are read. */
static __always_inline void sqsq_group_init(struct sqsq_group *group)
{
	INIT_LIST_HEAD(&group->messages);
	group->next = NULL;
	group->fresh = NULL;
	memset(group->count, 0, sizeof(group->count));
	group->visit = 0;
	group->reprieve.at = 0;
	group->reprieve.place = SQSQ_UNLINKED;
	group->in_heavy.pprev = NULL;
	group->payer = NULL;
	group->place = SQSQ_NOWHERE;
	group->active = false;
	group->paused = false;
}

static __always_inline void sqsq_group_forget_past(const struct sqsq_queue *q,
						   struct sqsq_group *group)
{
	group->gap = false;
	group->missing = 0;
	group->known_from = q->last_sequence + 1;
	/* Unknown counts as overtaken. */
	group->overtaken_below = group->known_from;
}

/* Counts it without asking for room. The caller must fill or update it. */
static __always_inline struct sqsq_group *sqsq_group_create_inline(struct sqsq_queue *q,
								   struct sqsq_label name,
								   u32 hash, u32 cgroup)
{
	struct sqsq_group *group = sqsq_pool_take(&q->pool, sqsq_group_class(name.len), cgroup);

	if (unlikely(!group))
		return NULL;
	q->budget.used += sqsq_group_cost(name.len);
	sqsq_group_init(group);
	sqsq_group_forget_past(q, group);
	group->cgroup = cgroup;
	group->name_len = name.len;
	group->name_words = name.len / 8 + 1;
	sqsq_put_field(group->name, name.text, name.len);
	sqsq_table_insert(&q->groups.table, &q->pool, &group->node, hash);
	if (unlikely(q->groups.table.count == SQSQ_FEW_GROUPS + 1 && !q->groups.many))
		sqsq_group_rehash_all(q);
	if (unlikely(q->groups.alone))
		sqsq_group_end_solitude(q);
	return group;
}

static inline bool sqsq_group_is_noisy(const struct sqsq_queue *q, const struct sqsq_group *group)
{
	unsigned long leases = group->count[SQSQ_LEASED];

	return !q->fifo && leases >= SQSQ_HEAVY_LEASES && leases > q->count[SQSQ_LEASED] / 10;
}

static __always_inline enum sqsq_place sqsq_group_place(const struct sqsq_queue *q,
							struct sqsq_group *group)
{
	struct sqsq_message *head = list_first_entry(&group->messages, typeof(*head), in_group);

	if (unlikely(group->paused))
		return SQSQ_PAUSED;
	if (list_empty(&group->messages)) {
		if (!group->name_len)
			return SQSQ_NOWHERE;
		return group->missing ? SQSQ_REMEMBERED : SQSQ_UNWANTED;
	}
	if (q->fifo && group->count[SQSQ_LEASED] && q->settings.rules != SQSQ_RULES_SQS)
		return SQSQ_NOWHERE;
	if (q->fifo)
		return head->state == SQSQ_READY ? SQSQ_FIRST_IN_LINE : SQSQ_NOWHERE;
	if (!group->next)
		return SQSQ_NOWHERE;
	return group->count[SQSQ_LEASED] ? SQSQ_SECOND_IN_LINE : SQSQ_FIRST_IN_LINE;
}

static __always_inline void sqsq_group_leave_list(struct sqsq_queue *q, struct sqsq_group *group)
{
	if (group->place == SQSQ_NOWHERE)
		return;
	q->groups.listed[group->place]--;
	sqsq_unlink(&group->in_place);
}

static __always_inline void sqsq_group_join_list(struct sqsq_queue *q, struct sqsq_group *group,
						 enum sqsq_place place)
{
	group->place = place;
	if (place == SQSQ_NOWHERE)
		return;
	q->groups.listed[place]++;
	sqsq_link_before(&group->in_place, &q->groups.lists[place]);
	if (place == SQSQ_FIRST_IN_LINE && q->fifo)
		q->wait.news++;
}

/* May free @group, or a remembered one. */
static __always_inline void sqsq_group_update(struct sqsq_queue *q, struct sqsq_group *group)
{
	enum sqsq_place place;

	if (q->groups.alone)
		return;
	place = sqsq_group_place(q, group);
	if (place == group->place)
		return;
	if (unlikely(place == SQSQ_REMEMBERED || group->place == SQSQ_REMEMBERED)) {
		sqsq_group_move(q, group, place);
		return;
	}
	sqsq_group_leave_list(q, group);
	if (place == SQSQ_UNWANTED)
		sqsq_group_free(q, group);
	else
		sqsq_group_join_list(q, group, place);
}

/* sqsq_group_update(), for a group that stood in line and has given its next message. */
static __always_inline void sqsq_group_update_after_take(struct sqsq_queue *q,
							 struct sqsq_group *group)
{
	if (!q->fifo) {
		sqsq_group_update(q, group);
		return;
	}
	q->groups.listed[SQSQ_FIRST_IN_LINE]--;
	sqsq_unlink(&group->in_place);
	group->place = SQSQ_NOWHERE;
}

/* Makes the group's earlier messages overtaken. Only a FIFO queue ever asks. */
static __always_inline void sqsq_group_note_delete(struct sqsq_group *group,
						   const struct sqsq_message *message)
{
	group->overtaken_below = max(group->overtaken_below, message->sequence);
}

/* The message that a group which stands in line would give. */
static __always_inline struct sqsq_message *sqsq_group_next(const struct sqsq_queue *q,
							    struct sqsq_group *group)
{
	return q->fifo ? list_first_entry(&group->messages, struct sqsq_message, in_group) :
			 group->next;
}

static inline struct sqsq_group *sqsq_group_first(struct sqsq_queue *q, enum sqsq_place place)
{
	return list_first_entry_or_null(&q->groups.lists[place], struct sqsq_group, in_place);
}

#endif
