// SPDX-License-Identifier: GPL-2.0
/* Noting what happens to a queue between two saves. */
#include <linux/random.h>

#include "snapshot/journal.h"

/* Ages count back from this long after a queue's first save: 18 years of running. */
#define CLOCK_START		(SQSQ_DUMP_NUMBER_MAX / 2)
/* The log may grow with the queue, so that a rewrite costs little for each entry. */
#define LOG_MIN			SZ_32K
#define LOG_SHARE		8
/* A queue that only ages is saved about once a minute, so that a crash resets no age. */
#define MINUTE_SHIFT		36
/* The sends to a memory queue cause a save only so seldom. A recovery skips far more. */
#define MEMORY_SEQUENCE_SHIFT	30

/* While saves fail, a journal keeps its queue's memory even after a destroy. */
#define JOURNAL_COST		(sizeof(struct sqsq_journal) + sizeof(struct sqsq_queue))

/* The number of each taker's last cut. */
static unsigned long last_cuts[SQSQ_TAKERS];

/*
 * Needs the lock of the first namespace's registry. All of the taker's journals must have
 * marked its previous cut.
 */
unsigned long sqsq_make_cut(enum sqsq_taker taker)
{
	unsigned long cut = sqsq_cuts + 1;

	WRITE_ONCE(last_cuts[taker], cut);
	/* Pairs with mark_cuts(). */
	smp_wmb();
	/* Whoever takes a queue's lock after the taker has had it must see this. */
	smp_store_mb(sqsq_cuts, cut);
	return cut;
}

void sqsq_journal_lose_track(struct sqsq_queue *q)
{
	lockdep_assert_held(&q->lock);
	if (q->follow.journals[SQSQ_KEEPER])
		q->follow.journals[SQSQ_KEEPER]->lost_track = true;
}

/* Returns room for a record, or NULL once the journal has lost track. */
static void *log_add(struct sqsq_journal *journal, struct sqsq_log *log, size_t size)
{
	unsigned long limit = LOG_MIN + sqsq_queue_bytes(journal->encoder.q) / LOG_SHARE;
	void *record = NULL;

	if (!journal->lost_track && journal->logged_before_cut + journal->logged < limit)
		record = sqsq_stream_add(&log->stream, size);
	/* Every cut starts a new piece, so whole pieces are counted, however empty. */
	if (!record)
		journal->lost_track = true;
	else if (record == log->stream.open->records)
		journal->logged += SQSQ_ATOMIC_PIECE_SIZE;
	return record;
}

static struct sqsq_dump_run *log_run(struct sqsq_journal *journal, struct sqsq_log *log,
				     enum sqsq_dump_type type, u64 sequence)
{
	struct sqsq_dump_run *run = log_add(journal, log, sizeof(*run));

	if (run)
		*run = (struct sqsq_dump_run){
			sqsq_dump_head(type, sizeof(*run)), cpu_to_le64(sequence), cpu_to_le64(1),
		};
	return run;
}

/* A backlog that drains in order takes one record. */
static void log_sequence(struct sqsq_journal *journal, struct sqsq_log *log, u64 sequence)
{
	struct sqsq_dump_run *run = log->run;
	u64 offset = run ? sequence - le64_to_cpu(run->first) : 0;

	if (!run || offset > le64_to_cpu(run->count))
		log->run = log_run(journal, log, SQSQ_DUMP_REMOVED, sequence);
	else if (offset == le64_to_cpu(run->count))
		le64_add_cpu(&run->count, 1);
}

static void note_change(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_journal *journal = q->follow.journals[SQSQ_KEEPER];

	if (!sqsq_journal_covers(journal, message))
		return;
	/* A raised delay has delayed it again, and without a history no look-up can find it. */
	if (message->state == SQSQ_READY && q->expiry.delay_raised)
		journal->lost_track = true;
	log_sequence(journal, &journal->changed, sqsq_sequence(message));
}

/* The store may have the message as held or as after a gap, which it is about to stop being. */
static void note_cleared(struct sqsq_journal *journal, const struct sqsq_message *message)
{
	journal->cleared_since_cut = max(journal->cleared_since_cut, sqsq_sequence(message) + 1);
	journal->cleared_below = max(journal->cleared_below, journal->cleared_since_cut);
}

