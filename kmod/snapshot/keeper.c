// SPDX-License-Identifier: GPL-2.0
/*
 * The keeper's side of the module: making cuts, and handing out the records of a save.
 * The journals outlive a keeper, so that the next one goes on where it stopped.
 */
#include <linux/random.h>
#include <linux/sched/signal.h>

#include "dev/sync.h"
#include "snapshot/journal.h"

/* Guards @keeper, and the making of cuts. */
static DEFINE_MUTEX(keeper_lock);

static struct {
	bool attached;
	u64 session, mark;		/* the store that the journals refer to, and its state */
	struct list_head journals;

	/* The save under way */
	bool saving, stopping;
	unsigned long cut;
	ktime_t moment;
	int error;
	struct sqsq_journal *journal;	/* that is being read; NULL after the last */
	bool announced;			/* its first record has been written */
	struct list_head *logged;	/* the next piece of its log, or NULL */
	bool encoded;			/* it has nothing more for @stream */
	struct sqsq_stream stream;
} keeper = {
	.journals = LIST_HEAD_INIT(keeper.journals),
	.stream.sealed = LIST_HEAD_INIT(keeper.stream.sealed),
};

static void drop_journal(struct sqsq_journal *journal)
{
	list_del(&journal->link);
	sqsq_journal_free(journal);
}

static void end_session(void)
{
	while (!list_empty(&keeper.journals))
		drop_journal(list_first_entry(&keeper.journals, struct sqsq_journal, link));
	keeper.session = 0;
}

int sqsq_keeper_attach(struct sqsq_keep_args *args)
{
	int err = 0;

	mutex_lock(&keeper_lock);
	if (keeper.attached) {
		err = -SQSQ_E_KEPT;
	} else {
		if (!keeper.session || args->session != keeper.session ||
		    args->mark < keeper.mark) {
			end_session();
			keeper.session = get_random_u64() ?: 1;
			keeper.mark = args->mark;
		}
		args->out_session = keeper.session;
		keeper.attached = true;
		sqsq_sync_set_state(SQSQ_KEEPER_RUNNING);
	}
	mutex_unlock(&keeper_lock);
	return err;
}

/* For a restore of one queue, which is registered but still stopped. */
int sqsq_keeper_adopt(struct sqsq_transfer *transfer)
{
	struct sqsq_member *member = list_first_entry(&transfer->members, struct sqsq_member, link);
	struct sqsq_journal *journal;
	int err = -SQSQ_E_TRANSFER;

	if (!list_is_singular(&transfer->members) || !member->kept.key ||
	    !sqsq_namespace_is_kept(transfer->net))
		return err;
	mutex_lock(&keeper_lock);
	if (keeper.attached && !keeper.saving && !member->q->follow.journals[SQSQ_KEEPER]) {
		journal = sqsq_journal_adopt(member);
		if (journal)
			list_add_tail(&journal->link, &keeper.journals);
		err = journal ? 0 : -ENOMEM;
	}
	mutex_unlock(&keeper_lock);
	return err;
}

/* Only the keeper gives a queue its journal, so it needs no queue's lock to look for one. */
static int follow_new_queues(struct sqsq_registry *registry)
{
	struct sqsq_journal *journal;
	struct sqsq_queue *q;

	for (q = sqsq_registry_next(registry, NULL); q; q = sqsq_registry_next(registry, q)) {
		if (q->follow.journals[SQSQ_KEEPER] || (q->info.flags & SQSQ_QUEUE_TEMPORARY))
			continue;
		journal = sqsq_journal_create(q, SQSQ_KEEPER);
		if (!journal)
			return -ENOMEM;
		list_add_tail(&journal->link, &keeper.journals);
	}
	return 0;
}

/* Fails if another dump or restore has stopped a queue, since only that one may end it. */
static int stop_queues(void)
{
	struct sqsq_journal *journal;

	list_for_each_entry(journal, &keeper.journals, link)
		if (!journal->gone && sqsq_queue_refusal(journal->encoder.q))
			return -SQSQ_E_STOPPED;
	list_for_each_entry(journal, &keeper.journals, link) {
		struct sqsq_queue *q = journal->encoder.q;

		if (journal->gone)
			continue;
		sqsq_queue_lock(q);
		sqsq_rings_close(q);
		sqsq_queue_set_life(q, SQSQ_STOPPED);
		journal->whole = true;
		sqsq_queue_unlock(q);
	}
	return 0;
}

