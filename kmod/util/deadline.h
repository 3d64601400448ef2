/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Deadlines
 *
 * struct sqsq_deadlines keeps deadlines in order. Leases of one length are added in
 * the order in which they end, so a deadline that is no earlier than the last one
 * joins a list, in O(1). Only the others go into a tree.
 */
#ifndef SQSQ_DEADLINE_H
#define SQSQ_DEADLINE_H

#include <linux/ktime.h>
#include <linux/list.h>
#include <linux/rbtree.h>

/* Both structures are guarded by the lock of their queue. */
struct sqsq_deadline {
	ktime_t at;
	union {
		struct list_head in_list;
		struct rb_node in_tree;
	};
	enum { SQSQ_UNLINKED, SQSQ_IN_LIST, SQSQ_IN_TREE } place;
};

struct sqsq_deadlines {
	struct list_head list;
	struct rb_root_cached tree;
};

static inline void sqsq_deadlines_init(struct sqsq_deadlines *deadlines)
{
	INIT_LIST_HEAD(&deadlines->list);
	deadlines->tree = RB_ROOT_CACHED;
}

static inline bool sqsq_deadline_before(struct rb_node *a, const struct rb_node *b)
{
	return rb_entry(a, struct sqsq_deadline, in_tree)->at <
	       rb_entry(b, struct sqsq_deadline, in_tree)->at;
}

static inline void sqsq_deadline_add(struct sqsq_deadlines *deadlines,
				     struct sqsq_deadline *deadline, ktime_t at)
{
	deadline->at = at;
	if (list_empty(&deadlines->list) ||
	    list_last_entry(&deadlines->list, struct sqsq_deadline, in_list)->at <= at) {
		deadline->place = SQSQ_IN_LIST;
		list_add_tail(&deadline->in_list, &deadlines->list);
	} else {
		deadline->place = SQSQ_IN_TREE;
		rb_add_cached(&deadline->in_tree, &deadlines->tree, sqsq_deadline_before);
	}
}

/* Harmless if @deadline is not linked. Its time, deadline->at, stays as it is. */
static inline void sqsq_deadline_remove(struct sqsq_deadlines *deadlines,
					struct sqsq_deadline *deadline)
{
	if (deadline->place == SQSQ_IN_LIST)
		list_del(&deadline->in_list);
	else if (deadline->place == SQSQ_IN_TREE)
		rb_erase_cached(&deadline->in_tree, &deadlines->tree);
	deadline->place = SQSQ_UNLINKED;
}

static inline struct sqsq_deadline *sqsq_deadlines_first(struct sqsq_deadlines *deadlines)
{
	struct sqsq_deadline *listed, *other;

	listed = list_first_entry_or_null(&deadlines->list, struct sqsq_deadline, in_list);
	other = rb_entry_safe(rb_first_cached(&deadlines->tree), struct sqsq_deadline, in_tree);
	return !other || (listed && listed->at <= other->at) ? listed : other;
}

#endif
