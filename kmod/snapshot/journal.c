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

void sqsq_journal_lose_track(struct sqsq_queue *q)
{
	lockdep_assert_held(&q->lock);
	if (q->follow.journal)
		q->follow.journal->lost_track = true;
}

/* Returns room for a record, or NULL once the journal has lost track. */
static void *log_add(struct sqsq_journal *journal, struct sqsq_log *log, size_t size)
{
	unsigned long limit = LOG_MIN + sqsq_queue_bytes(journal->encoder.q) / LOG_SHARE;
	void *record = NULL;

	if (!journal->lost_track && journal->logged_before_cut + journal->logged < limit)
		record = sqsq_stream_add(&log->stream, size);
	if (record)
		journal->logged += size;
	else
		journal->lost_track = true;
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
	struct sqsq_journal *journal = q->follow.journal;

	/* A raised delay has caught it again, and it has no history to be found by. */
	if (message->state == SQSQ_READY && q->expiry.delay_raised)
		journal->lost_track = true;
	log_sequence(journal, &journal->changed, sqsq_sequence(message));
}

static void note_gap(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_journal *journal = q->follow.journal;

	log_run(journal, &journal->removed, SQSQ_DUMP_GAPS, sqsq_sequence(message));
}

static struct sqsq_message *message_at(struct sqsq_queue *q, struct list_head *link)
{
	return link == &q->messages ? NULL : list_entry(link, struct sqsq_message, in_queue);
}

static void note_leave(struct sqsq_queue *q, struct sqsq_message *message)
{
	struct sqsq_journal *journal = q->follow.journal;

	if (journal->save.next)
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
	struct sqsq_journal *journal = q->follow.journal;
	struct sqsq_dump_group **recent = &journal->recent[group->node.key % SQSQ_RECENT_GROUPS];

	sqsq_save_note_group(journal, group);
	if (!*recent || le32_to_cpu((*recent)->name_len) != group->name_len ||
	    memcmp(*recent + 1, group->name, group->name_len))
		*recent = log_add(journal, &journal->removed, sqsq_dump_group_size(group));
	if (!*recent)
		return;
	sqsq_encode_group(&journal->encoder, *recent, group);
	if (!group->notable)
		(*recent)->flags |= cpu_to_le32(SQSQ_DUMP_PLAIN);
}

/* Returns whether it differs from the last. */
static bool take_summary(struct sqsq_journal *journal, struct sqsq_queue *q)
{
	bool with_messages = sqsq_follows_messages(q);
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
static void cut(struct sqsq_queue *q)
{
	struct sqsq_journal *journal = q->follow.journal;
	bool with_messages = q->settings.durability != SQSQ_DURABILITY_MEMORY || journal->stopping;
	struct sqsq_message *last = with_messages ? message_at(q, q->messages.prev) : NULL;

	journal->rewrite |= journal->lost_track || with_messages != sqsq_follows_messages(q);
	journal->lost_track = false;
	if (with_messages) {
		sqsq_follow_set_horizon(q);
	} else {
		q->follow.horizon = KTIME_MIN;
		journal->dedup_saved = (struct sqsq_dedup_position){};
	}
	journal->due |= take_summary(journal, q) || journal->rewrite || journal->stopping ||
			journal->logged || last != journal->last_cut;
	if (!journal->due)
		return;
	cut_logs(journal);
	journal->last_cut = last;
	if (journal->rewrite) {
		journal->last_saved = NULL;
		journal->logged_before_cut = 0;
	}
	sqsq_save_begin(journal);
}

/* A purge frees messages without a word, so it first encodes those that a save still needs. */
static void prepare_purge(struct sqsq_queue *q)
{
	struct sqsq_journal *journal;

	while ((journal = q->follow.journal) && journal->save.stage != SQSQ_SAVE_DONE)
		sqsq_save_step(q);
	if (!journal || !sqsq_follows_messages(q))
		return;
	journal->lost_track = true;
	journal->last_saved = NULL;
	journal->last_cut = NULL;
}

static const struct sqsq_follower follower = {
	.cut = cut,
	.change = note_change,
	.gap = note_gap,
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
	init_log(&journal->removed);
	init_log(&journal->changed);
	sqsq_stream_init(&journal->save.stream, true);
	journal->save.stage = SQSQ_SAVE_DONE;
	return journal;
}

/* With the keeper's lock, so that no cut is made meanwhile. The queue sees only later ones. */
static void attach(struct sqsq_queue *q, struct sqsq_journal *journal)
{
	lockdep_assert_held(&q->lock);
	q->follow.cut = sqsq_last_cut();
	q->follow.follower = &follower;
	q->follow.journal = journal;
	journal->due = true;
}

/* For a queue that the store does not have. Returns NULL without memory. */
struct sqsq_journal *sqsq_journal_create(struct sqsq_queue *q)
{
	struct sqsq_journal *journal = allocate(q, get_random_u64() ?: 1,
						ktime_get() + CLOCK_START);

	if (journal) {
		spin_lock(&q->lock);
		attach(q, journal);
		spin_unlock(&q->lock);
	}
	return journal;
}

/* For one that has just been restored from the store, and so need not be written again. */
struct sqsq_journal *sqsq_journal_adopt(const struct sqsq_member *member)
{
	struct sqsq_queue *q = member->q;
	struct sqsq_journal *journal = allocate(q, le64_to_cpu(member->kept.key),
						member->decoded + le64_to_cpu(member->kept.clock));

	if (!journal)
		return NULL;
	journal->recovered = le64_to_cpu(member->kept.recovered);
	spin_lock(&q->lock);
	attach(q, journal);
	sqsq_follow_set_horizon(q);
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
	journal->save.stage = SQSQ_SAVE_DONE;
	journal->save.next = NULL;
	journal->save.remembered = NULL;
	journal->stopping = false;
	if (stored || journal->rewrite) {
		list_splice_init(&journal->removed.cut, &pieces);
		list_splice_init(&journal->changed.cut, &pieces);
		journal->logged_before_cut = 0;
	}
	if (stored && journal->due) {
		journal->last_saved = journal->last_cut;
		journal->dedup_saved = journal->save.dedup;
		journal->due = false;
		journal->rewrite = false;
		WRITE_ONCE(q->follow.saved, true);
	}
	sqsq_queue_unlock(q);
	sqsq_pieces_free(&pieces);
}

/* Between saves. */
void sqsq_journal_free(struct sqsq_journal *journal)
{
	struct sqsq_queue *q = journal->encoder.q;

	spin_lock(&q->lock);
	q->follow = (struct sqsq_follow){ .horizon = KTIME_MIN };
	spin_unlock(&q->lock);
	cut_logs(journal);
	sqsq_pieces_free(&journal->removed.cut);
	sqsq_pieces_free(&journal->changed.cut);
	sqsq_tags_put(journal->summary.tags);
	sqsq_queue_put(q);
	kfree(journal);
}
