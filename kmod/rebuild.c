// SPDX-License-Identifier: GPL-2.0
/* From a dump's records to a queue, its tags, groups and dedup ids. */
#include "arrivals.h"
#include "dedup.h"
#include "halt.h"
#include "rebuild.h"
#include "registry.h"
#include "retention.h"
#include "settings.h"
#include "tags.h"

#define QUEUE_FLAGS (SQSQ_DUMP_PAUSED | SQSQ_DUMP_PUBLISHED | SQSQ_DUMP_DLQ_GONE | \
		     SQSQ_DUMP_FROM_COPY)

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
	struct sqsq_queue *q = sqsq_queue_create_for(name, user_of(owner), user_of(payer));

	if (!IS_ERR(q))
		q->info.id = le64_to_cpu(id);
	return q;
}

/* A dead queue stands in for the dlq, until the commit finds it a successor. */
static struct sqsq_queue *create_stand_in(const struct sqsq_dump_queue *record)
{
	struct sqsq_queue *dlq = create(record->dlq, record->dlq_id, record->dlq_uid,
					record->payer);

	if (IS_ERR(dlq))
		return dlq;
	if (!(le32_to_cpu(record->flags) & SQSQ_DUMP_DLQ_GONE))
		dlq->refusal = -SQSQ_E_STOPPED;
	sqsq_queue_kill(dlq);
	sqsq_queue_tear_down(sqsq_queue_get(dlq));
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

/* On success rebuild->q is a new queue, for sqsq_halt_resume() or sqsq_halt_destroy(). */
int sqsq_rebuild_queue(struct sqsq_rebuild *rebuild, const struct sqsq_dump_queue *record,
		       u32 version)
{
	struct sqsq_settings settings = { .rules = le32_to_cpu(record->rules) };
	struct sqsq_queue *q, *dlq;
	int err;

	*rebuild = (struct sqsq_rebuild){ .other_scope = le64_to_cpu(record->other_scope) };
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
	if (version == 1)
		upgrade_settings(&settings, dlq);

	/* The keys for handles stay new, so that no old handle names a new lease. */
	sqsq_queue_lock(q);
	rebuild->q = q;
	rebuild->now = q->now;
	q->dlq = dlq;
	q->gid = group_of(record->gid);
	q->created_ns = le64_to_cpu(record->created_ns);
	q->modified_ns = le64_to_cpu(record->modified_ns);
	q->last_sequence = le64_to_cpu(record->last_sequence);
	if (le32_to_cpu(record->flags) & SQSQ_DUMP_FROM_COPY)
		q->last_copied = q->last_sequence;
	q->paused = le32_to_cpu(record->flags) & SQSQ_DUMP_PAUSED;
	get_numbers(q->keys.label.key, record->dedup_key, ARRAY_SIZE(record->dedup_key));
	get_numbers(&q->counters, record->counters, SQSQ_DUMP_COUNTERS);
	err = sqsq_settings_restore(q, &settings) ? 0 : -SQSQ_E_DAMAGED;
	sqsq_halt_stop(q);
	sqsq_queue_unlock(q);
	if (err)
		sqsq_halt_destroy(q);
	return err;
}

int sqsq_rebuild_tag(struct sqsq_rebuild *rebuild, const struct sqsq_dump_head *head, size_t size)
{
	const char *key = (const char *)(head + 1), *end = (const char *)head + size, *nul;
	struct sqsq_queue *q = rebuild->q;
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

/* Files the group that messages have been going to, or frees it if nothing keeps it. */
void sqsq_rebuild_end_group(struct sqsq_rebuild *rebuild)
{
	if (!rebuild->group)
		return;
	sqsq_rebuild_lock(rebuild, 0);
	rebuild->group->gap = rebuild->gap;
	sqsq_group_update(rebuild->q, rebuild->group);
	spin_unlock(&rebuild->q->lock);
	rebuild->group = NULL;
}

static bool is_sound_group(const struct sqsq_queue *q, const struct sqsq_dump_group *record,
			   struct sqsq_label name)
{
	u64 reprieve_age = le64_to_cpu(record->reprieve_age);
	u32 flags = le32_to_cpu(record->flags);

	if (!sqsq_label_is_valid(name) || (flags & ~(SQSQ_DUMP_PAUSED | SQSQ_DUMP_GAP)))
		return false;
	if ((flags & SQSQ_DUMP_PAUSED) && q->groups.listed[SQSQ_PAUSED] == SQSQ_PAUSED_GROUPS_MAX)
		return false;
	if (!name.len && (q->fifo || flags || le32_to_cpu(record->payer) != SQSQ_DUMP_NO_PAYER))
		return false;
	if (reprieve_age > SQSQ_DUMP_NUMBER_MAX && reprieve_age != SQSQ_DUMP_NO_AGE)
		return false;
	if (!q->fifo)
		return !record->overtaken_below && !record->known_from && !record->missing &&
		       !(flags & SQSQ_DUMP_GAP);
	return le64_to_cpu(record->overtaken_below) <= q->last_sequence + 1 &&
	       le64_to_cpu(record->known_from) <= q->last_sequence + 1;
}

static struct sqsq_group *add_group(struct sqsq_queue *q, struct sqsq_label name,
				    struct sqsq_account *payer)
{
	unsigned int refills = 0;
	struct sqsq_group *group;
	u32 hash;

	group = sqsq_group_find(q, name, &hash);
	if (group)
		return name.len || sqsq_group_head(group) ? ERR_PTR(-SQSQ_E_DAMAGED) : group;
	do
		group = sqsq_group_for_dead_letter(q, name, payer);
	while (!group && sqsq_queue_refill(q, &refills));
	return group ?: ERR_PTR(-ENOMEM);
}

int sqsq_rebuild_group(struct sqsq_rebuild *rebuild, const struct sqsq_dump_group *record,
		       size_t size)
{
	struct sqsq_label name = { (const char *)(record + 1), le32_to_cpu(record->name_len) };
	struct sqsq_queue *q = rebuild->q;
	struct sqsq_account *payer;
	struct sqsq_group *group;

	sqsq_rebuild_end_group(rebuild);
	if (name.len > SQSQ_LABEL_MAX || size != sizeof(*record) + SQSQ_FIELD_SIZE(name.len) ||
	    !is_sound_group(q, record, name))
		return -SQSQ_E_DAMAGED;
	payer = sqsq_rebuild_payer(record->payer);
	if (IS_ERR(payer))
		return PTR_ERR(payer);

	sqsq_rebuild_lock(rebuild, 0);
	group = add_group(q, name, payer);
	if (!IS_ERR(group)) {
		group->overtaken_below = le64_to_cpu(record->overtaken_below);
		group->known_from = le64_to_cpu(record->known_from);
		group->missing = le32_to_cpu(record->missing);
		group->paused = le32_to_cpu(record->flags) & SQSQ_DUMP_PAUSED;
		if (le64_to_cpu(record->reprieve_age) != SQSQ_DUMP_NO_AGE) {
			q->now = rebuild->now - le64_to_cpu(record->reprieve_age);
			sqsq_retention_reprieve(q, group);
		}
		rebuild->group = group;
		rebuild->gap = le32_to_cpu(record->flags) & SQSQ_DUMP_GAP;
		rebuild->last_untouched = 0;
	}
	spin_unlock(&rebuild->q->lock);
	if (payer)
		sqsq_account_put(payer);
	return PTR_ERR_OR_ZERO(group);
}

static int add_dedup_id(struct sqsq_rebuild *rebuild, const struct sqsq_dump_dedup_id *id)
{
	struct sqsq_fingerprint key = {
		le64_to_cpu(id->fingerprint[0]), le64_to_cpu(id->fingerprint[1]),
	};
	u64 sequence = le64_to_cpu(id->sequence), age = le64_to_cpu(id->age);
	struct sqsq_queue *q = rebuild->q;
	unsigned int refills = 0;
	int err;

	if (!sequence || sequence > q->last_sequence || age > SQSQ_DUMP_NUMBER_MAX)
		return -SQSQ_E_DAMAGED;
	do {
		q->now = rebuild->now - age;
		err = sqsq_dedup_add(q, key, sequence);
	} while (err && sqsq_queue_refill(q, &refills));
	return err;
}

int sqsq_rebuild_dedup(struct sqsq_rebuild *rebuild, const struct sqsq_dump_head *head, size_t size)
{
	const struct sqsq_dump_dedup_id *id = (const void *)(head + 1);
	size_t count = (size - sizeof(*head)) / sizeof(*id);
	int err = 0;

	if (!rebuild->q->fifo || !count || count > SQSQ_DUMP_DEDUP_IDS_MAX ||
	    size != sizeof(*head) + count * sizeof(*id))
		return -SQSQ_E_DAMAGED;
	sqsq_rebuild_lock(rebuild, 0);
	while (count-- && !err)
		err = add_dedup_id(rebuild, id++);
	spin_unlock(&rebuild->q->lock);
	return err;
}

/* After the queue's last record. */
int sqsq_rebuild_finish(struct sqsq_rebuild *rebuild)
{
	struct sqsq_queue *q = rebuild->q;
	int err;

	sqsq_rebuild_end_group(rebuild);
	if (rebuild->other_scope > q->dedup.table.count)
		return -SQSQ_E_DAMAGED;
	/* Only the timer's worker can reach the queue, and it leaves a stopped one alone. */
	err = sqsq_sort_arrivals(&q->messages);
	if (err)
		return err;

	sqsq_queue_lock(q);
	q->dedup.other_scope = rebuild->other_scope;
	q->retention.next = sqsq_queue_oldest(q);
	q->delay.next = q->fifo && q->count[SQSQ_DELAYED] ? sqsq_queue_oldest(q) : NULL;
	sqsq_queue_unlock(q);
	rebuild->q = NULL;
	return 0;
}
