// SPDX-License-Identifier: GPL-2.0
/* From a queue's structures to a dump's records. rebuild.c is the way back. */
#include "dedup.h"
#include "describe.h"
#include "message.h"
#include "tags.h"

static_assert(SQSQ_DEDUP_BLOCK_IDS <= SQSQ_DUMP_DEDUP_IDS_MAX);
static_assert(SQSQ_DUMP_NAME_SIZE == SQSQ_NAME_SIZE);
static_assert(SQSQ_DUMP_READY == (int)SQSQ_READY && SQSQ_DUMP_LEASED == (int)SQSQ_LEASED &&
	      SQSQ_DUMP_DELAYED == (int)SQSQ_DELAYED && SQSQ_DUMP_HELD == (int)SQSQ_HELD &&
	      SQSQ_DUMP_LEAVING == SQSQ_LEAVING);

static __le32 user_of(kuid_t user)
{
	return cpu_to_le32(from_kuid(&init_user_ns, user));
}

static __le32 payer_of(const struct sqsq_account *payer)
{
	return payer ? user_of(sqsq_account_owner(payer)) : cpu_to_le32(SQSQ_DUMP_NO_PAYER);
}

static __le64 age_of(const struct sqsq_description *description, ktime_t time)
{
	return cpu_to_le64(clamp_t(s64, description->now - time, 0, SQSQ_DUMP_NUMBER_MAX));
}

static void put_numbers(__le64 *to, const void *from, unsigned int count)
{
	while (count--)
		to[count] = cpu_to_le64(((const u64 *)from)[count]);
}

static u32 queue_flags(const struct sqsq_queue *q)
{
	bool dlq_gone = q->dlq && READ_ONCE(q->dlq->refusal) == -SQSQ_E_DESTROYED;
	bool paused = q->halt.stopped ? q->halt.was_paused : q->paused;

	return (paused ? SQSQ_DUMP_PAUSED : 0) | (READ_ONCE(q->minor) ? SQSQ_DUMP_PUBLISHED : 0) |
	       (dlq_gone ? SQSQ_DUMP_DLQ_GONE : 0) | (q->last_copied ? SQSQ_DUMP_FROM_COPY : 0);
}

/* Writes the queue's own record, and readies @description for sqsq_describe_next(). */
int sqsq_describe_queue(struct sqsq_description *description, struct sqsq_spool *spool,
			struct sqsq_queue *q, ktime_t now)
{
	struct sqsq_dump_queue *record = sqsq_spool_add(spool, sizeof(*record));

	if (!record)
		return -ENOMEM;
	*record = (struct sqsq_dump_queue){
		.head = sqsq_dump_head(SQSQ_DUMP_QUEUE, sizeof(*record)),
		.id = cpu_to_le64(q->info.id),
		.flags = cpu_to_le32(queue_flags(q)),
		.uid = user_of(q->owner),
		.gid = cpu_to_le32(from_kgid(&init_user_ns, q->gid)),
		.payer = payer_of(q->budget.account),
		.rules = cpu_to_le32(q->settings.rules),
		.created_ns = cpu_to_le64(q->created_ns),
		.modified_ns = cpu_to_le64(q->modified_ns),
		.last_sequence = cpu_to_le64(q->last_sequence),
		.other_scope = cpu_to_le64(q->dedup.other_scope),
	};
	strscpy_pad(record->name, q->info.name, sizeof(record->name));
	if (q->dlq) {
		strscpy_pad(record->dlq, q->dlq->info.name, sizeof(record->dlq));
		record->dlq_id = cpu_to_le64(q->dlq->info.id);
		record->dlq_uid = user_of(q->dlq->owner);
	}
	put_numbers(record->dedup_key, q->keys.label.key, ARRAY_SIZE(record->dedup_key));
	put_numbers(record->settings, &q->settings, SQSQ_DUMP_SETTINGS);
	put_numbers(record->counters, &q->counters, SQSQ_DUMP_COUNTERS);

	*description = (struct sqsq_description){
		.q = q,
		.now = now,
		.heads_left = q->groups.active,
		.search = sqsq_queue_oldest(q),
		.list = SQSQ_PAUSED,
		.listed = &q->groups.lists[SQSQ_PAUSED],
		.block = q->dedup.oldest,
	};
	return 0;
}

