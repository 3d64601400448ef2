// SPDX-License-Identifier: GPL-2.0
/*
 * The end of a restore. The new queues enter the registry together, still
 * stopped, each in the place of any empty queue of its name. Up to the moment at
 * which they go on, every step can be taken back without memory.
 */
#include "snapshot/journal.h"

/*
 * The queue that a copy was made of went on numbering messages. No queue accepts a message
 * in this few nanoseconds, so skipping one number for each such period gives none out
 * twice.
 */
#define NS_PER_SEQUENCE 4

static int check_replaceable(struct sqsq_queue *old, const struct sqsq_queue *q)
{
	lockdep_assert_held(&old->lock);
	if (sqsq_queue_refusal(old))
		return sqsq_queue_refusal(old);
	if (old->info.flags & SQSQ_QUEUE_TEMPORARY)
		return -SQSQ_E_EXISTS;
	if (sqsq_queue_oldest(old))
		return -SQSQ_E_NOT_EMPTY;
	/* Fingerprints under two keys cannot be merged, and dropping them lets duplicates in. */
	if (sqsq_dedup_newest(&old->dedup) > (old->info.id == q->info.id ? q->last_sequence : 0))
		return -SQSQ_E_NEWER_IDS;
	return 0;
}

/* Makes the check of the commit early, so that a restore that will be refused ends soon. */
int sqsq_commit_foresee(struct net *net, const struct sqsq_queue *q)
{
	struct sqsq_registry *registry = sqsq_registry_of(net);
	struct sqsq_queue *old;
	int err = 0;

	mutex_lock(&registry->lock);
	old = sqsq_registry_find(registry, q->info.name);
	if (old) {
		sqsq_queue_lock(old);
		err = check_replaceable(old, q);
		sqsq_queue_unlock(old);
	}
	mutex_unlock(&registry->lock);
	return err;
}

/*
 * A crash during an evacuation or its restore can leave a queue both in the file and in the
 * keeper's store. Once it has come back from the store, the file is no more than a copy.
 */
static int check_not_recovered(const struct sqsq_queue *old, struct sqsq_queue *q)
{
	const struct sqsq_journal *journal = old->follow.journals[SQSQ_KEEPER];

	if (old->info.id != q->info.id || !journal || !journal->recovered ||
	    old->settings.durability == SQSQ_DURABILITY_MEMORY)
		return 0;
	/* @q is stopped, so this needs no lock. */
	return sqsq_queue_oldest(q) ? -SQSQ_E_RECOVERED : 0;
}

static int take_name(struct sqsq_registry *registry, struct sqsq_member *member, bool copy,
		     u64 skip)
{
	struct sqsq_queue *q = member->q, *old = sqsq_registry_find(registry, q->info.name);
	struct sqsq_queue *same_id = sqsq_registry_find_id(registry, q->info.id);
	u64 last_sequence = 0;
	int err;

	if (same_id && same_id != old)
		return -SQSQ_E_DAMAGED;
	if (old) {
		sqsq_queue_lock(old);
		sqsq_rings_close(old);
		err = check_replaceable(old, q);
		if (!err && !copy)
			err = check_not_recovered(old, q);
		if (!err)
			sqsq_queue_set_life(old, SQSQ_STOPPED);
		last_sequence = old->last_sequence;
		sqsq_queue_unlock(old);
		if (err)
			return err;
		member->replaced = sqsq_queue_get(old);
		sqsq_registry_remove(registry, old);
	}
	spin_lock(&q->lock);
	if (copy)
		q->last_copied = q->last_sequence;
	q->last_sequence = max(q->last_sequence + skip, last_sequence);
	spin_unlock(&q->lock);
	sqsq_registry_add(registry, q);
	member->registered = true;
	return 0;
}

static void give_names_back(struct sqsq_transfer *transfer, struct sqsq_registry *registry)
{
	struct sqsq_member *member;

	list_for_each_entry_reverse(member, &transfer->members, link) {
		if (!member->registered)
			continue;
		member->registered = false;
		sqsq_registry_remove(registry, member->q);
		if (member->replaced)
			sqsq_registry_add(registry, member->replaced);
	}
}

