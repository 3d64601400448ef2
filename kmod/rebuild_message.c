// SPDX-License-Identifier: GPL-2.0
/* From a dump's record to a message. */
#include "contents.h"
#include "delay.h"
#include "describe.h"
#include "lease.h"
#include "poison.h"
#include "rebuild.h"
#include "retention.h"

#define MESSAGE_FLAGS	(SQSQ_DUMP_HAS_HISTORY | SQSQ_DUMP_HAS_ORIGIN | SQSQ_DUMP_AFTER_GAP | \
			 SQSQ_DUMP_OVERTAKEN)
#define HISTORY_FLAGS	(SQSQ_END_REASONS | SQSQ_MSG_REPLAYED | SQSQ_MSG_DEAD_LETTER)

/* A record's parts, and what has been got for it before the lock is taken. */
struct parts {
	const struct sqsq_dump_message *record;
	const struct sqsq_dump_history *history;	/* or NULL */
	const struct sqsq_dump_origin *origin;		/* or NULL */
	struct sqsq_contents contents;
	u16 flags;
	struct sqsq_account *payer;
};

/* Returns whether the lengths add up to @size. */
static bool take_apart(struct parts *parts, const struct sqsq_dump_message *record, size_t size)
{
	struct sqsq_contents *contents = &parts->contents;
	u16 flags = le16_to_cpu(record->flags);
	const void *past = record + 1;
	size_t fields = sizeof(*record) + sqsq_dump_past_size(flags);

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

static noinline bool is_sound_past(const struct sqsq_queue *q, const struct parts *parts)
{
	const struct sqsq_dump_history *history = parts->history;
	bool has_own_delay = parts->record->state == SQSQ_DUMP_DELAYED && !q->fifo;
	bool has_source = parts->origin && parts->origin->source[0];
	u32 flags = le32_to_cpu(history->flags);

	return parts->record->state <= SQSQ_DUMP_LEAVING && !history->reserved &&
	       !(flags & ~HISTORY_FLAGS) && hweight32(flags & SQSQ_END_REASONS) <= 1 &&
	       has_source == !!(flags & SQSQ_MSG_DEAD_LETTER) &&
	       le64_to_cpu(history->delay_ns) <= (has_own_delay ? SQSQ_RETENTION_MAX : 0) &&
	       (!parts->origin || is_sound_origin(q, parts->origin));
}

static bool is_sound(struct sqsq_rebuild *rebuild, const struct parts *parts)
{
	const struct sqsq_dump_message *record = parts->record;
	struct sqsq_label dedup_id = parts->contents.dedup_id;
	u64 sequence = le64_to_cpu(record->sequence);
	const struct sqsq_queue *q = rebuild->q;

	if (!sequence || sequence > q->last_sequence || (parts->flags & ~MESSAGE_FLAGS) ||
	    le64_to_cpu(record->age) > SQSQ_DUMP_NUMBER_MAX || !uid_valid(parts->contents.sender))
		return false;
	if (!q->fifo && (parts->flags & (SQSQ_DUMP_AFTER_GAP | SQSQ_DUMP_OVERTAKEN)))
		return false;
	if (dedup_id.len && !(q->fifo && sqsq_label_is_valid(dedup_id)))
		return false;
	if (parts->history)
		return is_sound_past(q, parts);
	if (parts->origin || !q->fifo)
		return !parts->origin && record->state == SQSQ_DUMP_READY;
	/* Only a redrive puts a FIFO message out of sequence. */
	swap(sequence, rebuild->last_untouched);
	return sequence < rebuild->last_untouched &&
	       (record->state == SQSQ_DUMP_READY || record->state == SQSQ_DUMP_DELAYED);
}

/* @user is where the attributes are. */
static noinline int fetch_blob(struct sqsq_contents *contents, const u8 __user *user)
{
	struct {
		struct sqsq_send_record record;
		struct sqsq_indirect indirect;
	} send = {
		{ .body_len = contents->body_len, .attributes_len = contents->attributes_len },
		{ (uintptr_t)user, (uintptr_t)user + SQSQ_FIELD_SIZE(contents->attributes_len) },
	};

	contents->attributes_len = 0;
	contents->body_len = 0;
	return sqsq_blob_from_user(&send.record, &contents->blob);
}

/* Gives a message that is in no list yet its receipt and origin, or else nothing. */
static noinline int add_past(struct sqsq_rebuild *rebuild, struct sqsq_message *message,
			     const struct parts *parts)
{
	const struct sqsq_dump_origin *record = parts->origin;
	struct sqsq_queue *q = rebuild->q;
	struct sqsq_origin *origin = NULL;
	struct sqsq_receipt *receipt;

	if (record) {
		origin = sqsq_pool_take(&q->pool, SQSQ_ORIGIN_CLASS, message->cgroup);
		if (!origin)
			return -ENOMEM;
	}
	receipt = sqsq_receipt_ensure(q, message);
	if (!receipt) {
		if (origin)
			sqsq_pool_put(&q->pool, SQSQ_ORIGIN_CLASS, origin, message->cgroup);
		return -ENOMEM;
	}
	receipt->first_received_ns = le64_to_cpu(parts->history->first_received_ns);
	receipt->receive_count = le32_to_cpu(parts->history->receive_count);
	receipt->tries = le32_to_cpu(parts->history->tries);
	receipt->flags = le32_to_cpu(parts->history->flags);
	if (!origin)
		return 0;

	*origin = (struct sqsq_origin){
		.message = message,
		.id = { le64_to_cpu(record->id[0]), le64_to_cpu(record->id[1]) },
		.source = { le64_to_cpu(record->source[0]), le64_to_cpu(record->source[1]) },
		.sent.at = rebuild->now - le64_to_cpu(record->age),
		.cgroup = message->cgroup,
		.after_gap = record->flags,
	};
	receipt->origin = origin;
	message->marks |= SQSQ_MARK_MOVED;
	if (parts->payer) {
		origin->payer = sqsq_account_get(parts->payer);
		sqsq_budget_add_sponsored(&q->budget, origin->payer, sqsq_message_cost(message));
	}
	if (!q->fifo)
		sqsq_retention_backdate(q, origin);
	return 0;
}

/* For a message that has been linked in as ready, but was not. */
static noinline void enter_state(struct sqsq_rebuild *rebuild, struct sqsq_message *message,
				 const struct parts *parts)
{
	struct sqsq_queue *q = rebuild->q;

	q->now = rebuild->now;
	switch (parts->record->state) {
	case SQSQ_DUMP_LEASED:
		q->counters.released++;
		sqsq_lease_forgive(q, message->receipt);
		sqsq_receipt_set_reason(message->receipt, SQSQ_MSG_HOLDER_CLOSED);
		break;
	case SQSQ_DUMP_DELAYED:
		sqsq_message_park(q, message, SQSQ_DELAYED);
		if (!q->fifo)
			sqsq_delay_start(q, message, le64_to_cpu(parts->history->delay_ns));
		break;
	case SQSQ_DUMP_HELD:
		sqsq_message_park(q, message, SQSQ_HELD);
		break;
	case SQSQ_DUMP_LEAVING:
		sqsq_poison_send_away(q, message);
		break;
	}
}

/* Counts it without asking for room. Fails only with -ENOMEM, and then has changed nothing. */
static int add(struct sqsq_rebuild *rebuild, const struct parts *parts)
{
	unsigned long words = sqsq_contents_words(&parts->contents);
	struct sqsq_queue *q = rebuild->q;
	u32 cgroup = sqsq_current_cgroup();
	struct sqsq_message *message;

	message = sqsq_pool_take(&q->pool, sqsq_words_class(words), cgroup);
	if (!message)
		return -ENOMEM;
	sqsq_message_init(message, words, cgroup, le64_to_cpu(parts->record->sequence));
	sqsq_contents_store(&parts->contents, message);
	message->marks |= (parts->flags & SQSQ_DUMP_AFTER_GAP ? SQSQ_MARK_AFTER_GAP : 0) |
			  (parts->flags & SQSQ_DUMP_OVERTAKEN ? SQSQ_MARK_OVERTAKEN : 0);
	if (parts->history && add_past(rebuild, message, parts)) {
		sqsq_pool_put(&q->pool, sqsq_words_class(words), message, cgroup);
		return -ENOMEM;
	}
	q->budget.used += sqsq_message_cost(message);
	q->now = rebuild->now - le64_to_cpu(parts->record->age);
	sqsq_message_link(q, rebuild->group, message, SQSQ_READY, &rebuild->group->messages);
	if (parts->record->state != SQSQ_DUMP_READY)
		enter_state(rebuild, message, parts);
	return 0;
}

/* Of a large message, @record has only the start, and the rest is read from @user. */
int sqsq_rebuild_message(struct sqsq_rebuild *rebuild, struct sqsq_dump_message *record,
			 size_t size, const u8 __user *user)
{
	struct parts parts __uninitialized;
	struct sqsq_contents *contents = &parts.contents;
	unsigned int refills = 0;
	int err = 0;
	size_t at;

	if (!rebuild->group || !take_apart(&parts, record, size) || !is_sound(rebuild, &parts))
		return -SQSQ_E_DAMAGED;
	if (parts.origin) {
		parts.payer = sqsq_rebuild_payer(parts.origin->payer);
		if (IS_ERR(parts.payer))
			return PTR_ERR(parts.payer);
	}
	at = contents->attributes - (u8 *)record;
	/* A small body must follow its attributes with no padding, as a sender's does. */
	if (contents->attributes_len + contents->body_len > SQSQ_PACKED_MAX)
		err = fetch_blob(contents, user + at);
	else if (contents->attributes_len)
		memmove((u8 *)record + at + contents->attributes_len,
			(u8 *)record + size - SQSQ_FIELD_SIZE(contents->body_len),
			contents->body_len);
	if (!err) {
		spin_lock(&rebuild->q->lock);
		do
			err = add(rebuild, &parts);
		while (err && sqsq_queue_refill(rebuild->q, &refills));
		spin_unlock(&rebuild->q->lock);
	}
	if (err && contents->blob)
		sqsq_blob_put(contents->blob);
	if (parts.payer)
		sqsq_account_put(parts.payer);
	return err;
}
