// SPDX-License-Identifier: GPL-2.0
/* Adding any message to a reply, and replies of more than one piece. */
#include <linux/uaccess.h>

#include "reply.h"

#define EXTENSION_SIZE 8192

/* Starts a piece with room for @len bytes. It runs under the queue's lock. */
static bool extend(struct sqsq_reply *reply, size_t len)
{
	struct sqsq_piece *piece = (struct sqsq_piece *)reply->last->end;
	bool allocate = reply->limit - reply->last->end < sizeof(*piece) + len;

	if (allocate) {
		piece = kmalloc(EXTENSION_SIZE, SQSQ_GFP_LOCKED);
		if (!piece)
			return false;
		reply->limit = (u8 *)piece + EXTENSION_SIZE;
	}
	*piece = (struct sqsq_piece){ .end = piece->records, .starts_allocation = allocate };
	reply->last->next = piece;
	reply->last = piece;
	return true;
}

/*
 * Makes sure that sqsq_reply_add() has room for the message. Returns
 * -SQSQ_E_SHORT_BUFFER, or -ENOMEM, which an empty reply never does.
 */
int sqsq_reply_reserve(struct sqsq_reply *reply, const struct sqsq_message *message)
{
	size_t staged = sqsq_record_inline_size(message->group, sqsq_message_inline_words(message));

	if (sqsq_record_size(message) > reply->room)
		return -SQSQ_E_SHORT_BUFFER;
	if (!reply->last->blob && staged <= reply->limit - reply->last->end)
		return 0;
	return extend(reply, staged) ? 0 : -ENOMEM;
}

static struct sqsq_history history_of(const struct sqsq_queue *q,
				      const struct sqsq_message *message)
{
	const struct sqsq_origin *origin = sqsq_message_origin(message);
	const struct sqsq_receipt *receipt = message->receipt;
	struct sqsq_history history = {
		.id = sqsq_message_id(q, message),
		.source = origin ? origin->source.queue : 0,
		.sender_uid = from_kuid_munged(current_user_ns(), message->sender),
	};

	if (receipt) {
		history.flags = receipt->flags;
		history.first_received_ns = receipt->first_received_ns;
		history.receive_count = receipt->receive_count;
		if (message->state == SQSQ_LEASED && receipt->tries >= q->max_receives)
			history.flags |= SQSQ_MSG_LAST_DELIVERY;
	}
	/* A gap is forgotten once all that made it have come back. */
	if ((message->marks & SQSQ_MARK_AFTER_GAP) && message->group->missing)
		history.flags |= SQSQ_MSG_AFTER_GAP;
	if (sqsq_message_is_overtaken(q, message))
		history.flags |= SQSQ_MSG_OVERTAKEN;
	return history;
}

/* Returns the message's record, which lacks only its handle. */
struct sqsq_record *sqsq_reply_add(struct sqsq_reply *reply, const struct sqsq_queue *q,
				   const struct sqsq_message *message)
{
	struct sqsq_record *record = (struct sqsq_record *)reply->last->end;
	unsigned long words = sqsq_message_inline_words(message);
	struct sqsq_history history = history_of(q, message);

	sqsq_record_set_history(record, message->sequence, &history);
	sqsq_record_set_contents(record, sqsq_record_size(message), message->group, message, words,
				 sqsq_visible_state(message));
	if (message->marks & SQSQ_MARK_LARGE)
		reply->last->blob = sqsq_record_set_blob(record, message);
	reply->last->end += sqsq_record_inline_size(message->group, words);
	reply->room -= record->size;
	reply->count++;
	return record;
}

static int copy_pieces(const struct sqsq_reply *reply, u8 __user *to)
{
	const struct sqsq_piece *piece;

	for (piece = reply->first; piece; piece = piece->next) {
		size_t len = piece->end - piece->records;

		if (copy_to_user(to, piece->records, len))
			return -EFAULT;
		to += len;
		if (piece->blob && sqsq_blob_to_user(piece->blob, &to))
			return -EFAULT;
		cond_resched();
	}
	return 0;
}

/* @payer is charged even beyond its quota, or a user at the limit could not drain a queue. */
int sqsq_reply_copy_pieces(const struct sqsq_reply *reply, u8 __user *to,
			   struct sqsq_account *payer)
{
	const struct sqsq_piece *piece;
	unsigned long pinned = 0;
	int err;

	for (piece = reply->first; piece; piece = piece->next)
		pinned += piece->blob ? piece->blob->cost : 0;
	if (!sqsq_transit_cost(pinned))
		return copy_pieces(reply, to);
	sqsq_account_adjust(payer, pinned);
	err = copy_pieces(reply, to);
	sqsq_account_adjust(payer, -pinned);
	return err;
}

void sqsq_reply_free_pieces(struct sqsq_reply *reply)
{
	struct sqsq_piece *piece, *allocation = NULL;

	for (piece = reply->first; piece; piece = piece->next) {
		if (piece->starts_allocation) {
			kfree(allocation);
			allocation = piece;
		}
		if (piece->blob)
			sqsq_blob_put(piece->blob);
	}
	kfree(allocation);
}

/*
 * For a reply that will not be delivered: returns its last record, having linked
 * each to the one before through a field that is no longer needed.
 */
struct sqsq_record *sqsq_reply_reverse(struct sqsq_reply *reply)
{
	struct sqsq_record *previous = NULL;
	struct sqsq_piece *piece;
	u8 *next;

	for (piece = reply->first; piece; piece = piece->next) {
		for (next = piece->records; next < piece->end; next += previous->size) {
			struct sqsq_record *record = (struct sqsq_record *)next;

			record->sent_ns = (uintptr_t)previous;
			previous = record;
		}
	}
	return previous;
}