static int take_names(struct sqsq_transfer *transfer, bool copy)
{
	struct sqsq_registry *registry = sqsq_registry_of(transfer->net);
	u64 now = ktime_get_real_ns(), skip = 0;
	struct sqsq_member *member;
	int err = 0;

	if (copy)
		skip = min((now - min(now, transfer->restore.taken_ns)) / NS_PER_SEQUENCE,
			   SQSQ_DUMP_NUMBER_MAX / 16);
	mutex_lock(&registry->lock);
	list_for_each_entry(member, &transfer->members, link) {
		sqsq_transfer_at(transfer, member->q->info.name);
		err = take_name(registry, member, copy, skip);
		if (err) {
			give_names_back(transfer, registry);
			break;
		}
	}
	mutex_unlock(&registry->lock);
	return err;
}

/* The queue is stopped, so its messages stay where they are while the lock is dropped. */
static void mark_overtaken(struct sqsq_queue *q)
{
	struct sqsq_message *message;
	unsigned int steps = 0;

	list_for_each_entry(message, &q->messages, in_queue) {
		message->flags |= SQSQ_MSG_OVERTAKEN;
		if (++steps % SQSQ_STEP == 0)
			sqsq_queue_relock(q);
	}
}

/*
 * Keeps the settings that @old was given after the dump, and flags the restored messages
 * as overtaken if it has had a delete since. Both queues are stopped.
 */
static int take_newer_state(struct sqsq_queue *q, const struct sqsq_queue *old)
{
	u64 deleted_before = old->info.id == q->info.id ? q->counters.deleted : 0;
	struct sqsq_settings values = old->settings;
	struct sqsq_change change = { &values, old->gid, old->dlq };
	int err = 0;

	sqsq_queue_lock(q);
	if (uid_eq(old->owner, q->owner) && old->modified_ns > q->modified_ns && values.given &&
	    sqsq_settings_apply(q, &change))
		err = -SQSQ_E_DIFFERENT;
	if (q->fifo && old->counters.deleted > deleted_before)
		mark_overtaken(q);
	sqsq_journal_lose_track(q);
	sqsq_queue_unlock(q);
	return err;
}

static int fit_in(struct sqsq_transfer *transfer)
{
	struct sqsq_member *member;

	list_for_each_entry(member, &transfer->members, link) {
		int err = member->replaced ? take_newer_state(member->q, member->replaced) : 0;

		sqsq_transfer_at(transfer, member->q->info.name);
		if (err)
			return err;
		spin_lock(&member->q->lock);
		if (!sqsq_namespace_is_kept(transfer->net))
			member->q->settings.durability = SQSQ_DURABILITY_MEMORY;
		spin_unlock(&member->q->lock);
	}
	sqsq_transfer_at(transfer, "");
	return 0;
}

static int publish(struct sqsq_transfer *transfer)
{
	struct sqsq_member *member;
	int err;

	list_for_each_entry(member, &transfer->members, link) {
		if (!member->published)
			continue;
		sqsq_transfer_at(transfer, member->q->info.name);
		/*
		 * A user who was granted the device of another user's queue must not reach
		 * this queue through it. Removing that device could not be undone, so it
		 * keeps the name.
		 */
		if (member->replaced && uid_eq(member->replaced->owner, member->q->owner))
			member->took_device = sqsq_hand_device_over(member->replaced, member->q);
		err = sqsq_publish(member->q);
		if (err)
			return err;
	}
	sqsq_transfer_at(transfer, "");
	return 0;
}

int sqsq_commit(struct sqsq_transfer *transfer, const struct sqsq_commit_args *args)
{
	int err = transfer->stage == SQSQ_RESTORED ? 0 : -SQSQ_E_DAMAGED;

	sqsq_transfer_at(transfer, "");
	if (!err && (args->call.flags & SQSQ_MOVE))
		err = sqsq_transfer_set_file(transfer, args->file, 1);
	err = err ?: take_names(transfer, !args->call.flags) ?: fit_in(transfer) ?:
	      publish(transfer);
	if (!err && (args->call.flags & SQSQ_FROM_STORE))
		err = sqsq_keeper_adopt(transfer);
	if (err)
		return err;
	transfer->stage = SQSQ_COMMITTED;
	if (!transfer->file)
		sqsq_commit_end(transfer);
	return 0;
}