static int describe_tag(struct sqsq_description *description, struct sqsq_spool *spool)
{
	const char *pair = description->q->tags->pairs + description->tags_done;
	size_t len = sqsq_tag_size(pair), size = sizeof(struct sqsq_dump_head) + ALIGN(len, 8);
	struct sqsq_dump_head *head = sqsq_spool_add(spool, size);

	if (!head)
		return -ENOMEM;
	*head = sqsq_dump_head(SQSQ_DUMP_TAG, size);
	memcpy_and_pad(head + 1, ALIGN(len, 8), pair, len, 0);
	description->tags_done += len;
	return 0;
}

/* No list has every group, but each one has a head or is paused or remembered. */
static struct sqsq_group *next_group(struct sqsq_description *description)
{
	struct sqsq_queue *q = description->q;
	unsigned int steps = 0;

	while (description->heads_left) {
		struct sqsq_message *message = description->search;

		description->search = sqsq_queue_after(q, message);
		if (message == sqsq_group_head(message->group)) {
			description->heads_left--;
			return message->group;
		}
		if (++steps % SQSQ_BATCH_MAX == 0)
			cond_resched();
	}
	while (description->listed) {
		struct sqsq_group *group;

		description->listed = description->listed->next;
		if (description->listed != &q->groups.lists[description->list]) {
			group = list_entry(description->listed, struct sqsq_group, in_place);
			if (!sqsq_group_head(group))
				return group;
		} else if (description->list == SQSQ_PAUSED) {
			description->list = SQSQ_REMEMBERED;
			description->listed = &q->groups.lists[SQSQ_REMEMBERED];
		} else {
			description->listed = NULL;
		}
	}
	return NULL;
}

static int describe_group(struct sqsq_description *description, struct sqsq_spool *spool,
			  struct sqsq_group *group)
{
	ktime_t reprieve = group->reprieve.at, resumed = description->q->retention.resumed;
	size_t name_size = SQSQ_FIELD_SIZE(group->name_len);
	struct sqsq_dump_group *record = sqsq_spool_add(spool, sizeof(*record) + name_size);

	if (!record)
		return -ENOMEM;
	*record = (struct sqsq_dump_group){
		.head = sqsq_dump_head(SQSQ_DUMP_GROUP, sizeof(*record) + name_size),
		.reprieve_age = cpu_to_le64(SQSQ_DUMP_NO_AGE),
		.payer = payer_of(group->payer),
		.flags = cpu_to_le32(group->paused ? SQSQ_DUMP_PAUSED : 0),
		.name_len = cpu_to_le32(group->name_len),
	};
	if (description->q->fifo) {
		record->overtaken_below = cpu_to_le64(group->overtaken_below);
		record->known_from = cpu_to_le64(group->known_from);
		record->missing = cpu_to_le32(group->missing);
		record->flags |= cpu_to_le32(group->gap ? SQSQ_DUMP_GAP : 0);
	}
	if (!reprieve || (resumed && resumed > reprieve))
		reprieve = resumed;
	if (reprieve)
		record->reprieve_age = age_of(description, reprieve);
	sqsq_copy_words(record + 1, group->name, name_size / 8);
	description->message = sqsq_group_head(group);
	return 0;
}

/* Writes the history and any origin of a message that has a receipt, and returns their end. */
static void *describe_past(const struct sqsq_description *description,
			   const struct sqsq_message *message, struct sqsq_dump_history *history)
{
	const struct sqsq_origin *origin = sqsq_message_origin(message);
	struct sqsq_dump_origin *record = (void *)(history + 1);
	const struct sqsq_receipt *receipt = message->receipt;

	*history = (struct sqsq_dump_history){
		.first_received_ns = cpu_to_le64(receipt->first_received_ns),
		.receive_count = cpu_to_le32(receipt->receive_count),
		.tries = cpu_to_le32(receipt->tries),
		.flags = cpu_to_le32(receipt->flags),
	};
	if (message->state == SQSQ_DELAYED && !description->q->fifo)
		history->delay_ns = cpu_to_le64(max(receipt->deadline.at - description->now, 0LL));
	if (!origin)
		return record;
	*record = (struct sqsq_dump_origin){
		.age = age_of(description, origin->sent.at),
		.payer = payer_of(origin->payer),
		.flags = cpu_to_le32(origin->after_gap ? SQSQ_DUMP_AFTER_GAP : 0),
	};
	put_numbers(record->id, &origin->id, ARRAY_SIZE(record->id));
	put_numbers(record->source, &origin->source, ARRAY_SIZE(record->source));
	return record + 1;
}

