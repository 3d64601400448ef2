// SPDX-License-Identifier: GPL-2.0
/*
 * Encoding one queue's part of a save, in stages. Each stage's function writes a record
 * or so, and returns 1 if it has more to do, 0 once it is done, or an error.
 */
#include "snapshot/journal.h"

void sqsq_save_begin(struct sqsq_journal *journal)
{
	struct sqsq_queue *q = journal->encoder.q;
	bool with_messages = sqsq_journal_has_messages(journal);

	journal->counters = q->counters;
	journal->last_sequence = with_messages ? q->last_sequence : 0;
	journal->messages = with_messages ? sqsq_queue_depth(q) : 0;

	journal->save.stage = journal->rewrite ? SQSQ_SAVE_ARRIVALS : SQSQ_SAVE_CHANGED;
	journal->save.error = 0;
	journal->save.piece = journal->changed.cut.next;
	journal->save.offset = 0;
	journal->save.done = 0;
	journal->save.dedup = journal->dedup_saved;
	if (!with_messages)
		return;
	journal->save.next = journal->last_saved ? sqsq_queue_after(q, journal->last_saved) :
						   sqsq_queue_oldest(q);
	if (journal->rewrite)
		journal->save.remembered = sqsq_group_first(q, SQSQ_REMEMBERED_LIST);
	journal->save.remembered_left = q->groups.listed[SQSQ_REMEMBERED_LIST];
}

/* Pauses are all saved in one later step, so that no save has more than a queue may have. */
static int add_group(struct sqsq_journal *journal, const struct sqsq_group *group, bool with_pause)
{
	struct sqsq_dump_group *record = sqsq_stream_add(&journal->save.stream,
							 sqsq_dump_group_size(group));
	struct sqsq_gap gap = sqsq_gap_of_group(journal, group);

	if (!record)
		return -ENOMEM;
	sqsq_encode_group(&journal->encoder, record, group);
	record->missing = cpu_to_le32(gap.missing);
	record->flags &= ~cpu_to_le32(SQSQ_DUMP_GAP);
	record->flags |= cpu_to_le32(gap.flag ? SQSQ_DUMP_GAP : 0);
	if (!with_pause && group->paused) {
		record->flags &= ~cpu_to_le32(SQSQ_DUMP_PAUSED);
		/* It may be resumed before that step, and its old messages must not then expire. */
		record->reprieve_age = sqsq_encode_age(&journal->encoder, journal->encoder.q->now);
	}
	return 0;
}

static int add_message(struct sqsq_journal *journal, const struct sqsq_message *message)
{
	int err = sqsq_encode_message(&journal->encoder, &journal->save.stream, message,
				      sqsq_gap_status_of(journal, message));

	/*
	 * A rewrite has no log of groups, and no list has them all, so each goes with its
	 * messages.
	 */
	if (!err && journal->rewrite && message->group->notable)
		err = add_group(journal, message->group, false);
	return err;
}

static void pass_message(struct sqsq_journal *journal)
{
	struct sqsq_queue *q = journal->encoder.q;
	struct sqsq_message *next = sqsq_queue_after(q, journal->save.next);

	journal->save.next = next && sqsq_journal_covers(journal, next) ? next : NULL;
}

static void pass_remembered(struct sqsq_journal *journal)
{
	const struct list_head *list = &journal->encoder.q->groups.lists[SQSQ_REMEMBERED_LIST];
	struct sqsq_group *group = journal->save.remembered;

	/* Groups that keep joining the list must not keep the save from ending. */
	if (!--journal->save.remembered_left || list_is_last(&group->in_place, list))
		journal->save.remembered = NULL;
	else
		journal->save.remembered = list_next_entry(group, in_place);
}

/*
 * Whether @message is an arrival that the save has yet to encode. The times of arrival tell
 * that, except among the messages of one batch, which share one time.
 */
static bool is_still_to_come(struct sqsq_journal *journal, const struct sqsq_message *message)
{
	struct sqsq_message *next = journal->save.next;

	if (!next)
		return false;
	if (message->arrived != next->arrived)
		return message->arrived > next->arrived;
	while (next && next != message && next->arrived == message->arrived)
		next = sqsq_queue_after(journal->encoder.q, next);
	return next == message;
}

/*
 * Whether the store may be wrong about an older message in more than its lease. It may have
 * one as ready that was poison at the cut, or as held or after a gap when it no longer was.
 * The log of changes cannot be searched, so this may also be true of an unchanged message.
 */
