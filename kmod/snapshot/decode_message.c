// SPDX-License-Identifier: GPL-2.0
/* From a dump's record to a message. */
#include "core/state.h"
#include "snapshot/transfer.h"

#define MESSAGE_FLAGS	(SQSQ_DUMP_HAS_HISTORY | SQSQ_DUMP_HAS_ORIGIN | SQSQ_DUMP_AFTER_GAP | \
			 SQSQ_DUMP_OVERTAKEN | SQSQ_DUMP_RECOVERED)

/* A record's parts, and the objects that are allocated for it before the lock is taken. */
struct parts {
	const struct sqsq_dump_message *record;
	const struct sqsq_dump_history *history;	/* or NULL */
	const struct sqsq_dump_origin *origin;		/* or NULL */
	struct sqsq_label group;			/* in a kept queue */
	struct sqsq_contents contents;
	u16 flags;
	struct sqsq_account *payer;
};

/* Returns whether the lengths add up to @size. */
static bool take_apart(struct parts *parts, const struct sqsq_dump_message *record, size_t size,
		       bool kept)
{
	struct sqsq_contents *contents = &parts->contents;
	u16 flags = le16_to_cpu(record->flags);
	const void *past = record + 1;
	size_t fields = sizeof(*record) + sqsq_dump_past_size(flags);

	if (kept) {
		const __le64 *len = (const void *)record + fields;

		if (size < fields + sizeof(*len) || le64_to_cpu(*len) > SQSQ_LABEL_MAX)
			return false;
		parts->group = (struct sqsq_label){ (const char *)(len + 1), le64_to_cpu(*len) };
		fields += sizeof(*len) + SQSQ_FIELD_SIZE(parts->group.len);
	}
	parts->record = record;
	parts->flags = flags;
	parts->history = flags & SQSQ_DUMP_HAS_HISTORY ? past : NULL;
	parts->origin = flags & SQSQ_DUMP_HAS_ORIGIN ? past + sizeof(*parts->history) : NULL;
	parts->payer = NULL;
	*contents = (struct sqsq_contents){
		.dedup_id = { (const char *)record + fields, record->dedup_id_len },
		.attributes_len = le32_to_cpu(record->attributes_len),
		.body_len = le32_to_cpu(record->body_len),
		.sent_ns = le64_to_cpu(record->sent_ns),
		.sender = KUIDT_INIT(le32_to_cpu(record->sender_uid)),
	};
	contents->attributes = (const u8 *)record + fields + SQSQ_FIELD_SIZE(record->dedup_id_len);
	contents->body = contents->attributes + SQSQ_FIELD_SIZE(contents->attributes_len);
	return (u64)contents->attributes_len + contents->body_len <= SQSQ_MAX_MESSAGE_MAX &&
	       size == fields + 8 * sqsq_contents_words(contents);
}

/* A redrive locks the source as well, so that cannot be the queue itself. */
static bool is_sound_origin(const struct sqsq_queue *q, const struct sqsq_dump_origin *origin)
{
	return origin->id[0] && origin->id[1] && !origin->source[0] == !origin->source[1] &&
	       le64_to_cpu(origin->source[0]) != q->info.id &&
	       le64_to_cpu(origin->id[1]) <= SQSQ_DUMP_NUMBER_MAX &&
	       le64_to_cpu(origin->source[1]) <= SQSQ_DUMP_NUMBER_MAX &&
	       le64_to_cpu(origin->age) <= SQSQ_DUMP_NUMBER_MAX &&
	       !(le32_to_cpu(origin->flags) & ~SQSQ_DUMP_AFTER_GAP);
}

static bool is_sound_past(const struct sqsq_queue *q, const struct parts *parts)
{
	const struct sqsq_dump_history *history = parts->history;
	bool has_own_delay = parts->record->state == SQSQ_DUMP_DELAYED && !q->fifo;
	bool has_source = parts->origin && parts->origin->source[0];
	u32 flags = le32_to_cpu(history->flags);

	return parts->record->state <= SQSQ_DUMP_LEAVING && !history->reserved &&
	       !(flags & ~SQSQ_HISTORY_FLAGS) && hweight32(flags & SQSQ_END_REASONS) <= 1 &&
	       has_source == !!(flags & SQSQ_MSG_DEAD_LETTER) &&
	       le64_to_cpu(history->delay_ns) <= (has_own_delay ? SQSQ_RETENTION_MAX : 0) &&
	       (!parts->origin || is_sound_origin(q, parts->origin));
}