static void note_gap(struct sqsq_queue *q, struct sqsq_group *group, struct sqsq_message *next)
{
	struct sqsq_journal *journal = q->follow.journals[SQSQ_KEEPER];

	if (q->follow.journals[SQSQ_COPIER])
		sqsq_save_note_gap(q->follow.journals[SQSQ_COPIER], group, next);
	if (!journal || !sqsq_journal_has_messages(journal))
		return;
	sqsq_save_note_gap(journal, group, next);
	if (!next || !sqsq_journal_covers(journal, next))
		return;
	/* Only a message that gains the flag is logged here. Losing it is a change. */
	if (sqsq_is_after_gap(next))
		note_cleared(journal, next);
	else
		log_run(journal, &journal->removed, SQSQ_DUMP_GAPS, sqsq_sequence(next));
}

static void note_poison(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_journal *journal = q->follow.journals[SQSQ_KEEPER];

	sqsq_save_note_poison(q->follow.journals[SQSQ_COPIER], message);
	sqsq_save_note_poison(journal, message);
	/* A retried standard message arrives anew, so it is saved like any other arrival. */
	if (q->fifo && message->state >= SQSQ_HELD && sqsq_journal_covers(journal, message))
		note_cleared(journal, message);
}

static struct sqsq_message *message_at(struct sqsq_queue *q, struct list_head *link)
{
	return link == &q->messages ? NULL : list_entry(link, struct sqsq_message, in_queue);
}

static void note_leave(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_journal *journal = q->follow.journals[SQSQ_KEEPER];
	struct sqsq_journal *copier = q->follow.journals[SQSQ_COPIER];

	if (sqsq_journal_covers(copier, message) && copier->save.next)
		sqsq_save_note_leave(copier, message);
	if (!sqsq_journal_covers(journal, message))
		return;
	if (journal->save.stage <= SQSQ_SAVE_ARRIVALS)
		sqsq_save_note_leave(journal, message);
	if (journal->last_saved == message)
		journal->last_saved = message_at(q, message->in_queue.prev);
	if (journal->last_cut == message)
		journal->last_cut = message_at(q, message->in_queue.prev);
	log_sequence(journal, &journal->removed, sqsq_sequence(message));
}

/* A busy group changes with every delete, so its latest record is written over. */
static void note_group(struct sqsq_queue *q, struct sqsq_group *group)
{
	struct sqsq_journal *journal = q->follow.journals[SQSQ_KEEPER];
	struct sqsq_dump_group **recent;

	if (q->follow.journals[SQSQ_COPIER])
		sqsq_save_note_group(q->follow.journals[SQSQ_COPIER], group);
	if (!journal || !sqsq_journal_has_messages(journal))
		return;
	sqsq_save_note_group(journal, group);
	recent = &journal->recent[group->node.key % SQSQ_RECENT_GROUPS];
	if (!*recent || le32_to_cpu((*recent)->name_len) != group->name_len ||
	    memcmp(*recent + 1, group->name, group->name_len))
		*recent = log_add(journal, &journal->removed, sqsq_dump_group_size(group));
	if (!*recent)
		return;
	sqsq_encode_group(&journal->encoder, *recent, group);
	if (!group->notable)
		(*recent)->flags |= cpu_to_le32(SQSQ_DUMP_PLAIN);
}

/* Updates the journal's summary of the queue, and returns whether it has changed. */
static bool take_summary(struct sqsq_journal *journal, struct sqsq_queue *q)
{
	bool with_messages = sqsq_journal_has_messages(journal);
	bool ages = with_messages && (sqsq_queue_oldest(q) || q->dedup.oldest);
	struct sqsq_summary summary;

	/* It is compared as bytes, padding and all. */
	memset(&summary, 0, sizeof(summary));
	summary.modified_ns = q->modified_ns;
	summary.sequence = q->last_sequence >> (with_messages ? 0 : MEMORY_SEQUENCE_SHIFT);
	summary.dlq = q->dlq ? q->dlq->info.id : 0;
	summary.flags = sqsq_encode_queue_flags(q);
	summary.minute = ages ? 1 + (q->now >> MINUTE_SHIFT) : 0;
	summary.resumed = q->expiry.resumed;
	summary.tags = q->tags;
	if (!memcmp(&summary, &journal->summary, sizeof(summary)))
		return false;
	if (summary.tags)
		refcount_inc(&summary.tags->references);
	sqsq_tags_put(journal->summary.tags);
	memcpy(&journal->summary, &summary, sizeof(summary));
	return true;
}