/*
 * A dlq link is to one queue, and a restore has made a new one. The link passes
 * to it if it has the same id. It also passes from a queue that was evacuated or
 * replaced, but never to another user's, which would be given the dead letters.
 * Nor does it pass to a new queue that the source's owner may have no right to.
 */
static bool inherits(struct sqsq_transfer *transfer, const struct sqsq_queue *successor,
		     const struct sqsq_queue *q)
{
	if (successor->info.id == q->dlq->info.id)
		return true;
	if (sqsq_queue_refusal(q->dlq) != -SQSQ_E_STOPPED ||
	    !uid_eq(successor->owner, q->dlq->owner))
		return false;
	return uid_eq(successor->owner, q->owner) ||
	       (transfer && sqsq_transfer_has(transfer, successor));
}

/* A stopped queue must not change, unless it is the caller that has stopped it. */
static void relink(struct sqsq_registry *registry, struct sqsq_transfer *transfer,
		   struct sqsq_queue *q, bool is_member)
{
	struct sqsq_queue *dlq, *successor;

	sqsq_queue_lock(q);
	dlq = (q->life == SQSQ_STOPPED) == is_member ? q->dlq : NULL;
	successor = dlq ? sqsq_registry_find(registry, dlq->info.name) : NULL;
	if (successor && inherits(transfer, successor, q)) {
		q->dlq = sqsq_queue_get(successor);
		sqsq_queue_put(dlq);
	}
	sqsq_queue_unlock(q);
}

/* Lets a queue run again after a failed transfer. Its dlq may have been restored meanwhile. */
void sqsq_queue_restart(struct net *net, struct sqsq_queue *q)
{
	struct sqsq_registry *registry = sqsq_registry_of(net);

	mutex_lock(&registry->lock);
	relink(registry, NULL, q, true);
	sqsq_queue_resume(q);
	mutex_unlock(&registry->lock);
}

static void go_on(struct sqsq_transfer *transfer, struct sqsq_registry *registry)
{
	struct sqsq_member *member;
	struct sqsq_queue *q;

	mutex_lock(&registry->lock);
	list_for_each_entry(member, &transfer->members, link) {
		sqsq_unreserve(registry, member->q->info.name);
		relink(registry, transfer, member->q, true);
	}
	for (q = sqsq_registry_next(registry, NULL); q; q = sqsq_registry_next(registry, q))
		/* The keeper restores its queues one by one, so avoid locking each every time. */
		if (data_race(q->dlq))
			relink(registry, transfer, q, false);
	/* Before the unlock, or another restore could pass over them as stopped. */
	list_for_each_entry(member, &transfer->members, link)
		sqsq_queue_resume(member->q);
	mutex_unlock(&registry->lock);

	list_for_each_entry(member, &transfer->members, link)
		if (member->replaced)
			sqsq_queue_end(member->replaced, SQSQ_EVACUATED);
}

static void take_back(struct sqsq_transfer *transfer, struct sqsq_registry *registry)
{
	struct sqsq_member *member;

	sqsq_decode_end_group(&transfer->restore.decoder);
	mutex_lock(&registry->lock);
	give_names_back(transfer, registry);
	mutex_unlock(&registry->lock);

	list_for_each_entry(member, &transfer->members, link) {
		if (member->took_device)
			sqsq_hand_device_over(member->q, member->replaced);
		sqsq_queue_end(member->q, SQSQ_EVACUATED);
		if (member->replaced)
			sqsq_queue_restart(transfer->net, member->replaced);
	}
}

/* Ends a restore at any stage. */
void sqsq_commit_end(struct sqsq_transfer *transfer)
{
	struct sqsq_registry *registry = sqsq_registry_of(transfer->net);
	struct sqsq_member *member, *next;

	if (transfer->stage == SQSQ_COMMITTED && !sqsq_transfer_is_in_file(transfer))
		go_on(transfer, registry);
	else
		take_back(transfer, registry);
	list_for_each_entry_safe(member, next, &transfer->members, link)
		sqsq_transfer_drop(member);
}
