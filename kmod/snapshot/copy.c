// SPDX-License-Identifier: GPL-2.0
/*
 * Copying queues while they run, for a large dump. It is a save like the keeper's first,
 * with a cut and journals of its own.
 */
#include "snapshot/journal.h"

int sqsq_copy_cut(struct sqsq_transfer *transfer)
{
	struct sqsq_member *member;

	list_for_each_entry(member, &transfer->members, link) {
		member->journal = sqsq_journal_create(member->q, SQSQ_COPIER);
		if (!member->journal)
			return -ENOMEM;
	}
	list_for_each_entry(member, &transfer->members, link)
		sqsq_rings_close_for_cut(member->q);
	sqsq_make_cut(SQSQ_COPIER);
	list_for_each_entry(member, &transfer->members, link) {
		/* If no caller has marked the cut in this queue yet, this does. */
		sqsq_queue_lock(member->q);
		transfer->progress.messages += member->journal->messages;
		sqsq_queue_unlock(member->q);
	}
	return 0;
}

/* Takes one step. Returns 1 if more follow, 0 once @stream has the whole queue, or an error. */
int sqsq_copy_queue(struct sqsq_member *member, struct sqsq_stream *stream)
{
	struct sqsq_journal *journal = member->journal;
	int result;

	sqsq_queue_lock(member->q);
	sqsq_save_step(member->q, SQSQ_COPIER);
	result = journal->save.error ?: journal->save.stage != SQSQ_SAVE_DONE;
	if (!result) {
		sqsq_stream_close_piece(stream);
		sqsq_stream_move(&journal->save.stream, &stream->sealed);
		list_splice_tail_init(&journal->save.contents, &stream->sealed);
	}
	sqsq_queue_unlock(member->q);
	return result;
}

void sqsq_copy_end(struct sqsq_member *member)
{
	sqsq_journal_end_save(member->journal, false);
	sqsq_journal_free(member->journal);
	member->journal = NULL;
}
