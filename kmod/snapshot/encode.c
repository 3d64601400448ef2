// SPDX-License-Identifier: GPL-2.0
/* From a queue's structures to a dump's records. decode.c is the way back. */
#include "snapshot/transfer.h"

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

static void put_numbers(__le64 *to, const void *from, unsigned int count)
{
	while (count--)
		to[count] = cpu_to_le64(((const u64 *)from)[count]);
}

u32 sqsq_encode_queue_flags(const struct sqsq_queue *q)
{
	bool dlq_gone = q->dlq && sqsq_queue_refusal(q->dlq) == -SQSQ_E_DESTROYED;

	return (q->paused ? SQSQ_DUMP_PAUSED : 0) |
	       (READ_ONCE(q->minor) ? SQSQ_DUMP_PUBLISHED : 0) |
	       (q->settings.durability == SQSQ_DURABILITY_MEMORY ? SQSQ_DUMP_MEMORY : 0) |
	       (q->settings.durability == SQSQ_DURABILITY_SYNC ? SQSQ_DUMP_SYNC : 0) |
	       (dlq_gone ? SQSQ_DUMP_DLQ_GONE : 0) | (q->last_copied ? SQSQ_DUMP_FROM_COPY : 0);
}

/* Writes nothing for a queue without that setting. */
int sqsq_encode_chaos(struct sqsq_stream *stream, const struct sqsq_queue *q)
{
	struct sqsq_dump_chaos *record;

	if (!q->settings.chaos)
		return 0;
	record = sqsq_stream_add(stream, sizeof(*record));
	if (!record)
		return -ENOMEM;
	record->head = sqsq_dump_head(SQSQ_DUMP_CHAOS, sizeof(*record));
	record->chaos = cpu_to_le64(q->settings.chaos);
	return 0;
}