static bool may_be_stored_wrong(const struct sqsq_journal *journal,
				const struct sqsq_message *message)
{
	return journal->save.stage == SQSQ_SAVE_CHANGED &&
	       (sqsq_sequence(message) < journal->cleared_below ||
		sqsq_gap_status_of(journal, message).state >= SQSQ_HELD);
}

void sqsq_save_note_leave(struct sqsq_journal *journal, struct sqsq_message *message)
{
	if (is_still_to_come(journal, message) || may_be_stored_wrong(journal, message))
		journal->save.error = journal->save.error ?: add_message(journal, message);
	if (message == journal->save.next)
		pass_message(journal);
}

/* Any other save has its groups from the log, which the cut has closed. */
static bool needs_groups(const struct sqsq_journal *journal)
{
	return journal->rewrite && journal->save.stage <= SQSQ_SAVE_EMPTY_GROUPS;
}

/*
 * A group that missed a message at the cut may leave the list on which a rewrite looks for
 * it. So it is also encoded before its first change, but not before each later one, or a
 * caller could make the save as large as it liked.
 */
static void put_group_aside(struct sqsq_journal *journal, struct sqsq_group *group)
{
	if (sqsq_gap_put_group_aside(journal, group) && !journal->save.error)
		journal->save.error = add_group(journal, group, false);
}

/* Whether the save under way may yet encode the message. */
static bool may_need(struct sqsq_journal *journal, const struct sqsq_message *message)
{
	return sqsq_journal_covers(journal, message) &&
	       (journal->save.stage == SQSQ_SAVE_CHANGED || is_still_to_come(journal, message));
}

/* @journal may be NULL. */
void sqsq_save_note_poison(struct sqsq_journal *journal, const struct sqsq_message *message)
{
	if (may_need(journal, message))
		sqsq_gap_put_state_aside(journal, message);
}

void sqsq_save_note_gap(struct sqsq_journal *journal, struct sqsq_group *group,
			const struct sqsq_message *next)
{
	if (needs_groups(journal))
		put_group_aside(journal, group);
	if (next && may_need(journal, next))
		sqsq_gap_put_message_aside(journal, next);
}

void sqsq_save_note_group(struct sqsq_journal *journal, struct sqsq_group *group)
{
	if (!needs_groups(journal))
		return;
	if (group->missing)
		put_group_aside(journal, group);
	if (group == journal->save.remembered)
		pass_remembered(journal);
}

static int add_changed(struct sqsq_journal *journal)
{
	struct sqsq_queue *q = journal->encoder.q;
	const struct sqsq_message *message;
	const struct sqsq_dump_run *run;
	const struct sqsq_piece *piece;

	if (journal->save.piece == &journal->changed.cut)
		return 0;
	piece = list_entry(journal->save.piece, struct sqsq_piece, link);
	run = (const void *)piece->records + journal->save.offset;
	message = sqsq_message_find(q, le64_to_cpu(run->first) + journal->save.done);
	if (++journal->save.done == le64_to_cpu(run->count)) {
		journal->save.done = 0;
		journal->save.offset += sizeof(*run);
	}
	if (journal->save.offset == piece->len) {
		journal->save.offset = 0;
		journal->save.piece = journal->save.piece->next;
	}
	if (!message || !sqsq_journal_covers(journal, message))
		return 1;
	return add_message(journal, message) ?: 1;
}

static int add_arrival(struct sqsq_journal *journal)
{
	const struct sqsq_message *message = journal->save.next;

	if (!message)
		return 0;
	pass_message(journal);
	return add_message(journal, message) ?: 1;
}

static int add_empty_groups(struct sqsq_journal *journal)
{
	struct sqsq_group *group = journal->save.remembered;
	struct sqsq_queue *q = journal->encoder.q;

	if (group) {
		pass_remembered(journal);
		if (!sqsq_gap_of_group(journal, group).missing)
			return 1;
		return add_group(journal, group, false) ?: 1;
	}
	if (!journal->rewrite || !sqsq_journal_has_messages(journal))
		return 0;
	/* These are few enough for one step. */
	list_for_each_entry(group, &q->groups.lists[SQSQ_PAUSED_LIST], in_place)
		if (add_group(journal, group, true))
			return -ENOMEM;
	return 0;
}

/* The sequence number of the oldest dedup id. Every later id has a higher one. */
static u64 first_dedup_sequence(const struct sqsq_queue *q)
{
	const struct sqsq_dedup *dedup = &q->dedup;

	return dedup->oldest ? dedup->oldest->ids[dedup->first].sequence : q->last_sequence + 1;
}

