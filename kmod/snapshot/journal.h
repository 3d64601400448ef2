/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Journals
 *
 * A journal knows how one queue differs from what the keeper's store has of it. New
 * messages and dedup ids are at the ends of their lists, so for those it needs only a
 * position. What happens to older ones goes to a log. If the log outgrows its limit or
 * finds no memory, the journal has lost track, and the next save rewrites the queue.
 *
 *	      stored       |   in the save under way   |   for the next save
 *	                   ^last_saved      ^next      ^last_cut
 *
 * A save encodes the queue a page at a time under its lock, while it runs. A message
 * that is to leave before its turn is encoded at once, so the save has exactly the
 * messages of its cut. gaps.c gives it the gaps and the poison messages of its cut.
 * The messages' leases and histories and the queue's settings may be a little newer.
 *
 * A large dump gives each queue a second journal, which makes one rewrite and has no log.
 *
 * Nothing is forgotten until the keeper says that a save is on disk, and repeating a
 * change is harmless. So after a failure, or a new keeper, the next save has it all.
 */
#ifndef SQSQ_JOURNAL_H
#define SQSQ_JOURNAL_H

#include "snapshot/transfer.h"

#define SQSQ_RECENT_GROUPS 32

/* Who owns a journal. It is also the journal's index in sqsq_follow.journals. */
enum sqsq_taker {
	SQSQ_KEEPER,
	SQSQ_COPIER,
	SQSQ_TAKERS,
};

struct sqsq_log {
	struct sqsq_stream stream;	/* since the last cut */
	struct sqsq_dump_run *run;	/* in @stream: the one that may still grow, or NULL */
	struct list_head cut;		/* pieces up to the last cut, which only the keeper frees */
};

/* The position after the id that was sent with @sequence. Valid until that id expires. */
struct sqsq_dedup_position {
	const struct sqsq_dedup_block *block;
	unsigned int index;
	u64 sequence;
};

/* If any of this differs from one cut to the next, the queue has to be saved. */
struct sqsq_summary {
	u64 modified_ns, sequence, dlq, flags, minute;
	ktime_t resumed;
	struct sqsq_tags *tags;		/* a reference, or NULL */
};

struct sqsq_gap {
	u32 missing;
	bool flag;			/* the group's @gap */
};

enum sqsq_save_stage {
	SQSQ_SAVE_CHANGED,
	SQSQ_SAVE_ARRIVALS,
	SQSQ_SAVE_EMPTY_GROUPS,
	SQSQ_SAVE_DEDUP_IDS,
	SQSQ_SAVE_QUEUE,
	SQSQ_SAVE_TAGS,
	SQSQ_SAVE_DONE,
};

struct sqsq_journal {
	/* Constant. */
	struct sqsq_encoder encoder;	/* its queue is a reference */
	enum sqsq_taker taker;
	u64 key;
	u64 recovered;

	/* The keeper's lock. */
	struct list_head link;
	bool gone;			/* the queue had ended before the last cut */

	/* The queue's lock, for all the rest. */
	unsigned long cut;		/* its taker's last cut that has been marked */
	ktime_t horizon;		/* of that cut, or KTIME_MIN if it has no messages */
	bool whole;			/* the next cut has messages even of a memory queue */
	struct sqsq_message *last_saved, *last_cut;	/* NULL is before the oldest */
	struct sqsq_dedup_position dedup_saved;
	struct sqsq_log removed;	/* and gaps and groups: records for the keeper */
	struct sqsq_log changed;	/* runs of messages that have to be encoded again */
	unsigned long logged, logged_before_cut;	/* in bytes */
	struct sqsq_dump_group *recent[SQSQ_RECENT_GROUPS];	/* in @removed.stream */
	bool lost_track;
	u64 cleared_below;		/* no later message has an unsaved retry or filled gap */
	u64 cleared_since_cut;		/* the same, for what has happened since the last cut */

