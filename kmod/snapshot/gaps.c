// SPDX-License-Identifier: GPL-2.0
/*
 * The gaps of FIFO groups as they were at a cut. A save has exactly the messages of its
 * cut, so it must also say exactly which were missing then. Before a gap opens or closes,
 * the old state of its group and of the message behind it is put aside here, and the save
 * encodes that in place of the present one.
 *
 * The same is done with the state and history of a message that becomes poison or is retried,
 * in any kind of queue. Otherwise a restore could move a message to the dlq from the middle of
 * its group, or let a retried one expire.
 */
#include "snapshot/journal.h"

struct entry {
	struct rb_node node;
	const void *owner;		/* a group or a message; only its address is used */
	union {
		struct sqsq_gap gap;			/* of a group */
		struct sqsq_message_status status;	/* of a message */
	};
	bool has_state;			/* if not, only @status.after_gap applies */
};

static struct entry *entry_of(const struct rb_node *node)
{
	return rb_entry_safe(node, struct entry, node);
}

static int compare(const void *owner, const struct rb_node *node)
{
	return (owner > entry_of(node)->owner) - (owner < entry_of(node)->owner);
}

static bool is_less(struct rb_node *a, const struct rb_node *b)
{
	return entry_of(a)->owner < entry_of(b)->owner;
}

static struct entry *find(const struct sqsq_journal *journal, const void *owner)
{
	return entry_of(rb_find(owner, &journal->save.gaps, compare));
}

/* Without memory, this fails the save and returns NULL. */
static struct entry *add(struct sqsq_journal *journal, struct entry contents)
{
	struct entry *entry = sqsq_stream_add(&journal->save.gap_memory, sizeof(*entry));

	if (!entry) {
		journal->save.error = -ENOMEM;
		return NULL;
	}
	*entry = contents;
	rb_add(&entry->node, &journal->save.gaps, is_less);
	return entry;
}

static bool is_put_aside(const struct sqsq_journal *journal, const struct sqsq_group *group)
{
	return journal->encoder.q->fifo && group->gap_cut[journal->taker] == journal->cut;
}

/* Returns true the first time that it is called for a group that missed a message at the cut. */
bool sqsq_gap_put_group_aside(struct sqsq_journal *journal, struct sqsq_group *group)
{
	struct sqsq_gap gap = { group->missing, group->gap };
	struct entry *entry;

	if (is_put_aside(journal, group))
		return false;
	group->gap_cut[journal->taker] = journal->cut;
	/* A new group may be at the address of one that has been freed. */
	entry = find(journal, group);
	if (entry)
		entry->gap = gap;
	else if (gap.missing)
		add(journal, (struct entry){ .owner = group, .gap = gap });
	return gap.missing;
}

struct sqsq_gap sqsq_gap_of_group(const struct sqsq_journal *journal,
				  const struct sqsq_group *group)
{
	const struct entry *entry;

	if (!is_put_aside(journal, group))
		return (struct sqsq_gap){ group->missing, group->gap };
	entry = find(journal, group);
	return entry ? entry->gap : (struct sqsq_gap){};
}

/* The message must be in the cut, so nothing else has had its address since. */
static struct entry *find_or_add(struct sqsq_journal *journal, const struct sqsq_message *message)
{
	struct entry fresh = { .owner = message, .status.after_gap = sqsq_is_after_gap(message) };

	return find(journal, message) ?: add(journal, fresh);
}

void sqsq_gap_put_message_aside(struct sqsq_journal *journal, const struct sqsq_message *message)
{
	find_or_add(journal, message);
}

void sqsq_gap_put_state_aside(struct sqsq_journal *journal, const struct sqsq_message *message)
{
	struct entry *entry = find_or_add(journal, message);

	if (!entry || entry->has_state)
		return;
	entry->status = sqsq_gap_status_of(journal, message);
	entry->has_state = true;
}

struct sqsq_message_status sqsq_gap_status_of(const struct sqsq_journal *journal,
					      const struct sqsq_message *message)
{
	struct sqsq_message_status status = sqsq_present_status(journal->encoder.q, message);
	const struct entry *entry = find(journal, message);

	if (entry && entry->has_state)
		return entry->status;
	if (entry)
		status.after_gap = entry->status.after_gap;
	return status;
}
