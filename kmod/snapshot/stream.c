// SPDX-License-Identifier: GPL-2.0
/* Queueing a dump's records, and copying them out. */
#include <linux/uaccess.h>

#include "snapshot/transfer.h"

#define PIECE_ROOM (SZ_16K - sizeof(struct sqsq_piece))

/* Returns room for @size bytes, which the caller must fill, or NULL. */
void *sqsq_stream_add(struct sqsq_stream *stream, size_t size)
{
	if (stream->open && stream->open->len + size > PIECE_ROOM) {
		list_add_tail(&stream->open->link, &stream->sealed);
		stream->open = NULL;
	}
	if (!stream->open) {
		stream->open = kmalloc(sizeof(*stream->open) + PIECE_ROOM, SQSQ_GFP);
		if (!stream->open)
			return NULL;
		*stream->open = (struct sqsq_piece){};
	}
	stream->open->len += size;
	return stream->open->records + stream->open->len - size;
}

/* Ends a piece early, with @body unless that is NULL. It takes only the memory that it needs. */
int sqsq_stream_seal(struct sqsq_stream *stream, struct sqsq_body *body)
{
	struct sqsq_piece *open = stream->open;
	struct sqsq_piece *piece = kmemdup(open, sizeof(*open) + open->len, SQSQ_GFP);

	if (!piece)
		return -ENOMEM;
	piece->body = body ? sqsq_body_get(body) : NULL;
	list_add_tail(&piece->link, &stream->sealed);
	*open = (struct sqsq_piece){};
	return 0;
}

static struct sqsq_piece *first_sealed(struct sqsq_stream *stream)
{
	return list_first_entry_or_null(&stream->sealed, struct sqsq_piece, link);
}

/* What sqsq_stream_take() would write, or zero if no piece is sealed. */
size_t sqsq_stream_next_size(struct sqsq_stream *stream)
{
	const struct sqsq_piece *piece = first_sealed(stream);

	if (!piece)
		return 0;
	return piece->len + (piece->body ? sqsq_body_fields_size(piece->body) : 0);
}

static void free_piece(struct sqsq_piece *piece)
{
	list_del(&piece->link);
	sqsq_body_put(piece->body);
	kfree(piece);
	cond_resched();
}

/* Moves the first piece out, and returns how many messages it had. */
int sqsq_stream_take(struct sqsq_stream *stream, u8 __user *to)
{
	struct sqsq_piece *piece = first_sealed(stream);
	int messages = piece->messages;

	if (copy_to_user(to, piece->records, piece->len) ||
	    (piece->body && sqsq_body_to_user(piece->body, to + piece->len)))
		return -EFAULT;
	free_piece(piece);
	return messages;
}

void sqsq_stream_clear(struct sqsq_stream *stream)
{
	while (first_sealed(stream))
		free_piece(first_sealed(stream));
	kfree(stream->open);
	stream->open = NULL;
}