static void cut_logs(struct sqsq_journal *journal)
{
	sqsq_stream_move(&journal->removed.stream, &journal->removed.cut);
	sqsq_stream_move(&journal->changed.stream, &journal->changed.cut);
	journal->removed.run = NULL;
	journal->changed.run = NULL;
	memset(journal->recent, 0, sizeof(journal->recent));
	journal->logged_before_cut += journal->logged;
	journal->logged = 0;
}

/* It takes a constant time and needs no memory, as any caller may be the one to run it. */
static void mark_cut(struct sqsq_journal *journal, struct sqsq_queue *q)
{
	bool with_messages = q->settings.durability != SQSQ_DURABILITY_MEMORY || journal->whole;
	struct sqsq_message *last = with_messages ? message_at(q, q->messages.prev) : NULL;

	journal->rewrite |= journal->lost_track ||
			    with_messages != sqsq_journal_has_messages(journal);
	journal->lost_track = false;
	journal->horizon = with_messages ? q->now : KTIME_MIN;
	if (!with_messages)
		journal->dedup_saved = (struct sqsq_dedup_position){};
	journal->due |= take_summary(journal, q) || journal->rewrite || journal->whole ||
			journal->logged || last != journal->last_cut;
	if (!journal->due)
		return;
	cut_logs(journal);
	journal->cleared_since_cut = 0;
	journal->last_cut = last;
	if (journal->rewrite) {
		journal->last_saved = NULL;
		journal->logged_before_cut = 0;
	}
	sqsq_save_begin(journal);
}

static void update_horizon(struct sqsq_queue *q)
{
	ktime_t horizon = KTIME_MIN;
	enum sqsq_taker taker;

	for (taker = 0; taker < SQSQ_TAKERS; taker++)
		if (q->follow.journals[taker])
			horizon = max(horizon, q->follow.journals[taker]->horizon);
	sqsq_follow_set_horizon(q, horizon);
}

static void mark_cuts(struct sqsq_queue *q)
{
	enum sqsq_taker taker;

	/* Pairs with sqsq_make_cut(). */
	smp_rmb();
	for (taker = 0; taker < SQSQ_TAKERS; taker++) {
		struct sqsq_journal *journal = q->follow.journals[taker];
		unsigned long cut = READ_ONCE(last_cuts[taker]);

		/* A cut that is newer than the caller has seen is left to the next caller. */
		if (!journal || journal->cut == cut || (long)(cut - q->follow.cut) > 0)
			continue;
		journal->cut = cut;
		mark_cut(journal, q);
	}
	update_horizon(q);
}

static bool is_saving(const struct sqsq_journal *journal)
{
	return journal && journal->save.stage != SQSQ_SAVE_DONE;
}

/* A purge does not report each message, so it first encodes those that a save still needs. */
static void prepare_purge(struct sqsq_queue *q)
{
	struct sqsq_journal *journal;

	for (;;) {
		journal = q->follow.journals[SQSQ_KEEPER];
		if (is_saving(journal))
			sqsq_save_step(q, SQSQ_KEEPER);
		else if (is_saving(q->follow.journals[SQSQ_COPIER]))
			sqsq_save_step(q, SQSQ_COPIER);
		else
			break;
	}
	if (!journal || !sqsq_journal_has_messages(journal))
		return;
	journal->lost_track = true;
	journal->last_saved = NULL;
	journal->last_cut = NULL;
}

static const struct sqsq_follower follower = {
	.cut = mark_cuts,
	.change = note_change,
	.gap = note_gap,
	.poison = note_poison,
	.leave = note_leave,
	.group = note_group,
	.prepare_purge = prepare_purge,
};

static void init_log(struct sqsq_log *log)
{
	sqsq_stream_init(&log->stream, true);
	INIT_LIST_HEAD(&log->cut);
}

static struct sqsq_journal *allocate(struct sqsq_queue *q, u64 key, ktime_t clock_zero)
{
	struct sqsq_journal *journal = kzalloc(sizeof(*journal), GFP_KERNEL);

	if (!journal)
		return NULL;
	journal->encoder = (struct sqsq_encoder){
		.q = sqsq_queue_get(q), .now = clock_zero, .kept = true,
	};
	journal->key = key;
	journal->horizon = KTIME_MIN;
	init_log(&journal->removed);
	init_log(&journal->changed);
	sqsq_stream_init(&journal->save.stream, true);
	sqsq_stream_init(&journal->save.gap_memory, true);
	INIT_LIST_HEAD(&journal->save.contents);
	journal->save.stage = SQSQ_SAVE_DONE;
	return journal;
}

