// SPDX-License-Identifier: GPL-2.0
/* From a dump's records to a queue, its tags, groups and dedup ids. */
#include <linux/list_sort.h>

#include "snapshot/transfer.h"

#define QUEUE_FLAGS (SQSQ_DUMP_PAUSED | SQSQ_DUMP_PUBLISHED | SQSQ_DUMP_DLQ_GONE | \
		     SQSQ_DUMP_FROM_COPY | SQSQ_DUMP_MEMORY | SQSQ_DUMP_SYNC)

static void get_numbers(void *to, const __le64 *from, unsigned int count)
{
	while (count--)
		((u64 *)to)[count] = le64_to_cpu(from[count]);
}

static bool is_name(const char name[SQSQ_NAME_SIZE])
{
	return sqsq_name_is_valid(name) &&
	       !memchr_inv(name + strlen(name), 0, SQSQ_NAME_SIZE - strlen(name));
}

static kuid_t user_of(__le32 uid)
{
	return make_kuid(&init_user_ns, le32_to_cpu(uid));
}

static kgid_t group_of(__le32 gid)
{
	return make_kgid(&init_user_ns, le32_to_cpu(gid));
}

static bool is_sound_link(const struct sqsq_dump_queue *record)
{
	if (!record->dlq[0])
		return !memchr_inv(record->dlq, 0, sizeof(record->dlq)) && !record->dlq_id &&
		       !record->dlq_uid && !(le32_to_cpu(record->flags) & SQSQ_DUMP_DLQ_GONE);
	return is_name(record->dlq) && strcmp(record->dlq, record->name) &&
	       sqsq_name_is_fifo(record->dlq) == sqsq_name_is_fifo(record->name) &&
	       record->dlq_id && uid_valid(user_of(record->dlq_uid));
}

static bool is_sound_queue(const struct sqsq_dump_queue *record)
{
	return is_name(record->name) && is_sound_link(record) && record->id &&
	       !(le32_to_cpu(record->flags) & ~QUEUE_FLAGS) && uid_valid(user_of(record->uid)) &&
	       uid_valid(user_of(record->payer)) && gid_valid(group_of(record->gid)) &&
	       le64_to_cpu(record->last_sequence) <= SQSQ_DUMP_NUMBER_MAX;
}

static struct sqsq_queue *create(const char *name, __le64 id, __le32 owner, __le32 payer)
{
	struct sqsq_queue *q = sqsq_queue_create(name, false, user_of(owner), user_of(payer),
						 false);

	if (!IS_ERR(q))
		q->info.id = le64_to_cpu(id);
	return q;
}

/* A dead queue stands in for the dlq, until the commit finds it a successor. */
static struct sqsq_queue *create_stand_in(const struct sqsq_dump_queue *record)
{
	struct sqsq_queue *dlq = create(record->dlq, record->dlq_id, record->dlq_uid,
					record->payer);
	bool destroyed = le32_to_cpu(record->flags) & SQSQ_DUMP_DLQ_GONE;

	if (!IS_ERR(dlq))
		sqsq_queue_end(sqsq_queue_get(dlq), destroyed ? SQSQ_DESTROYED : SQSQ_EVACUATED);
	return dlq;
}

/* Gives a queue from a dump of version 1 the defaults that it had then. */
static void upgrade_settings(struct sqsq_settings *settings, bool has_dlq)
{
	settings->rules = settings->rules ? 0 : SQSQ_RULES_NATIVE;
	settings->given |= SQSQ_SET_RETENTION;
	if (has_dlq && !settings->max_receives) {
		settings->max_receives = 3;
		settings->given |= SQSQ_SET_MAX_RECEIVES;
	}
}

/* Zero, which no queue has, if the flags contradict each other. */
static u64 durability_of(u32 flags)
{
	if (flags & SQSQ_DUMP_MEMORY)
		return flags & SQSQ_DUMP_SYNC ? 0 : SQSQ_DURABILITY_MEMORY;
	return flags & SQSQ_DUMP_SYNC ? SQSQ_DURABILITY_SYNC : SQSQ_DURABILITY_LAZY;
}

