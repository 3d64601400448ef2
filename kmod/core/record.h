/* SPDX-License-Identifier: GPL-2.0 */
/* Adding a message's record to a reply. It is inline, as it is a third of a receive. */
#ifndef SQSQ_RECORD_H
#define SQSQ_RECORD_H

#include <linux/cred.h>

#include "core/receive.h"

/* Without any large body. */
static __always_inline size_t sqsq_record_size(const struct sqsq_message *message)
{
	return sizeof(struct sqsq_record) + message->group->name_size +
	       sqsq_message_inline_size(message);
}

/* Returns -SQSQ_E_SHORT_BUFFER if the user's buffer is full, and -ENOSPC if the chunk is. */
static __always_inline int sqsq_reply_check(struct sqsq_reply *reply,
					    const struct sqsq_message *message, size_t size)
{
	const struct sqsq_body *body = sqsq_message_body(message);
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
					     const struct sqsq_message *message)
{
	u32 flags = message->flags & (SQSQ_HISTORY_FLAGS | SQSQ_MSG_AFTER_GAP | SQSQ_MSG_OVERTAKEN);

	/* A gap is forgotten once all that made it have come back. */
	if (unlikely(flags) && !message->group->missing)
		flags &= ~SQSQ_MSG_AFTER_GAP;
	if (q->fifo && unlikely(sqsq_sequence(message) < message->group->overtaken_below))
		flags |= SQSQ_MSG_OVERTAKEN;
	if (unlikely(message->tries >= q->max_receives) && message->state == SQSQ_LEASED)
		flags |= SQSQ_MSG_LAST_DELIVERY;
	return flags;
}

/* After sqsq_reply_check(). This writes every byte of the record. */
static __always_inline void sqsq_reply_add(struct sqsq_reply *reply, const struct sqsq_queue *q,
					   const struct sqsq_message *message, size_t size,
					   struct sqsq_handle handle, enum sqsq_state state)
{
	struct sqsq_chunk *chunk = reply->chunk;
	struct sqsq_record *record = (struct sqsq_record *)chunk->next;
	const struct sqsq_group *group = message->group;
	struct user_namespace *ns = current_user_ns();
	u8 *fields = (u8 *)(record + 1);

	record->size = size;
	record->flags = sqsq_record_flags(q, message);
	record->handle = handle;
	record->id.queue = q->info.id;
	record->id.sequence = sqsq_sequence(message);
	record->sequence = sqsq_sequence(message);
	record->sent_ns = message->sent_ns;
	record->first_received_ns = message->first_received_ns;
	record->source = 0;
	record->receive_count = message->receive_count;
	record->sender_uid = likely(ns == &init_user_ns) ? __kuid_val(message->sender) :
							   from_kuid_munged(ns, message->sender);
	record->body_len = message->body_len;
	record->attributes_len = message->attributes_len;
	/* The three bytes and the reserved ones, in one store. */
	((__le64 *)fields)[-1] =
		cpu_to_le64(group->name_len | message->dedup_id_len << 8 | state << 16);
	chunk->next += size;
	if (unlikely(message->flags & (SQSQ_LARGE | SQSQ_MOVED)))
		sqsq_record_add_extras(record, chunk, message);
	reply->room -= record->size;
	reply->count++;
	if (group->name_size)
		memcpy(fields, group->name, group->name_size);
	memcpy(fields + group->name_size, message->fields, size - sizeof(*record) - group->name_size);
}

#endif
