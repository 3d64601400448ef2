/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Timelines
 *
 * A timeline keeps deadlines in order. Leases of one length are added in the
 * order in which they end, so a deadline that is no earlier than the last one
 * joins a list, in O(1). Only the others go into a tree.
 */
#ifndef SQSQ_TIMELINE_H
#define SQSQ_TIMELINE_H

#include <linux/ktime.h>
#include <linux/rbtree.h>

#include "links.h"

enum sqsq_deadline_place {
	SQSQ_UNLINKED,
	SQSQ_IN_LIST,
	SQSQ_IN_TREE,
};

/* Both are under the lock of their queue. */
struct sqsq_deadline {
	ktime_t at;
	union {
		struct list_head in_list;
		struct rb_node in_tree;
	};
	enum sqsq_deadline_place place;
};

struct sqsq_timeline {
	struct list_head list;
	struct rb_root_cached tree;
};

static inline void sqsq_timeline_init(struct sqsq_timeline *timeline)
{
	INIT_LIST_HEAD(&timeline->list);
	timeline->tree = RB_ROOT_CACHED;
}

static inline bool sqsq_deadline_before(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct sqsq_deadline, in_tree)->at <
	       rb_entry(b, struct sqsq_deadline, in_tree)->at;
}

static __always_inline bool sqsq_timeline_can_append(struct sqsq_timeline *timeline, ktime_t at)
{
	return list_empty(&timeline->list) ||
	       list_last_entry(&timeline->list, struct sqsq_deadline, in_list)->at <= at;
}

static __always_inline void sqsq_timeline_append(struct sqsq_timeline *timeline,
						 struct sqsq_deadline *deadline, ktime_t at)
{
	deadline->at = at;
	deadline->place = SQSQ_IN_LIST;
	sqsq_link_before(&deadline->in_list, &timeline->list);
}

static inline void sqsq_timeline_add(struct sqsq_timeline *timeline,
				     struct sqsq_deadline *deadline, ktime_t at)
{
	if (likely(sqsq_timeline_can_append(timeline, at))) {
		sqsq_timeline_append(timeline, deadline, at);
		return;
	}
	deadline->at = at;
	deadline->place = SQSQ_IN_TREE;
	rb_add_cached(&deadline->in_tree, &timeline->tree, sqsq_deadline_before);
}

/* Harmless if @deadline is not linked. It keeps its time. */
static inline void sqsq_timeline_remove(struct sqsq_timeline *timeline,
					struct sqsq_deadline *deadline)
{
	if (deadline->place == SQSQ_IN_LIST)
		sqsq_unlink(&deadline->in_list);
	else if (deadline->place == SQSQ_IN_TREE)
		rb_erase_cached(&deadline->in_tree, &timeline->tree);
	deadline->place = SQSQ_UNLINKED;
}

static inline struct sqsq_deadline *sqsq_timeline_first(struct sqsq_timeline *timeline)
{
	struct sqsq_deadline *listed, *other;

	listed = list_first_entry_or_null(&timeline->list, struct sqsq_deadline, in_list);
	other = rb_entry_safe(rb_first_cached(&timeline->tree), struct sqsq_deadline, in_tree);
	return !other || (listed && listed->at <= other->at) ? listed : other;
}

#endif