static bool is_sound(struct sqsq_decoder *decoder, const struct parts *parts)
{
	const struct sqsq_dump_message *record = parts->record;
	struct sqsq_label dedup_id = parts->contents.dedup_id;
	u64 sequence = le64_to_cpu(record->sequence);
	const struct sqsq_queue *q = decoder->q;

	if (!sequence || sequence > q->last_sequence || (parts->flags & ~MESSAGE_FLAGS) ||
	    le64_to_cpu(record->age) > SQSQ_DUMP_NUMBER_MAX || !uid_valid(parts->contents.sender))
		return false;
	if (!q->fifo && (parts->flags & (SQSQ_DUMP_AFTER_GAP | SQSQ_DUMP_OVERTAKEN)))
		return false;
	if (dedup_id.len && !(q->fifo && sqsq_label_is_valid(dedup_id)))
		return false;
	if (decoder->kept.key && (parts->group.len ? !sqsq_label_is_valid(parts->group) : q->fifo))
		return false;
	if (parts->history)
		return is_sound_past(q, parts);
	if (parts->origin || !q->fifo)
		return !parts->origin && record->state == SQSQ_DUMP_READY;
	/* Only a redrive puts a FIFO message out of sequence. A kept queue is sorted later. */
	swap(sequence, decoder->last_untouched);
	return (sequence < decoder->last_untouched || decoder->kept.key) &&
	       (record->state == SQSQ_DUMP_READY || record->state == SQSQ_DUMP_DELAYED);
}

/* Of a large message only the start is in kernel memory. The whole record is at @user. */
static int read_large_body(struct parts *parts, const u8 __user *user)
{
	struct sqsq_contents *contents = &parts->contents;
	const u8 __user *attributes = user + (contents->attributes - (const u8 *)parts->record);
	struct sqsq_body *body;

	body = sqsq_body_from_user(attributes, contents->attributes_len,
				   attributes + SQSQ_FIELD_SIZE(contents->attributes_len),
				   contents->body_len, NULL);
	if (IS_ERR(body))
		return PTR_ERR(body);
	contents->large = body;
	contents->attributes_len = 0;
	contents->body_len = 0;
	return 0;
}

static struct sqsq_message *create(const struct sqsq_decoder *decoder, const struct parts *parts)
{
	const struct sqsq_dump_origin *record = parts->origin;

	if (!record)
		return sqsq_message_create(decoder->q, &parts->contents, NULL);
	return sqsq_message_create(decoder->q, &parts->contents, &(struct sqsq_origin){
		.id = { le64_to_cpu(record->id[0]), le64_to_cpu(record->id[1]) },
		.source = { le64_to_cpu(record->source[0]), le64_to_cpu(record->source[1]) },
		.payer = parts->payer,
		.sent.at = sqsq_decode_age(decoder, le64_to_cpu(record->age)),
		.after_gap = record->flags,
	});
}

/* Gives a message that was linked in as ready its saved state and history. */
static void restore_state(struct sqsq_queue *q, struct sqsq_message *message,
			  const struct parts *parts, bool kept)
{
	const struct sqsq_dump_history *history = parts->history;
	s64 delay = history ? le64_to_cpu(history->delay_ns) : 0;

	if (history) {
		message->first_received_ns = le64_to_cpu(history->first_received_ns);
		message->receive_count = le32_to_cpu(history->receive_count);
		message->tries = min_t(u32, le32_to_cpu(history->tries), U16_MAX);
		message->flags |= le32_to_cpu(history->flags);
		sqsq_message_index(q, message);
	}
	switch (parts->record->state) {
	case SQSQ_DUMP_LEASED:
		q->counters.released++;
		sqsq_lease_forgive(q, message);
		sqsq_message_set_reason(message, SQSQ_MSG_HOLDER_CLOSED);
		break;
	case SQSQ_DUMP_DELAYED:
		if (kept)
			delay = max(message->arrived + delay - q->now, 0LL);
		sqsq_delay_start(q, message, delay);
		break;
	case SQSQ_DUMP_HELD:
		sqsq_message_park(q, message, SQSQ_HELD);
		break;
	case SQSQ_DUMP_LEAVING:
		sqsq_poison_send_away(q, message);
		break;
	}
}

