// SPDX-License-Identifier: GPL-2.0
/* Replies of more than one piece. */
#include <linux/uaccess.h>

#include "reply.h"

#define EXTENSION_SIZE 8192

/* Starts a piece with room for @len bytes. It runs under the queue's lock. */
bool sqsq_reply_extend(struct sqsq_reply *reply, size_t len)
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

int sqsq_reply_copy_pieces(const struct sqsq_reply *reply, u8 __user *to)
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