/* On success decoder->q is a new queue, for sqsq_queue_resume() or sqsq_queue_end(). */
int sqsq_decode_queue(struct sqsq_decoder *decoder, const struct sqsq_dump_queue *record,
		      u32 version)
{
	struct sqsq_settings settings = { .rules = le32_to_cpu(record->rules) };
	struct sqsq_queue *q, *dlq;
	int err;

	*decoder = (struct sqsq_decoder){ .other_scope = le64_to_cpu(record->other_scope) };
	if (!is_sound_queue(record))
		return -SQSQ_E_DAMAGED;
	dlq = record->dlq[0] ? create_stand_in(record) : NULL;
	if (IS_ERR(dlq))
		return PTR_ERR(dlq);
	q = create(record->name, record->id, record->uid, record->payer);
	if (IS_ERR(q)) {
		sqsq_queue_put(dlq);
		return PTR_ERR(q);
	}
	get_numbers(&settings, record->settings, SQSQ_DUMP_SETTINGS);
	settings.durability = durability_of(le32_to_cpu(record->flags));
	if (version == 1)
		upgrade_settings(&settings, dlq);

	/* The keys for handles stay new, so that no old handle names a new lease. */
	sqsq_queue_lock(q);
	decoder->q = q;
	decoder->now = q->now;
	q->dlq = dlq;
	q->gid = group_of(record->gid);
	q->created_ns = le64_to_cpu(record->created_ns);
	q->modified_ns = le64_to_cpu(record->modified_ns);
	q->last_sequence = le64_to_cpu(record->last_sequence);
	if (le32_to_cpu(record->flags) & SQSQ_DUMP_FROM_COPY)
		q->last_copied = q->last_sequence;
	q->paused = le32_to_cpu(record->flags) & SQSQ_DUMP_PAUSED;
	get_numbers(q->dedup.key.key, record->dedup_key, ARRAY_SIZE(record->dedup_key));
	get_numbers(&q->counters, record->counters, SQSQ_DUMP_COUNTERS);
	err = sqsq_settings_restore(q, &settings) ? 0 : -SQSQ_E_DAMAGED;
	sqsq_queue_set_life(q, SQSQ_STOPPED);
	sqsq_queue_unlock(q);
	if (err)
		sqsq_queue_end(q, SQSQ_EVACUATED);
	return err;
}

int sqsq_decode_chaos(struct sqsq_decoder *decoder, const struct sqsq_dump_chaos *record)
{
	struct sqsq_queue *q = decoder->q;

	if (!sqsq_chaos_is_valid(le64_to_cpu(record->chaos), q->fifo))
		return -SQSQ_E_DAMAGED;
	sqsq_queue_lock(q);
	q->settings.chaos = le64_to_cpu(record->chaos);
	sqsq_chaos_start(q);
	sqsq_queue_unlock(q);
	return 0;
}

int sqsq_decode_kept(struct sqsq_decoder *decoder, const struct sqsq_dump_kept *record)
{
	u64 resumed_age = le64_to_cpu(record->resumed_age);

	if (decoder->has_records || decoder->kept.key || !record->key ||
	    le64_to_cpu(record->clock) > SQSQ_DUMP_NUMBER_MAX ||
	    (resumed_age > SQSQ_DUMP_NUMBER_MAX && resumed_age != SQSQ_DUMP_NO_AGE))
		return -SQSQ_E_DAMAGED;
	decoder->kept = *record;
	sqsq_queue_lock(decoder->q);
	if (resumed_age != SQSQ_DUMP_NO_AGE)
		decoder->q->expiry.resumed = sqsq_decode_age(decoder, resumed_age);
	sqsq_queue_unlock(decoder->q);
	return 0;
}

int sqsq_decode_tag(struct sqsq_decoder *decoder, const struct sqsq_dump_head *head, size_t size)
{
	const char *key = (const char *)(head + 1), *end = (const char *)head + size, *nul;
	struct sqsq_queue *q = decoder->q;
	struct sqsq_tags *tags;

	nul = memchr(key, 0, end - key);
	nul = nul ? memchr(nul + 1, 0, end - nul - 1) : NULL;
	if (!nul || end - nul > 8)
		return -SQSQ_E_DAMAGED;
	tags = sqsq_tags_merge(q->tags, (struct sqsq_strings){},
			       (struct sqsq_strings){ key, nul + 1 });
	if (IS_ERR(tags))
		return PTR_ERR(tags) == -ENOMEM ? -ENOMEM : -SQSQ_E_DAMAGED;
	sqsq_queue_lock(q);
	sqsq_tags_replace(q, tags);
	sqsq_queue_unlock(q);
	return 0;
}

/* Returns a reference, NULL for SQSQ_DUMP_NO_PAYER, or an error. */
struct sqsq_account *sqsq_decode_payer(__le32 user)
{
	if (le32_to_cpu(user) == SQSQ_DUMP_NO_PAYER)
		return NULL;
	return sqsq_account_of(user_of(user)) ?: ERR_PTR(-ENOMEM);
}

/* Files the group that messages have been going to, or frees it if nothing keeps it. */
void sqsq_decode_end_group(struct sqsq_decoder *decoder)
{
	struct sqsq_group *group = decoder->group;

	if (!group)
		return;
	sqsq_queue_lock(decoder->q);
	group->gap = decoder->gap;
	if (group->place == SQSQ_IDLE && !group->paused && !group->missing)
		sqsq_group_free(decoder->q, group);
	else
		sqsq_group_update(decoder->q, group);
	sqsq_queue_unlock(decoder->q);
	decoder->group = NULL;
}