static int add_dedup_ids(struct sqsq_journal *journal)
{
	struct sqsq_dedup_position *position = &journal->save.dedup;
	const struct sqsq_queue *q = journal->encoder.q;
	const struct sqsq_dedup_block *block = position->block;
	unsigned int first = position->index, end;

	if (position->sequence < first_dedup_sequence(q)) {
		block = q->dedup.oldest;
		first = q->dedup.first;
	} else if (first == SQSQ_DEDUP_BLOCK_IDS) {
		block = block->newer;
		first = 0;
	}
	end = block ? sqsq_dedup_block_end(&q->dedup, block) : first;
	while (end > first && block->ids[end - 1].sequence > journal->last_sequence)
		end--;
	if (end == first)
		return 0;
	*position = (struct sqsq_dedup_position){ block, end, block->ids[end - 1].sequence };
	return sqsq_encode_dedup_ids(&journal->encoder, &journal->save.stream, block->ids + first,
				     end - first) ?: 1;
}

/* It comes late, so that its clock and its last sequence number cover all the other records. */
static int add_queue(struct sqsq_journal *journal)
{
	const struct sqsq_encoder *encoder = &journal->encoder;
	const struct sqsq_queue *q = encoder->q;
	struct sqsq_dump_kept *kept = NULL;

	if (journal->taker == SQSQ_COPIER)
		sqsq_stream_move(&journal->save.stream, &journal->save.contents);
	if (!sqsq_encode_queue_record(&journal->save.stream, q, &journal->counters))
		kept = sqsq_stream_add(&journal->save.stream, sizeof(*kept));
	if (!kept)
		return -ENOMEM;
	*kept = (struct sqsq_dump_kept){
		.head = sqsq_dump_head(SQSQ_DUMP_KEPT, sizeof(*kept)),
		.key = cpu_to_le64(journal->key),
		.clock = sqsq_encode_age(encoder, q->now),
		.resumed_age = cpu_to_le64(SQSQ_DUMP_NO_AGE),
		.messages = cpu_to_le64(journal->messages),
		.recovered = cpu_to_le64(journal->recovered),
		.dedup_from = cpu_to_le64(first_dedup_sequence(q)),
	};
	if (q->expiry.resumed != KTIME_MIN)
		kept->resumed_age = sqsq_encode_age(encoder, q->expiry.resumed);
	return sqsq_encode_chaos(&journal->save.stream, q);
}

static int add_tag(struct sqsq_journal *journal)
{
	const struct sqsq_tags *tags = journal->summary.tags;

	if (!tags || journal->save.offset == tags->len)
		return 0;
	return sqsq_encode_tag(&journal->save.stream, tags, &journal->save.offset) ?: 1;
}

static int add_next(struct sqsq_journal *journal)
{
	switch (journal->save.stage) {
	case SQSQ_SAVE_CHANGED:
		return add_changed(journal);
	case SQSQ_SAVE_ARRIVALS:
		return add_arrival(journal);
	case SQSQ_SAVE_EMPTY_GROUPS:
		return add_empty_groups(journal);
	case SQSQ_SAVE_DEDUP_IDS:
		return add_dedup_ids(journal);
	case SQSQ_SAVE_QUEUE:
		return add_queue(journal);
	default:
		return add_tag(journal);
	}
}

/* Goes on until the stream has had to take its spare, so as not to rely on atomic memory. */
static void fill_piece(struct sqsq_journal *journal)
{
	unsigned int steps = 0;

	while (journal->save.stage != SQSQ_SAVE_DONE && !journal->save.error &&
	       journal->save.stream.spare && steps++ < 4 * SQSQ_STEP) {
		int result = add_next(journal);

		if (result < 0)
			journal->save.error = result;
		else if (!result)
			journal->save.stage++;
	}
	if (journal->save.error) {
		journal->save.stage = SQSQ_SAVE_DONE;
		journal->save.next = NULL;
		journal->save.remembered = NULL;
	}
}

/* This takes the queue and not the journal, which may be freed while the lock is dropped. */
void sqsq_save_step(struct sqsq_queue *q, enum sqsq_taker taker)
	__must_hold(&q->lock)
{
	struct sqsq_journal *journal;
	struct sqsq_piece *spare;

	sqsq_queue_unlock(q);
	spare = sqsq_stream_make_spare();
	cond_resched();
	sqsq_queue_lock(q);
	journal = q->follow.journals[taker];
	if (journal && journal->save.stage != SQSQ_SAVE_DONE) {
		if (!spare)
			journal->save.error = -ENOMEM;
		swap(journal->save.stream.spare, spare);
		fill_piece(journal);
		swap(journal->save.stream.spare, spare);
	}
	kfree(spare);
}