	/* Set by a cut. The two flags stay set until a save is stored. */
	bool due, rewrite;
	struct sqsq_summary summary;
	struct sqsq_counters counters;
	u64 messages, last_sequence;

	/* The save under way. */
	struct {
		enum sqsq_save_stage stage;
		int error;
		struct sqsq_stream stream;
		struct list_head contents;	/* a dump's pieces that go after the queue's own */
		struct list_head *piece;	/* of @changed.cut */
		u32 offset;			/* in that piece, or in the tags */
		u64 done;			/* of the run at that offset */
		struct sqsq_message *next;
		struct sqsq_group *remembered;
		unsigned long remembered_left;
		struct sqsq_dedup_position dedup;
		struct rb_root gaps;		/* those that have changed since the cut */
		struct sqsq_stream gap_memory;	/* for that tree's entries; it is never read */
	} save;
};

/* journal.c. The last needs the queue's lock. */
unsigned long sqsq_make_cut(enum sqsq_taker taker);
struct sqsq_journal *sqsq_journal_create(struct sqsq_queue *q, enum sqsq_taker taker);
struct sqsq_journal *sqsq_journal_adopt(const struct sqsq_member *member);
void sqsq_journal_end_save(struct sqsq_journal *journal, bool stored);
void sqsq_journal_free(struct sqsq_journal *journal);
void sqsq_journal_lose_track(struct sqsq_queue *q);

/* save.c. All need the queue's lock, and the last drops it for a while. */
void sqsq_save_begin(struct sqsq_journal *journal);
void sqsq_save_note_leave(struct sqsq_journal *journal, struct sqsq_message *message);
void sqsq_save_note_poison(struct sqsq_journal *journal, const struct sqsq_message *message);
void sqsq_save_note_gap(struct sqsq_journal *journal, struct sqsq_group *group,
			const struct sqsq_message *next);
void sqsq_save_note_group(struct sqsq_journal *journal, struct sqsq_group *group);
void sqsq_save_step(struct sqsq_queue *q, enum sqsq_taker taker);

/* gaps.c. All need the queue's lock. */
bool sqsq_gap_put_group_aside(struct sqsq_journal *journal, struct sqsq_group *group);
struct sqsq_gap sqsq_gap_of_group(const struct sqsq_journal *journal,
				  const struct sqsq_group *group);
void sqsq_gap_put_message_aside(struct sqsq_journal *journal, const struct sqsq_message *message);
void sqsq_gap_put_state_aside(struct sqsq_journal *journal, const struct sqsq_message *message);
struct sqsq_message_status sqsq_gap_status_of(const struct sqsq_journal *journal,
					      const struct sqsq_message *message);

/* keeper.c */
int sqsq_keeper_attach(struct sqsq_keep_args *args);
void sqsq_keeper_detach(void);
int sqsq_keeper_adopt(struct sqsq_transfer *transfer);
int sqsq_keeper_save(const struct sqsq_save_args *args);
int sqsq_keeper_read(const struct sqsq_buffer *buffer, u32 __user *needed);
int sqsq_keeper_saved(const struct sqsq_saved_args *args);
void sqsq_keeper_exit(void);

/* copy.c. The first needs the registry's lock. */
int sqsq_copy_cut(struct sqsq_transfer *transfer);
int sqsq_copy_queue(struct sqsq_member *member, struct sqsq_stream *stream);
void sqsq_copy_end(struct sqsq_member *member);

/* Whether the last cut has the queue's messages, or only its settings. */
static inline bool sqsq_journal_has_messages(const struct sqsq_journal *journal)
{
	return journal->horizon != KTIME_MIN;
}

/* Whether the message had arrived by the last cut. @journal may be NULL. */
static inline bool sqsq_journal_covers(const struct sqsq_journal *journal,
				       const struct sqsq_message *message)
{
	return journal && message->arrived <= journal->horizon;
}

#endif