static bool is_sound_group(const struct sqsq_queue *q, const struct sqsq_dump_group *record,
			   struct sqsq_label name)
{
	u64 restart_age = le64_to_cpu(record->reprieve_age);
	u32 flags = le32_to_cpu(record->flags);

	if (!sqsq_label_is_valid(name) || (flags & ~(SQSQ_DUMP_PAUSED | SQSQ_DUMP_GAP)))
		return false;
	if (!name.len && (q->fifo || flags || le32_to_cpu(record->payer) != SQSQ_DUMP_NO_PAYER))
		return false;
	if (restart_age > SQSQ_DUMP_NUMBER_MAX && restart_age != SQSQ_DUMP_NO_AGE)
		return false;
	if (!q->fifo)
		return !record->overtaken_below && !record->known_from && !record->missing &&
		       !(flags & SQSQ_DUMP_GAP);
	return le64_to_cpu(record->overtaken_below) <= q->last_sequence + 1 &&
	       le64_to_cpu(record->known_from) <= q->last_sequence + 1;
}

static struct sqsq_group *add_group(struct sqsq_queue *q, struct sqsq_label name, bool kept)
{
	struct sqsq_group *group = sqsq_group_find(q, name);
	unsigned int refills = 0;

	/* In a kept queue the group's messages have made it already. */
	if (group && !kept && (name.len || sqsq_group_head(group)))
		return ERR_PTR(-SQSQ_E_DAMAGED);
	if (group)
		return group;
	do
		group = sqsq_group_get(q, name);
	while (!group && sqsq_queue_refill(q, &refills));
	return group ?: ERR_PTR(-ENOMEM);
}

int sqsq_decode_group(struct sqsq_decoder *decoder, const struct sqsq_dump_group *record,
		      size_t size)
{
	struct sqsq_label name = { (const char *)(record + 1), le32_to_cpu(record->name_len) };
	u64 restart_age = le64_to_cpu(record->reprieve_age);
	struct sqsq_queue *q = decoder->q;
	struct sqsq_account *payer;
	struct sqsq_group *group;

	sqsq_decode_end_group(decoder);
	if (name.len > SQSQ_LABEL_MAX || size != sizeof(*record) + SQSQ_FIELD_SIZE(name.len) ||
	    !is_sound_group(q, record, name))
		return -SQSQ_E_DAMAGED;
	payer = sqsq_decode_payer(record->payer);
	if (IS_ERR(payer))
		return PTR_ERR(payer);

	sqsq_queue_lock(decoder->q);
	group = add_group(q, name, decoder->kept.key);
	if (!IS_ERR(group) && !group->paused && (le32_to_cpu(record->flags) & SQSQ_DUMP_PAUSED) &&
	    q->groups.listed[SQSQ_PAUSED_LIST] == SQSQ_PAUSED_GROUPS_MAX)
		group = ERR_PTR(-SQSQ_E_DAMAGED);
	if (!IS_ERR(group)) {
		sqsq_group_sponsor(q, group, payer);
		group->overtaken_below = le64_to_cpu(record->overtaken_below);
		group->known_from = le64_to_cpu(record->known_from);
		group->missing = le32_to_cpu(record->missing);
		group->paused = le32_to_cpu(record->flags) & SQSQ_DUMP_PAUSED;
		group->notable = true;
		if (restart_age != SQSQ_DUMP_NO_AGE)
			sqsq_retention_restart(q, group, sqsq_decode_age(decoder, restart_age));
		decoder->group = group;
		decoder->gap = le32_to_cpu(record->flags) & SQSQ_DUMP_GAP;
		decoder->last_untouched = 0;
	}
	sqsq_queue_unlock(decoder->q);
	if (payer)
		sqsq_account_put(payer);
	return PTR_ERR_OR_ZERO(group);
}

static int add_dedup_id(struct sqsq_decoder *decoder, const struct sqsq_dump_dedup_id *id)
{
	struct sqsq_fingerprint key = {
		le64_to_cpu(id->fingerprint[0]), le64_to_cpu(id->fingerprint[1]),
	};
	u64 sequence = le64_to_cpu(id->sequence), age = le64_to_cpu(id->age);
	struct sqsq_queue *q = decoder->q;
	unsigned int refills = 0;

	if (sequence <= decoder->last_dedup_id || sequence > q->last_sequence ||
	    age > SQSQ_DUMP_NUMBER_MAX)
		return -SQSQ_E_DAMAGED;
	decoder->last_dedup_id = sequence;
	if (sequence < le64_to_cpu(decoder->kept.dedup_from))
		return 0;
	if (!q->dedup.unused) {
		while (!sqsq_pool_reserve(&q->pool, SQSQ_CLASS_DEDUP_BLOCK, sqsq_current_cgroup()))
			if (!sqsq_queue_refill(q, &refills))
				return -ENOMEM;
		sqsq_dedup_add_block(q, sqsq_decode_age(decoder, age));
	}
	sqsq_dedup_add(&q->dedup, sqsq_dedup_place(&q->dedup, key), sequence,
		       sqsq_decode_age(decoder, age));
	return 0;
}