static u16 message_flags(const struct sqsq_message *message)
{
	u16 flags = message->receipt ? SQSQ_DUMP_HAS_HISTORY : 0;

	if (likely(!message->marks))
		return flags;
	return flags | (message->marks & SQSQ_MARK_MOVED ? SQSQ_DUMP_HAS_ORIGIN : 0) |
	       (message->marks & SQSQ_MARK_AFTER_GAP ? SQSQ_DUMP_AFTER_GAP : 0) |
	       (message->marks & SQSQ_MARK_OVERTAKEN ? SQSQ_DUMP_OVERTAKEN : 0);
}

static int describe_message(struct sqsq_description *description, struct sqsq_spool *spool)
{
	struct sqsq_message *message = description->message;
	bool large = message->marks & SQSQ_MARK_LARGE;
	unsigned long words = sqsq_message_inline_words(message);
	size_t size = sizeof(struct sqsq_dump_message) + 8 * words;
	u16 flags = message_flags(message);
	struct sqsq_dump_message *record;
	struct sqsq_blob *blob;
	void *fields;

	size += sqsq_dump_past_size(flags);
	record = sqsq_spool_add(spool, size);
	if (!record)
		return -ENOMEM;
	*record = (struct sqsq_dump_message){
		.head = sqsq_dump_head(SQSQ_DUMP_MESSAGE, size),
		.sequence = cpu_to_le64(message->sequence),
		.age = age_of(description, message->arrived),
		.sent_ns = cpu_to_le64(message->sent_ns),
		.sender_uid = cpu_to_le32(__kuid_val(message->sender)),
		.body_len = cpu_to_le32(message->body_len),
		.attributes_len = cpu_to_le32(message->attributes_len),
		.dedup_id_len = message->dedup_id_len,
		.state = message->state,
		.flags = cpu_to_le16(flags),
	};
	fields = record + 1;
	if (message->receipt)
		fields = describe_past(description, message, fields);
	sqsq_copy_words(fields, message->fields, words);
	spool->open->messages++;
	description->message = sqsq_group_after(message);
	if (!large)
		return 0;

	blob = *sqsq_message_blob(message);
	record->body_len = cpu_to_le32(blob->body_len);
	record->attributes_len = cpu_to_le32(blob->attributes_len);
	le32_add_cpu(&record->head.size, sqsq_blob_fields_size(blob));
	return sqsq_spool_seal(spool, blob);
}

static int describe_dedup_block(struct sqsq_description *description, struct sqsq_spool *spool)
{
	const struct sqsq_dedup_block *block = description->block;
	const struct sqsq_queue *q = description->q;
	unsigned int next = block == q->dedup.oldest ? q->dedup.first : 0;
	unsigned int end = block == q->dedup.newest ? q->dedup.end : SQSQ_DEDUP_BLOCK_IDS;
	struct sqsq_dump_dedup_id *entry;
	struct sqsq_dump_head *head;
	size_t size = sizeof(*head) + (end - next) * sizeof(*entry);

	head = sqsq_spool_add(spool, size);
	if (!head)
		return -ENOMEM;
	*head = sqsq_dump_head(SQSQ_DUMP_DEDUP, size);
	for (entry = (void *)(head + 1); next < end; next++, entry++) {
		const struct sqsq_dedup_id *id = &block->ids[next];

		entry->fingerprint[0] = cpu_to_le64(id->node.hash);
		entry->fingerprint[1] = cpu_to_le64(id->fingerprint_high);
		entry->sequence = cpu_to_le64(id->sequence);
		entry->age = age_of(description, id->sent);
	}
	description->block = block->newer;
	return 0;
}

/* Writes a few records. Returns 1 if it has, 0 once the queue is done, or an error. */
int sqsq_describe_next(struct sqsq_description *description, struct sqsq_spool *spool)
{
	const struct sqsq_tags *tags = description->q->tags;
	struct sqsq_group *group;
	unsigned int done;
	int err = 0;

	for (done = 0; done < SQSQ_STEP && description->message && !err; done++)
		err = describe_message(description, spool);
	if (done)
		return err ?: 1;
	if (tags && description->tags_done < tags->len)
		return describe_tag(description, spool) ?: 1;
	group = next_group(description);
	if (group)
		return describe_group(description, spool, group) ?: 1;
	return description->block ? describe_dedup_block(description, spool) ?: 1 : 0;
}