/* The taker makes no cut meanwhile, and the journal marks only later ones. */
static void attach(struct sqsq_queue *q, struct sqsq_journal *journal, enum sqsq_taker taker)
{
	lockdep_assert_held(&q->lock);
	q->follow.follower = &follower;
	q->follow.journals[taker] = journal;
	journal->taker = taker;
	journal->cut = last_cuts[taker];
	journal->whole = taker == SQSQ_COPIER;
	journal->due = true;
	sqsq_account_adjust(q->budget.account, JOURNAL_COST);
	/* Messages that leave before their turn wait in the save, and must not escape the quota. */
	if (taker == SQSQ_KEEPER) {
		journal->save.stream.payer = q->budget.account;
		journal->save.gap_memory.payer = q->budget.account;
	}
}

/* For a queue that the taker has nothing of. Returns NULL without memory. */
struct sqsq_journal *sqsq_journal_create(struct sqsq_queue *q, enum sqsq_taker taker)
{
	struct sqsq_journal *journal = allocate(q, get_random_u64() ?: 1,
						ktime_get() + CLOCK_START);

	if (journal) {
		spin_lock(&q->lock);
		attach(q, journal, taker);
		spin_unlock(&q->lock);
	}
	return journal;
}

/* Makes the journal of a queue that came from the store, and so need not be written again. */
struct sqsq_journal *sqsq_journal_adopt(const struct sqsq_member *member)
{
	struct sqsq_queue *q = member->q;
	struct sqsq_journal *journal = allocate(q, le64_to_cpu(member->kept.key),
						member->decoded + le64_to_cpu(member->kept.clock));

	if (!journal)
		return NULL;
	journal->recovered = le64_to_cpu(member->kept.recovered);
	spin_lock(&q->lock);
	attach(q, journal, SQSQ_KEEPER);
	journal->horizon = q->now;
	update_horizon(q);
	journal->lost_track = member->replaced;
	journal->last_saved = message_at(q, q->messages.prev);
	journal->last_cut = journal->last_saved;
	journal->dedup_saved = (struct sqsq_dedup_position){
		q->dedup.newest, sqsq_dedup_block_end(&q->dedup, q->dedup.newest),
		sqsq_dedup_newest(&q->dedup),
	};
	spin_unlock(&q->lock);
	return journal;
}

void sqsq_journal_end_save(struct sqsq_journal *journal, bool stored)
{
	struct sqsq_queue *q = journal->encoder.q;
	LIST_HEAD(pieces);

	/* If the keeper has given up early, this marks the cut. */
	sqsq_queue_lock(q);
	sqsq_stream_move(&journal->save.stream, &pieces);
	list_splice_init(&journal->save.contents, &pieces);
	sqsq_stream_move(&journal->save.gap_memory, &pieces);
	journal->save.gaps = RB_ROOT;
	journal->save.stage = SQSQ_SAVE_DONE;
	journal->save.next = NULL;
	journal->save.remembered = NULL;
	journal->whole = false;
	if (stored || journal->rewrite) {
		list_splice_init(&journal->removed.cut, &pieces);
		list_splice_init(&journal->changed.cut, &pieces);
		journal->logged_before_cut = 0;
	}
	if (stored && journal->due) {
		journal->last_saved = journal->last_cut;
		journal->dedup_saved = journal->save.dedup;
		journal->cleared_below = journal->cleared_since_cut;
		journal->due = false;
		journal->rewrite = false;
		WRITE_ONCE(q->follow.saved, true);
	}
	sqsq_queue_unlock(q);
	sqsq_pieces_free(&pieces);
}

/* No save may be under way. */
void sqsq_journal_free(struct sqsq_journal *journal)
{
	struct sqsq_queue *q = journal->encoder.q;

	spin_lock(&q->lock);
	q->follow.journals[journal->taker] = NULL;
	if (journal->taker == SQSQ_KEEPER)
		WRITE_ONCE(q->follow.saved, false);
	if (!q->follow.journals[SQSQ_KEEPER] && !q->follow.journals[SQSQ_COPIER])
		q->follow.follower = NULL;
	update_horizon(q);
	spin_unlock(&q->lock);
	cut_logs(journal);
	sqsq_pieces_free(&journal->removed.cut);
	sqsq_pieces_free(&journal->changed.cut);
	sqsq_tags_put(journal->summary.tags);
	sqsq_account_adjust(q->budget.account, -(long)JOURNAL_COST);
	sqsq_queue_put(q);
	kfree(journal);
}
