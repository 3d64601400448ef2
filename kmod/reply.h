/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Replies
 *
 * Records are built in kernel memory under the lock, and copied out after it,
 * so no small message needs pinning and a batch is one user copy. A reply is a
 * chain of pieces: one ends where the memory for it does, or at a large
 * message, whose blob is pinned and copied straight to the user.
 */
#ifndef SQSQ_REPLY_H
#define SQSQ_REPLY_H

#include <linux/cred.h>

#include "message.h"

struct sqsq_piece {
	struct sqsq_piece *next;
	struct sqsq_blob *blob;		/* completes the last record; a reference */
	u8 *end;
	bool starts_allocation;
	u8 records[] __aligned(8);
};

/* Belongs to one call. */
struct sqsq_reply {
	struct sqsq_piece *first, *last;
	u8 *limit;			/* of the memory that @last is in */
	u32 room;			/* left in the user's buffer */
	u32 count;
};

bool sqsq_reply_extend(struct sqsq_reply *reply, size_t len);
int sqsq_reply_copy_pieces(const struct sqsq_reply *reply, u8 __user *to);
void sqsq_reply_free_pieces(struct sqsq_reply *reply);
struct sqsq_record *sqsq_reply_reverse(struct sqsq_reply *reply);

/* The record before this one, after sqsq_reply_reverse(). */
static inline struct sqsq_record *sqsq_record_previous(const struct sqsq_record *record)
{
	return (struct sqsq_record *)(uintptr_t)record->sent_ns;
}

/* @memory has room for any one record that has no blob. */
static inline void sqsq_reply_init(struct sqsq_reply *reply, void *memory, size_t size, u32 room)
{
	struct sqsq_piece *piece = memory;

	*piece = (struct sqsq_piece){ .end = piece->records };
	*reply = (struct sqsq_reply){
		.first = piece, .last = piece, .limit = memory + size, .room = room,
	};
}

static inline bool sqsq_reply_is_one_piece(const struct sqsq_reply *reply)
{
	return !reply->first->next && !reply->first->blob;
}

static inline int sqsq_reply_copy(const struct sqsq_reply *reply, u64 address)
{
	const struct sqsq_piece *piece = reply->first;

	if (unlikely(!sqsq_reply_is_one_piece(reply)))
		return sqsq_reply_copy_pieces(reply, u64_to_user_ptr(address));
	if (copy_to_user(u64_to_user_ptr(address), piece->records, piece->end - piece->records))
		return -EFAULT;
	return 0;
}

static inline void sqsq_reply_free(struct sqsq_reply *reply)
{
	if (unlikely(!sqsq_reply_is_one_piece(reply)))
		sqsq_reply_free_pieces(reply);
}

/* The bytes at the start of message->fields that belong in its record. */
static inline u32 sqsq_message_fields_size(const struct sqsq_message *message)
{
	return SQSQ_FIELD_SIZE(message->dedup_id_len) + SQSQ_FIELD_SIZE(message->attributes_len) +
	       SQSQ_FIELD_SIZE(message->body_len);
}

/* A record's size without what its blob adds. */
static inline u32 sqsq_record_staged_size(const struct sqsq_message *message)
{
	return sizeof(struct sqsq_record) + SQSQ_FIELD_SIZE(message->group->name_len) +
	       sqsq_message_fields_size(message);
}

static inline u32 sqsq_record_size(const struct sqsq_message *message)
{
	u32 size = sqsq_record_staged_size(message);

	if (unlikely(message->marks & SQSQ_MARK_LARGE)) {
		const struct sqsq_blob *blob = *sqsq_message_blob(message);

		size += SQSQ_FIELD_SIZE(blob->attributes_len) + SQSQ_FIELD_SIZE(blob->body_len);
	}
	return size;
}

/*
 * Adds the parts of the message's record that no receive changes, for
 * sqsq_record_complete() to finish. Returns -SQSQ_E_SHORT_BUFFER, or -ENOMEM,
 * which an empty reply never does.
 */
static __always_inline int sqsq_reply_add(struct sqsq_reply *reply,
					  const struct sqsq_message *message,
					  struct sqsq_record **added)
{
	u32 staged = sqsq_record_staged_size(message), size = sqsq_record_size(message);
	u32 fields_size = sqsq_message_fields_size(message);
	const struct sqsq_group *group = message->group;
	struct sqsq_record *record;

	if (unlikely(size > reply->room))
		return -SQSQ_E_SHORT_BUFFER;
	if (unlikely(reply->last->blob || reply->last->end + staged > reply->limit) &&
	    !sqsq_reply_extend(reply, staged))
		return -ENOMEM;
	record = (struct sqsq_record *)reply->last->end;
	reply->last->end += staged;
	reply->room -= size;
	reply->count++;

	record->size = size;
	record->body_len = message->body_len;
	record->attributes_len = message->attributes_len;
	memset(record->reserved, 0, sizeof(record->reserved));
	record->group_len = group->name_len;
	record->dedup_id_len = message->dedup_id_len;
	if (group->name_len)
		memcpy(record + 1, group->name, SQSQ_FIELD_SIZE(group->name_len));
	memcpy((u8 *)record + staged - fields_size, message->fields, fields_size);
	if (unlikely(message->marks & SQSQ_MARK_LARGE)) {
		struct sqsq_blob *blob = *sqsq_message_blob(message);

		refcount_inc(&blob->references);
		reply->last->blob = blob;
		record->body_len = blob->body_len;
		record->attributes_len = blob->attributes_len;
	}
	*added = record;
	return 0;
}

static inline enum sqsq_state sqsq_visible_state(const struct sqsq_message *message)
{
	return message->state == SQSQ_LEAVING ? SQSQ_LEASED : message->state;
}

/* Writes every remaining field but the handle. */
static __always_inline void sqsq_record_complete(struct sqsq_record *record,
						 const struct sqsq_queue *q,
						 const struct sqsq_message *message)
{
	const struct sqsq_origin *origin = sqsq_message_origin(message);
	const struct sqsq_receipt *receipt = message->receipt;
	struct user_namespace *user_ns = current_user_ns();
	u32 flags = receipt ? receipt->flags : 0;

	/* A gap is forgotten once all that made it have come back. */
	if (unlikely(message->marks & SQSQ_MARK_AFTER_GAP) && message->group->missing)
		flags |= SQSQ_MSG_AFTER_GAP;
	if (sqsq_message_is_overtaken(q, message))
		flags |= SQSQ_MSG_OVERTAKEN;
	record->flags = flags;
	record->id = sqsq_message_id(q, message);
	record->sequence = message->sequence;
	record->sent_ns = message->sent_ns;
	record->first_received_ns = receipt ? receipt->first_received_ns : 0;
	record->source = origin ? origin->source.queue : 0;
	record->receive_count = receipt ? receipt->receive_count : 0;
	record->sender_uid = user_ns == &init_user_ns ? __kuid_val(message->sender) :
							from_kuid_munged(user_ns, message->sender);
	record->state = sqsq_visible_state(message);
}

#endif