int sqsq_decode_dedup(struct sqsq_decoder *decoder, const struct sqsq_dump_head *head, size_t size)
{
	const struct sqsq_dump_dedup_id *id = (const void *)(head + 1);
	size_t count = (size - sizeof(*head)) / sizeof(*id);
	int err = 0;

	if (!decoder->q->fifo || !count || count > SQSQ_DUMP_DEDUP_IDS_MAX ||
	    size != sizeof(*head) + count * sizeof(*id))
		return -SQSQ_E_DAMAGED;
	sqsq_queue_lock(decoder->q);
	while (count-- && !err)
		err = add_dedup_id(decoder, id++);
	sqsq_queue_unlock(decoder->q);
	return err;
}

static const struct sqsq_message *arrival(const struct list_head *link)
{
	return list_entry(link, struct sqsq_message, in_queue);
}

static void give_way(unsigned int *steps)
{
	if (++*steps % SQSQ_BATCH_MAX == 0)
		cond_resched();
}

static int compare_sequences(void *steps, const struct list_head *a, const struct list_head *b)
{
	give_way(steps);
	return sqsq_sequence(arrival(a)) > sqsq_sequence(arrival(b));
}

static int compare_times(void *steps, const struct list_head *a, const struct list_head *b)
{
	give_way(steps);
	return arrival(a)->arrived > arrival(b)->arrived;
}

/*
 * A dump has the messages group by group. A batch arrives at one time, so they are sorted
 * by sequence number first. That is their order, unless one came back from a dlq or a hold.
 * With @regroup it becomes the order within each group too.
 */
static int sort_by_arrival(struct list_head *messages, bool in_sequence, bool regroup)
{
	struct sqsq_message *message, *previous = NULL;
	unsigned int steps = 0;
	bool in_order = true;

	if (!in_sequence)
		list_sort(&steps, messages, compare_sequences);
	list_for_each_entry(message, messages, in_queue) {
		if (previous && sqsq_sequence(previous) >= sqsq_sequence(message))
			return -SQSQ_E_DAMAGED;
		in_order &= !previous || previous->arrived <= message->arrived;
		previous = message;
		if (regroup)
			list_move_tail(&message->in_group, &message->group->messages);
		give_way(&steps);
	}
	if (!in_order)
		list_sort(&steps, messages, compare_times);
	return 0;
}

/* Refiles the groups of a stopped queue, since sorting may have changed their heads. */
static void refile_groups(struct sqsq_queue *q)
{
	struct sqsq_message *message;
	unsigned int steps = 0;

	list_for_each_entry(message, &q->messages, in_queue) {
		if (message == sqsq_group_head(message->group))
			sqsq_group_update(q, message->group);
		if (++steps % SQSQ_STEP == 0)
			sqsq_queue_relock(q);
	}
}

/* After the queue's last record. */
int sqsq_decode_finish(struct sqsq_decoder *decoder)
{
	struct sqsq_queue *q = decoder->q;
	bool regroup = decoder->kept.key && decoder->out_of_sequence && q->fifo;
	LIST_HEAD(messages);
	int err;

	sqsq_decode_end_group(decoder);
	/* A save reads this count later than its cut, so it may exceed the ids that were saved. */
	if (decoder->kept.key)
		decoder->other_scope = min_t(u64, decoder->other_scope,
					     sqsq_table_count(&q->dedup.table));
	if (decoder->other_scope > sqsq_table_count(&q->dedup.table))
		return -SQSQ_E_DAMAGED;
	/* The timer's worker can take the lock, and look at the list, during the sort. */
	sqsq_queue_lock(q);
	list_splice_init(&q->messages, &messages);
	sqsq_queue_unlock(q);
	err = sort_by_arrival(&messages, !decoder->out_of_sequence, regroup);

	sqsq_queue_lock(q);
	list_splice(&messages, &q->messages);
	if (regroup)
		refile_groups(q);
	q->dedup.other_scope = decoder->other_scope;
	sqsq_expiry_start_over(q);
	if (q->fifo && q->count[SQSQ_DELAYED])
		q->expiry.next_delayed = sqsq_queue_oldest(q);
	sqsq_queue_unlock(q);
	decoder->q = NULL;
	return err;
}
