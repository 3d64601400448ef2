// SPDX-License-Identifier: GPL-2.0
/* Going through a queue's messages without keeping its lock. */
#include <linux/sched/signal.h>

#include "core/queue.h"

/* Looking at a message is cheap, so a cursor takes longer steps than other work. */
#define CURSOR_STEP (4 * SQSQ_STEP)

struct sqsq_label sqsq_selected_name(const struct sqsq_selector *select)
{
	return (struct sqsq_label){ select->group, strnlen(select->group, sizeof(select->group)) };
}

int sqsq_selector_check(const struct sqsq_selector *select)
{
	return sqsq_label_is_valid(sqsq_selected_name(select)) ? 0 : -SQSQ_E_GROUP;
}

void sqsq_cursor_stop(struct sqsq_queue *q, struct sqsq_cursor *cursor)
{
	lockdep_assert_held(&q->lock);
	if (cursor->next)
		list_del(&cursor->link);
	cursor->next = NULL;
}

/* @cursor is zeroed or has been used before, and @first may be NULL. */
void sqsq_cursor_place(struct sqsq_queue *q, struct sqsq_cursor *cursor,
		       struct sqsq_message *first, bool in_group)
{
	sqsq_cursor_stop(q, cursor);
	*cursor = (struct sqsq_cursor){ .next = first, .in_group = in_group, .started = q->now };
	if (first)
		list_add(&cursor->link, &q->cursors);
}

/* Starts at the oldest message, or at the head of the group that @select names. */
void sqsq_cursor_begin(struct sqsq_queue *q, struct sqsq_cursor *cursor,
		       const struct sqsq_selector *select)
{
	bool in_group = select && select->group[0];
	struct sqsq_message *first = sqsq_queue_oldest(q);

	if (in_group) {
		struct sqsq_group *group = sqsq_group_find(q, sqsq_selected_name(select));

		first = group ? sqsq_group_head(group) : NULL;
	}
	sqsq_cursor_place(q, cursor, first, in_group);
}

/* Starts the client's cursor over, unless @flags has SQSQ_CONTINUE. */
int sqsq_client_begin_page(struct sqsq_client *client, u32 flags,
			   const struct sqsq_selector *select)
{
	struct sqsq_queue *q = client->queue;
	struct sqsq_cursor *other;
	unsigned int standing = 0;

	if (sqsq_queue_refusal(q) || (flags & SQSQ_CONTINUE))
		return sqsq_queue_refusal(q);
	sqsq_cursor_stop(q, &client->cursor);
	list_for_each_entry(other, &q->cursors, link)
		if (++standing == SQSQ_CURSORS_MAX)
			return -SQSQ_E_WALKS;
	sqsq_cursor_begin(q, &client->cursor, select);
	client->cursor.visit = ++q->groups.last_visit;
	return 0;
}

void sqsq_cursor_advance(struct sqsq_queue *q, struct sqsq_cursor *cursor)
{
	struct sqsq_message *next = cursor->in_group ? sqsq_group_after(cursor->next) :
						       sqsq_queue_after(q, cursor->next);

	if (next)
		cursor->next = next;
	else
		sqsq_cursor_stop(q, cursor);
}

/* Moves cursors off a message that is about to leave its place in its group or queue. */
void sqsq_cursors_step_over(struct sqsq_queue *q, struct sqsq_message *message, bool in_group)
{
	struct sqsq_cursor *cursor, *next;

	list_for_each_entry_safe(cursor, next, &q->cursors, link)
		if (cursor->next == message && cursor->in_group == in_group)
			sqsq_cursor_advance(q, cursor);
}

static bool is_selected(struct sqsq_queue *q, const struct sqsq_message *message,
			const struct sqsq_selector *select)
{
	struct sqsq_id id = sqsq_message_id(q, message);

	return !select || !sqsq_selects_id(select) ||
	       (id.queue == select->id.queue && id.sequence == select->id.sequence);
}

/*
 * Moves on to the next selected message and returns it, without passing it. Returns
 * NULL at the end, or when *@steps says that it is time to drop the lock, and then
 * cursor->next is not NULL.
 */
struct sqsq_message *sqsq_cursor_find(struct sqsq_queue *q, struct sqsq_cursor *cursor,
				      const struct sqsq_selector *select, unsigned int *steps)
{
	lockdep_assert_held(&q->lock);
	while (cursor->next && ++*steps <= CURSOR_STEP) {
		bool is_new = cursor->next->arrived > cursor->started;

		if (!is_new && is_selected(q, cursor->next, select))
			return cursor->next;
		if (is_new && !cursor->in_group)
			sqsq_cursor_stop(q, cursor);
		else
			sqsq_cursor_advance(q, cursor);
	}
	return NULL;
}

/* Likewise, but it drops and retakes the lock by itself. Returns NULL at the end, or an error. */
struct sqsq_message *sqsq_cursor_next(struct sqsq_queue *q, struct sqsq_cursor *cursor,
				      const struct sqsq_selector *select, unsigned int *steps)
{
	while (!sqsq_queue_refusal(q)) {
		struct sqsq_message *message = sqsq_cursor_find(q, cursor, select, steps);

		if (message || !cursor->next)
			return message;
		*steps = 0;
		sqsq_queue_relock(q);
		/* Only a fatal signal ends this. Starting over at every signal could starve it. */
		if (fatal_signal_pending(current))
			return ERR_PTR(-EINTR);
	}
	return ERR_PTR(sqsq_queue_refusal(q));
}