int sqsq_encode_queue_record(struct sqsq_stream *stream, const struct sqsq_queue *q,
			     const struct sqsq_counters *counters)
{
	struct sqsq_dump_queue *record = sqsq_stream_add(stream, sizeof(*record));

	if (!record)
		return -ENOMEM;
	*record = (struct sqsq_dump_queue){
		.head = sqsq_dump_head(SQSQ_DUMP_QUEUE, sizeof(*record)),
		.id = cpu_to_le64(q->info.id),
		.flags = cpu_to_le32(sqsq_encode_queue_flags(q)),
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
	put_numbers(record->dedup_key, q->dedup.key.key, ARRAY_SIZE(record->dedup_key));
	put_numbers(record->settings, &q->settings, SQSQ_DUMP_SETTINGS);
	put_numbers(record->counters, counters, SQSQ_DUMP_COUNTERS);
	return 0;
}

/* Writes the queue's own record, and readies @encoder for sqsq_encode_next(). */
int sqsq_encode_queue(struct sqsq_encoder *encoder, struct sqsq_stream *stream,
		      struct sqsq_queue *q, ktime_t now)
{
	*encoder = (struct sqsq_encoder){
		.q = q,
		.now = now,
		.heads_left = sqsq_groups_with_messages(q),
		.search = sqsq_queue_oldest(q),
		.list = SQSQ_PAUSED_LIST,
		.listed = &q->groups.lists[SQSQ_PAUSED_LIST],
		.block = q->dedup.oldest,
	};
	return sqsq_encode_queue_record(stream, q, &q->counters) ?: sqsq_encode_chaos(stream, q);
}

/* Writes the tag that follows the first *@done bytes, and moves on. */
int sqsq_encode_tag(struct sqsq_stream *stream, const struct sqsq_tags *tags, u32 *done)
{
	const char *pair = tags->pairs + *done;
	size_t len = sqsq_tag_size(pair), size = sizeof(struct sqsq_dump_head) + ALIGN(len, 8);
	struct sqsq_dump_head *head = sqsq_stream_add(stream, size);

	if (!head)
		return -ENOMEM;
	*head = sqsq_dump_head(SQSQ_DUMP_TAG, size);
	memcpy_and_pad(head + 1, ALIGN(len, 8), pair, len, 0);
	*done += len;
	return 0;
}

/* No list has every group, but each one has a head or is paused or remembered. */
static struct sqsq_group *next_group(struct sqsq_encoder *encoder)
{
	struct sqsq_queue *q = encoder->q;
	unsigned int steps = 0;

	while (encoder->heads_left) {
		struct sqsq_message *message = encoder->search;

		encoder->search = sqsq_queue_after(q, message);
		if (message == sqsq_group_head(message->group)) {
			encoder->heads_left--;
			return message->group;
		}
		if (++steps % SQSQ_BATCH_MAX == 0)
			cond_resched();
	}
	while (encoder->listed) {
		struct sqsq_group *group;

		encoder->listed = encoder->listed->next;
		if (encoder->listed != &q->groups.lists[encoder->list]) {
			group = list_entry(encoder->listed, struct sqsq_group, in_place);
			if (!sqsq_group_head(group))
				return group;
		} else if (encoder->list == SQSQ_PAUSED_LIST) {
			encoder->list = SQSQ_REMEMBERED_LIST;
			encoder->listed = &q->groups.lists[SQSQ_REMEMBERED_LIST];
		} else {
			encoder->listed = NULL;
		}
	}
	return NULL;
}

/* Fills sqsq_dump_group_size() bytes. */
void sqsq_encode_group(const struct sqsq_encoder *encoder, struct sqsq_dump_group *record,
		       const struct sqsq_group *group)
{
	ktime_t restart = group->restart.at;

	/* A kept queue has a field of its own for that. */
	if (!encoder->kept)
		restart = max(restart, encoder->q->expiry.resumed);
	*record = (struct sqsq_dump_group){
		.head = sqsq_dump_head(SQSQ_DUMP_GROUP, sqsq_dump_group_size(group)),
		.reprieve_age = cpu_to_le64(SQSQ_DUMP_NO_AGE),
		.payer = payer_of(group->payer),
		.flags = cpu_to_le32(group->paused ? SQSQ_DUMP_PAUSED : 0),
		.name_len = cpu_to_le32(group->name_len),
	};
	if (encoder->q->fifo) {
		record->overtaken_below = cpu_to_le64(group->overtaken_below);
		record->known_from = cpu_to_le64(group->known_from);
		record->missing = cpu_to_le32(group->missing);
		record->flags |= cpu_to_le32(group->gap ? SQSQ_DUMP_GAP : 0);
	}
	if (restart != KTIME_MIN)
		record->reprieve_age = sqsq_encode_age(encoder, restart);
	memcpy(record + 1, group->name, SQSQ_FIELD_SIZE(group->name_len));
}

static int begin_group(struct sqsq_encoder *encoder, struct sqsq_stream *stream,
		       struct sqsq_group *group)
{
	struct sqsq_dump_group *record = sqsq_stream_add(stream, sqsq_dump_group_size(group));

	if (!record)
		return -ENOMEM;
	sqsq_encode_group(encoder, record, group);
	encoder->message = sqsq_group_head(group);
	return 0;
}

struct sqsq_message_status sqsq_present_status(const struct sqsq_queue *q,
					       const struct sqsq_message *message)
{
	bool has_own_delay = message->state == SQSQ_DELAYED && !q->fifo;

	return (struct sqsq_message_status){
		.delay_end = has_own_delay ? sqsq_message_slot(message)->end : 0,
		.first_received_ns = message->first_received_ns,
		.receive_count = message->receive_count,
		.tries = message->tries,
		.reason = message->flags & SQSQ_END_REASONS,
		.state = message->state,
		.after_gap = sqsq_is_after_gap(message),
	};
}

/* Writes the history and any origin of a message that has a history, and returns their end. */
static void *encode_past(const struct sqsq_encoder *encoder, const struct sqsq_message *message,
			 struct sqsq_message_status status, struct sqsq_dump_history *history)
{
	const struct sqsq_origin *origin = sqsq_message_origin(message);
	struct sqsq_dump_origin *record = (void *)(history + 1);

	*history = (struct sqsq_dump_history){
		.first_received_ns = cpu_to_le64(status.first_received_ns),
		.receive_count = cpu_to_le32(status.receive_count),
		.tries = cpu_to_le32(status.tries),
		.flags = cpu_to_le32((message->flags & SQSQ_HISTORY_FLAGS & ~SQSQ_END_REASONS) |
				     status.reason),
	};
	if (status.state == SQSQ_DELAYED && !encoder->q->fifo) {
		s64 delay = status.delay_end - (encoder->kept ? message->arrived : encoder->now);

		history->delay_ns = cpu_to_le64(clamp_t(s64, delay, 0, SQSQ_RETENTION_MAX));
	}
	if (!origin)
		return record;
	*record = (struct sqsq_dump_origin){
		.age = sqsq_encode_age(encoder, origin->sent.at),
		.payer = payer_of(origin->payer),
		.flags = cpu_to_le32(origin->after_gap ? SQSQ_DUMP_AFTER_GAP : 0),
	};
	put_numbers(record->id, &origin->id, ARRAY_SIZE(record->id));
	put_numbers(record->source, &origin->source, ARRAY_SIZE(record->source));
	return record + 1;
}

static u16 message_flags(const struct sqsq_message *message, bool after_gap)
{
	return (message->flags & SQSQ_INDEXED ? SQSQ_DUMP_HAS_HISTORY : 0) |
	       (message->flags & SQSQ_MOVED ? SQSQ_DUMP_HAS_ORIGIN : 0) |
	       (after_gap ? SQSQ_DUMP_AFTER_GAP : 0) |
	       (message->flags & SQSQ_MSG_OVERTAKEN ? SQSQ_DUMP_OVERTAKEN : 0) |
	       (message->flags & SQSQ_MSG_RECOVERED ? SQSQ_DUMP_RECOVERED : 0);
}

int sqsq_encode_message(const struct sqsq_encoder *encoder, struct sqsq_stream *stream,
			const struct sqsq_message *message, struct sqsq_message_status status)
{
	const struct sqsq_group *group = message->group;
	struct sqsq_body *body = sqsq_message_body(message);
	size_t size = sizeof(struct sqsq_dump_message) + sqsq_message_inline_size(message);
	u16 flags = message_flags(message, status.after_gap);
	struct sqsq_dump_message *record;
	void *fields;

	size += sqsq_dump_past_size(flags);
	if (encoder->kept) {
		size += 8 + 8 * group->name_words;
		/* Its group may have no record to say so. */
		if (encoder->q->fifo && sqsq_sequence(message) < group->overtaken_below)
			flags |= SQSQ_DUMP_OVERTAKEN;
	}
	record = sqsq_stream_add(stream, size);
	if (!record)
		return -ENOMEM;
	*record = (struct sqsq_dump_message){
		.head = sqsq_dump_head(SQSQ_DUMP_MESSAGE, size),
		.sequence = cpu_to_le64(sqsq_sequence(message)),
		.age = sqsq_encode_age(encoder, message->arrived),
		.sent_ns = cpu_to_le64(message->sent_ns),
		.sender_uid = cpu_to_le32(__kuid_val(message->sender)),
		.body_len = cpu_to_le32(message->body_len),
		.attributes_len = cpu_to_le32(message->attributes_len),
		.dedup_id_len = message->dedup_id_len,
		.state = status.state,
		.flags = cpu_to_le16(flags),
	};
	fields = record + 1;
	if (flags & SQSQ_DUMP_HAS_HISTORY)
		fields = encode_past(encoder, message, status, fields);
	if (encoder->kept) {
		*(__le64 *)fields = cpu_to_le64(group->name_len);
		sqsq_copy_words(fields + 8, group->name, group->name_words);
		fields += 8 + 8 * group->name_words;
	}
	sqsq_copy_words(fields, message->fields, message->words);
	stream->open->messages++;
	if (!body)
		return 0;

	record->body_len = cpu_to_le32(body->body_len);
	record->attributes_len = cpu_to_le32(body->attributes_len);
	le32_add_cpu(&record->head.size, sqsq_body_fields_size(body));
	sqsq_stream_seal(stream, body);
	return 0;
}

int sqsq_encode_dedup_ids(const struct sqsq_encoder *encoder, struct sqsq_stream *stream,
			  const struct sqsq_dedup_id *ids, unsigned int count)
{
	size_t size = sizeof(struct sqsq_dump_head) + count * sizeof(struct sqsq_dump_dedup_id);
	struct sqsq_dump_head *head = sqsq_stream_add(stream, size);
	struct sqsq_dump_dedup_id *entry;

	if (!head)
		return -ENOMEM;
	*head = sqsq_dump_head(SQSQ_DUMP_DEDUP, size);
	for (entry = (void *)(head + 1); count--; ids++, entry++) {
		entry->fingerprint[0] = cpu_to_le64(ids->node.key);
		entry->fingerprint[1] = cpu_to_le64(ids->fingerprint_high);
		entry->sequence = cpu_to_le64(ids->sequence);
		entry->age = sqsq_encode_age(encoder, ids->sent);
	}
	return 0;
}

static int encode_dedup_block(struct sqsq_encoder *encoder, struct sqsq_stream *stream)
{
	const struct sqsq_dedup_block *block = encoder->block;
	const struct sqsq_dedup *dedup = &encoder->q->dedup;
	unsigned int first = block == dedup->oldest ? dedup->first : 0;

	encoder->block = block->newer;
	return sqsq_encode_dedup_ids(encoder, stream, block->ids + first,
				     sqsq_dedup_block_end(dedup, block) - first);
}

/* Writes a few records. Returns 1 if it has, 0 once the queue is done, or an error. */
int sqsq_encode_next(struct sqsq_encoder *encoder, struct sqsq_stream *stream)
{
	const struct sqsq_tags *tags = encoder->q->tags;
	struct sqsq_group *group;
	unsigned int done;
	int err = 0;

	for (done = 0; done < SQSQ_STEP && encoder->message && !err; done++) {
		err = sqsq_encode_message(encoder, stream, encoder->message,
					  sqsq_present_status(encoder->q, encoder->message));
		encoder->message = sqsq_group_after(encoder->message);
	}
	if (done)
		return err ?: 1;
	if (tags && encoder->tags_done < tags->len)
		return sqsq_encode_tag(stream, tags, &encoder->tags_done) ?: 1;
	group = next_group(encoder);
	if (group)
		return begin_group(encoder, stream, group) ?: 1;
	return encoder->block ? encode_dedup_block(encoder, stream) ?: 1 : 0;
}