/* Under the registry's lock, so that each queue is made or destroyed before it or after it. */
static int make_cut(bool last)
{
	struct sqsq_registry *registry = sqsq_registry_of(&init_net);
	struct sqsq_journal *journal;
	int err;

	mutex_lock(&registry->lock);
	list_for_each_entry(journal, &keeper.journals, link) {
		journal->gone = sqsq_queue_is_dead(journal->encoder.q);
		cond_resched();
	}
	err = follow_new_queues(registry) ?: last ? stop_queues() : 0;
	if (!err) {
		list_for_each_entry(journal, &keeper.journals, link)
			if (!journal->gone)
				sqsq_rings_close_for_cut(journal->encoder.q);
		keeper.moment = ktime_get();
		keeper.cut = sqsq_make_cut(SQSQ_KEEPER);
	}
	mutex_unlock(&registry->lock);
	return err;
}

static void turn_to(struct list_head *link)
{
	keeper.journal = link == &keeper.journals ? NULL :
						    list_entry(link, struct sqsq_journal, link);
	keeper.announced = false;
	keeper.logged = NULL;
	keeper.encoded = false;
}

int sqsq_keeper_save(const struct sqsq_save_args *args)
{
	bool last = args->call.flags & SQSQ_SAVE_LAST;
	int err = args->wait_ns ? sqsq_sync_await_demand(args->wait_ns) : 0;

	if (err)
		return err;
	mutex_lock(&keeper_lock);
	err = keeper.saving || !keeper.session ? -SQSQ_E_TRANSFER : make_cut(last);
	if (!err) {
		keeper.saving = true;
		keeper.stopping = last;
		keeper.error = 0;
		turn_to(keeper.journals.next);
	}
	mutex_unlock(&keeper_lock);
	return err;
}

/* Writes the first record of a queue that has changed, and returns its size or an error. */
static int announce(struct sqsq_journal *journal, u8 __user *to)
{
	struct sqsq_dump_changes changes = {
		.head = sqsq_dump_head(SQSQ_DUMP_CHANGES, sizeof(changes)),
		.key = cpu_to_le64(journal->key),
	};
	struct sqsq_queue *q = journal->encoder.q;
	bool due;

	/* If no caller has marked the cut in this queue yet, this does. */
	sqsq_queue_lock(q);
	due = journal->due;
	changes.dedup_after = cpu_to_le64(journal->dedup_saved.sequence);
	changes.flags = cpu_to_le64(journal->gone ? SQSQ_DUMP_GONE :
				    journal->rewrite ? SQSQ_DUMP_REWRITE : 0);
	sqsq_queue_unlock(q);

	keeper.announced = true;
	keeper.encoded = journal->gone || !due;
	if (!due && !journal->gone)
		return 0;
	if (!changes.flags && !list_empty(&journal->removed.cut))
		keeper.logged = journal->removed.cut.next;
	return copy_to_user(to, &changes, sizeof(changes)) ? -EFAULT : sizeof(changes);
}

/* The log stays until the save is stored, and nothing changes this part of it meanwhile. */
static int copy_logged(struct sqsq_journal *journal, u8 __user *to)
{
	const struct sqsq_piece *piece = list_entry(keeper.logged, struct sqsq_piece, link);

	keeper.logged = list_is_last(keeper.logged, &journal->removed.cut) ?
			NULL : keeper.logged->next;
	return sqsq_piece_to_user(piece, to) ?: piece->len;
}