/* Unless a group's own record says otherwise, the group began with its first message. */
static struct sqsq_group *get_named_group(struct sqsq_queue *q, const struct parts *parts)
{
	struct sqsq_group *group = sqsq_group_get(q, parts->group);
	u64 sequence = le64_to_cpu(parts->record->sequence);

	if (!group || group->notable)
		return group;
	if (group->place == SQSQ_IDLE || sequence < group->known_from) {
		group->known_from = sequence;
		group->overtaken_below = sequence;
	}
	return group;
}

/* Counts it without asking for room. Fails only with -ENOMEM, and then has changed nothing. */
static int add(struct sqsq_decoder *decoder, const struct parts *parts)
{
	struct sqsq_queue *q = decoder->q;
	struct sqsq_group *group = decoder->group ?: get_named_group(q, parts);
	struct sqsq_message *message;
	bool gap;

	if (!group)
		return -ENOMEM;
	if (sqsq_state_has_slot(parts->record->state, q->fifo) &&
	    !sqsq_pool_reserve(&q->pool, SQSQ_CLASS_SMALL_LEASE, sqsq_current_cgroup()))
		return -ENOMEM;
	message = create(decoder, parts);
	if (!message)
		return -ENOMEM;
	message->node.key = le64_to_cpu(parts->record->sequence);
	message->arrived = sqsq_decode_age(decoder, le64_to_cpu(parts->record->age));
	message->flags |= (parts->flags & SQSQ_DUMP_AFTER_GAP ? SQSQ_MSG_AFTER_GAP : 0) |
			  (parts->flags & SQSQ_DUMP_OVERTAKEN ? SQSQ_MSG_OVERTAKEN : 0);
	if ((parts->flags & SQSQ_DUMP_RECOVERED) ||
	    sqsq_sequence(message) <= le64_to_cpu(decoder->kept.recovered))
		message->flags |= SQSQ_MSG_RECOVERED;
	if (decoder->kept.key && group->name_len)
		sqsq_group_sponsor(q, group, parts->payer);
	/* The group's saved gap applies to the next message that is sent, and not to this one. */
	gap = group->gap;
	group->gap = false;
	sqsq_message_add(q, group, message, &group->messages);
	group->gap = gap;
	decoder->out_of_sequence |= sqsq_sequence(message) < decoder->last_sequence;
	decoder->last_sequence = sqsq_sequence(message);
	restore_state(q, message, parts, decoder->kept.key);
	sqsq_group_update(q, group);
	return 0;
}

int sqsq_decode_message(struct sqsq_decoder *decoder, const struct sqsq_dump_message *record,
			size_t size, const u8 __user *user)
{
	unsigned int refills = 0;
	struct parts parts;
	int err = 0;

	/* A message follows its group's record, but in a kept queue it names its group. */
	if (decoder->kept.key)
		sqsq_decode_end_group(decoder);
	if (!decoder->q || !(decoder->group || decoder->kept.key) ||
	    !take_apart(&parts, record, size, decoder->kept.key) || !is_sound(decoder, &parts))
		return -SQSQ_E_DAMAGED;
	if (parts.origin) {
		parts.payer = sqsq_decode_payer(parts.origin->payer);
		if (IS_ERR(parts.payer))
			return PTR_ERR(parts.payer);
	}
	if (parts.contents.attributes_len + parts.contents.body_len > SQSQ_PACKED_MAX)
		err = read_large_body(&parts, user);
	if (!err) {
		sqsq_queue_lock(decoder->q);
		do
			err = add(decoder, &parts);
		while (err && sqsq_queue_refill(decoder->q, &refills));
		sqsq_queue_unlock(decoder->q);
	}
	if (err)
		sqsq_body_put(parts.contents.large);
	if (parts.payer)
		sqsq_account_put(parts.payer);
	return err;
}
