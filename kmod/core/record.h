/* SPDX-License-Identifier: GPL-2.0 */
/* Adding a message's record to a reply. It is inline, as it is a third of a receive. */
#ifndef SQSQ_RECORD_H
#define SQSQ_RECORD_H

#include <linux/cred.h>

#include "core/receive.h"

/* The size of a message's record, not counting a large body. */
static __always_inline size_t sqsq_record_size(const struct sqsq_group *group,
					       const struct sqsq_message *message)
{
	return sizeof(struct sqsq_record) + 8UL * (group->name_words + message->words);
}

/* Returns -SQSQ_E_SHORT_BUFFER if the user's buffer is full, and -ENOSPC if the chunk is. */
static __always_inline int sqsq_reply_check(struct sqsq_reply *reply,
					    const struct sqsq_message *message, size_t size,
					    bool untouched)
{
	const struct sqsq_body *body = untouched ? NULL : sqsq_message_body(message);
	size_t in_buffer = size, in_chunk = size;

	if (unlikely(body)) {
		in_buffer += sqsq_body_fields_size(body);
		in_chunk += sizeof(struct sqsq_body_ref);
	}
	if (unlikely(in_buffer > reply->room)) {
		reply->needed = in_buffer;
		return -SQSQ_E_SHORT_BUFFER;
	}
	return likely(reply->chunk->next + in_chunk <= (u8 *)reply->chunk->refs) ? 0 : -ENOSPC;
}

static __always_inline u32 sqsq_record_flags(const struct sqsq_queue *q,
					     const struct sqsq_group *group,
					     const struct sqsq_message *message, bool first,
					     bool fifo)
{
	u32 flags = fifo && unlikely(sqsq_sequence(message) < group->overtaken_below) ?
		    SQSQ_MSG_OVERTAKEN : 0;

	if (first)
		return flags;
	flags |= message->flags & (SQSQ_HISTORY_FLAGS | SQSQ_MSG_OVERTAKEN);
	/* A gap is forgotten once all the missing messages have come back. */
	if (group->missing)
		flags |= message->flags & SQSQ_MSG_AFTER_GAP;
	if (message->state == SQSQ_LEASED && message->tries >= q->max_receives)
		flags |= SQSQ_MSG_LAST_DELIVERY;
	return flags;
}

/*
 * Call this after sqsq_reply_check(). It writes every byte of the record, with a handle
 * for lease @number unless that is 0. @first tells the compiler of the common case: the
 * message has no history, this is not its last delivery, and the reader is in the initial
 * user namespace.
 */
static __always_inline void sqsq_reply_add(struct sqsq_reply *reply, const struct sqsq_queue *q,
					   const struct sqsq_group *group,
					   const struct sqsq_message *message, size_t size,
					   u64 number, bool first, bool fifo)
{
	struct sqsq_chunk *chunk = reply->chunk;
	struct sqsq_record *record = (struct sqsq_record *)chunk->next;
	u64 state = first ? SQSQ_LEASED : sqsq_visible_state(message);
	u64 sequence = sqsq_sequence(message);
	__le64 *fields = (__le64 *)(record + 1);

	chunk->next += size;
	reply->room -= size;
	reply->count++;
	record->size = size;
	record->flags = sqsq_record_flags(q, group, message, first, fifo);
	record->handle = first || number ? sqsq_handle_make(q, sequence, number) :
					   (struct sqsq_handle){};
	record->id.queue = q->info.id;
	record->id.sequence = sequence;
	record->sequence = sequence;
	record->sent_ns = message->sent_ns;
	record->first_received_ns = message->first_received_ns;
	record->source = 0;
	record->receive_count = first ? 1 : message->receive_count;
	record->sender_uid = first ? __kuid_val(message->sender) :
				     from_kuid_munged(current_user_ns(), message->sender);
	record->body_len = message->body_len;
	record->attributes_len = message->attributes_len;
	/* The three bytes and the reserved ones, in one store. */
	fields[-1] = cpu_to_le64(group->name_len | (fifo ? message->dedup_id_len << 8 : 0) |
				 state << 16);
	if (fifo || group->name_words) {
		sqsq_copy_words(fields, group->name, group->name_words);
		fields += group->name_words;
	}
	sqsq_copy_words(fields, message->fields, message->words);
	if (!first && (message->flags & (SQSQ_LARGE | SQSQ_MOVED)))
		sqsq_record_add_extras(reply, record, message);
}

#endif
