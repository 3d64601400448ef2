/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Distributions check every list operation in a function of its own, and a
 * message meets six of those. These work on the same lists, with the check that
 * matters, that of a removal, made in line.
 */
#ifndef SQSQ_LINKS_H
#define SQSQ_LINKS_H

#include <linux/list.h>

static __always_inline void sqsq_link_before(struct list_head *entry, struct list_head *next)
{
	struct list_head *prev = next->prev;

	entry->next = next;
	entry->prev = prev;
	next->prev = entry;
	WRITE_ONCE(prev->next, entry);
}

static __always_inline void sqsq_unlink(struct list_head *entry)
{
	struct list_head *prev = entry->prev, *next = entry->next;

	if (!WARN_ON_ONCE(prev->next != entry) && !WARN_ON_ONCE(next->prev != entry))
		__list_del(prev, next);
}

#endif
