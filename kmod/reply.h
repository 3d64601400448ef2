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

int sqsq_reply_reserve(struct sqsq_reply *reply, const struct sqsq_message *message);
struct sqsq_record *sqsq_reply_add(struct sqsq_reply *reply, const struct sqsq_queue *q,
				   const struct sqsq_message *message);
int sqsq_reply_copy_pieces(const struct sqsq_reply *reply, u8 __user *to,
			   struct sqsq_account *payer);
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

	piece->next = NULL;
	piece->blob = NULL;
	piece->end = piece->records;
	piece->starts_allocation = false;
	reply->first = piece;
	reply->last = piece;
	reply->limit = memory + size;
	reply->room = room;
	reply->count = 0;
}

/* The bytes of records that can be written at reply->last->end as things stand. */
static __always_inline size_t sqsq_reply_space(const struct sqsq_reply *reply)
{
	if (unlikely(reply->last->blob))
		return 0;
	return min_t(size_t, reply->room, reply->limit - reply->last->end);
}

static __always_inline void sqsq_reply_note_added(struct sqsq_reply *reply, unsigned int count,
						  size_t size)
{
	reply->last->end += size;
	reply->room -= size;
	reply->count += count;
}

static inline bool sqsq_reply_is_one_piece(const struct sqsq_reply *reply)
{
	return !reply->first->next && !reply->first->blob;
}

static inline int sqsq_reply_copy(const struct sqsq_reply *reply, u64 address,
				  struct sqsq_account *payer)
{
	const struct sqsq_piece *piece = reply->first;

	if (unlikely(!sqsq_reply_is_one_piece(reply)))
		return sqsq_reply_copy_pieces(reply, u64_to_user_ptr(address), payer);
	return sqsq_copy_out(u64_to_user_ptr(address), piece->records,
			     reply->limit - piece->records, piece->end - piece->records) ?
	       -EFAULT : 0;
}

static inline void sqsq_reply_free(struct sqsq_reply *reply)
{
	if (unlikely(!sqsq_reply_is_one_piece(reply)))
		sqsq_reply_free_pieces(reply);
}

/* Here and below, a @group that is known to have no name may be a constant NULL. */
static __always_inline unsigned long sqsq_name_words(const struct sqsq_group *group)
{
	return __builtin_constant_p(!group) && !group ? 0 : group->name_words;
}

/* The size of a record with that many @words of a message's fields. */
static __always_inline size_t sqsq_record_inline_size(const struct sqsq_group *group,
						      unsigned long words)
{
	return sizeof(struct sqsq_record) + 8 * (sqsq_name_words(group) + words);
}

static inline u32 sqsq_record_size(const struct sqsq_message *message)
{
	u32 size = sqsq_record_inline_size(message->group, sqsq_message_inline_words(message));

	if (unlikely(message->marks & SQSQ_MARK_LARGE))
		size += sqsq_blob_fields_size(*sqsq_message_blob(message));
	return size;
}

static inline enum sqsq_state sqsq_visible_state(const struct sqsq_message *message)
{
	return message->state == SQSQ_LEAVING ? SQSQ_LEASED : message->state;
}

static_assert(offsetof(struct sqsq_record, group_len) + 8 == sizeof(struct sqsq_record));

/* A record is its handle, its history and its contents. Together these write every byte. */
struct sqsq_history {
	struct sqsq_id id;
	u64 first_received_ns;
	u64 source;
	u32 flags;
	u32 receive_count;
	u32 sender_uid;
};

static __always_inline void sqsq_record_set_history(struct sqsq_record *record, u64 sequence,
						    const struct sqsq_history *history)
{
	record->flags = history->flags;
	record->id.queue = history->id.queue;
	record->id.sequence = history->id.sequence;
	record->sequence = sequence;
	record->first_received_ns = history->first_received_ns;
	record->source = history->source;
	record->receive_count = history->receive_count;
	record->sender_uid = history->sender_uid;
}

static __always_inline void sqsq_record_set_contents(struct sqsq_record *record, u32 size,
						     const struct sqsq_group *group,
						     const struct sqsq_message *message,
						     unsigned long words, enum sqsq_state state)
{
	u64 *fields = (u64 *)(record + 1);
	unsigned long name_words = sqsq_name_words(group);

	record->size = size;
	record->sent_ns = message->sent_ns;
	record->body_len = message->body_len;
	record->attributes_len = message->attributes_len;
	/* The three bytes and the reserved ones, in one store. */
	if (name_words) {
		((__le64 *)fields)[-1] =
			cpu_to_le64(group->name_len | message->dedup_id_len << 8 | state << 16);
		sqsq_copy_words(fields, group->name, name_words);
	} else {
		/* Only FIFO messages have dedup ids, and those have groups. */
		((__le64 *)fields)[-1] = cpu_to_le64(state << 16);
	}
	sqsq_copy_words(fields + name_words, message->fields, words);
}

/* Completes the record of a large message, and returns a reference to its blob. */
static __always_inline struct sqsq_blob *sqsq_record_set_blob(struct sqsq_record *record,
							      const struct sqsq_message *message)
{
	struct sqsq_blob *blob = *sqsq_message_blob(message);

	refcount_inc(&blob->references);
	record->body_len = blob->body_len;
	record->attributes_len = blob->attributes_len;
	return blob;
}

#endif