static int encode_some(struct sqsq_journal *journal)
{
	struct sqsq_stream *stream = &journal->save.stream;
	struct sqsq_queue *q = journal->encoder.q;
	int err;

	sqsq_queue_lock(q);
	sqsq_save_step(q, SQSQ_KEEPER);
	keeper.encoded = journal->save.stage == SQSQ_SAVE_DONE;
	if (keeper.encoded)
		sqsq_stream_move(stream, &keeper.stream.sealed);
	else
		list_splice_tail_init(&stream->sealed, &keeper.stream.sealed);
	err = journal->save.error;
	sqsq_queue_unlock(q);
	return err;
}

/* The room that read_some() needs. */
static size_t next_size(void)
{
	if (!keeper.announced)
		return sizeof(struct sqsq_dump_changes);
	if (keeper.logged)
		return list_entry(keeper.logged, struct sqsq_piece, link)->len;
	return sqsq_stream_next_size(&keeper.stream);
}

/* Takes the save a step further. Returns how many bytes that wrote, or an error. */
static int read_some(struct sqsq_journal *journal, u8 __user *to, size_t size)
{
	if (fatal_signal_pending(current))
		return -EINTR;
	if (!keeper.announced)
		return announce(journal, to);
	if (keeper.logged)
		return copy_logged(journal, to);
	if (size)
		return min(sqsq_stream_take(&keeper.stream, to), 0) ?: size;
	if (!keeper.encoded)
		return encode_some(journal);
	turn_to(journal->link.next);
	cond_resched();
	return 0;
}

/* After an error the save can only be ended as failed. */
int sqsq_keeper_read(const struct sqsq_buffer *buffer, u32 __user *needed)
{
	size_t room = min_t(u32, buffer->len, INT_MAX), done = 0;
	int err;

	mutex_lock(&keeper_lock);
	err = keeper.saving ? keeper.error : -SQSQ_E_TRANSFER;
	while (!err && keeper.journal) {
		size_t size = next_size();
		int result;

		if (size > room - done) {
			err = done ? 0 : put_user(size, needed) ?: -SQSQ_E_SHORT_BUFFER;
			break;
		}
		result = read_some(keeper.journal, u64_to_user_ptr(buffer->address + done), size);
		if (result < 0) {
			err = result;
			keeper.error = err;
		} else {
			done += result;
		}
	}
	mutex_unlock(&keeper_lock);
	return err ?: done;
}

static void end_save(bool stored)
{
	struct sqsq_journal *journal, *next;

	sqsq_stream_clear(&keeper.stream);
	list_for_each_entry_safe(journal, next, &keeper.journals, link) {
		struct sqsq_queue *q = journal->encoder.q;

		/* Every cut has been marked if the save was stored, so this cannot change. */
		if (!stored || data_race(journal->due))
			sqsq_journal_end_save(journal, stored);
		if (journal->gone && stored)
			drop_journal(journal);
		else if (!journal->gone && keeper.stopping && stored)
			sqsq_registry_evacuate(&init_net, q);
		else if (!journal->gone && keeper.stopping)
			sqsq_queue_restart(&init_net, q);
		cond_resched();
	}
	if (keeper.stopping && stored)
		end_session();
	keeper.saving = false;
}

int sqsq_keeper_saved(const struct sqsq_saved_args *args)
{
	bool stored = !(args->call.flags & SQSQ_SAVE_FAILED);
	int err = 0;

	mutex_lock(&keeper_lock);
	if (!keeper.saving || (stored && (keeper.journal || keeper.error))) {
		err = -SQSQ_E_TRANSFER;
	} else if (stored) {
		keeper.mark = args->mark;
		/* So that no sender returns before its queue shows as saved. */
		end_save(true);
		sqsq_sync_note_saved(keeper.cut, keeper.moment, args->unrestored);
	} else {
		end_save(false);
		sqsq_sync_set_state(SQSQ_KEEPER_FAILING);
	}
	mutex_unlock(&keeper_lock);
	return err;
}

void sqsq_keeper_detach(void)
{
	mutex_lock(&keeper_lock);
	if (keeper.saving)
		end_save(false);
	keeper.attached = false;
	sqsq_sync_set_state(SQSQ_KEEPER_NONE);
	mutex_unlock(&keeper_lock);
}

/* Only the journals of queues that have ended are left. */
void sqsq_keeper_exit(void)
{
	end_session();
}
