// SPDX-License-Identifier: GPL-2.0
/* Queueing a dump's records, and copying them out. */
#include <linux/uaccess.h>

#include "snapshot/transfer.h"

/* Without sleeping, only single pages are easy to come by. */
#define ATOMIC_PIECE_SIZE	SZ_4K
#define PIECE_SIZE		SZ_16K

void sqsq_stream_init(struct sqsq_stream *stream, bool atomic)
{
	*stream = (struct sqsq_stream){ .atomic = atomic };
	INIT_LIST_HEAD(&stream->sealed);
}

/* For sqsq_stream.spare. Returns NULL without memory. */
struct sqsq_piece *sqsq_stream_make_spare(void)
{
	return kmalloc(ATOMIC_PIECE_SIZE, GFP_KERNEL | __GFP_NOWARN);
}

void sqsq_stream_close_piece(struct sqsq_stream *stream)
{
	if (stream->open)
		list_add_tail(&stream->open->link, &stream->sealed);
	stream->open = NULL;
}

static bool open_piece(struct sqsq_stream *stream)
{
	sqsq_stream_close_piece(stream);
	swap(stream->open, stream->spare);
	/* Whoever happens to hold the lock is not charged for the keeper's memory. */
	if (!stream->open)
		stream->open = stream->atomic ?
			       kmalloc(ATOMIC_PIECE_SIZE, GFP_NOWAIT | __GFP_NOWARN) :
			       kmalloc(PIECE_SIZE, SQSQ_GFP);
	if (stream->open)
		*stream->open = (struct sqsq_piece){};
	return stream->open;
}

/* Returns room for @size bytes, up to SQSQ_DECODE_MAX, which the caller must fill, or NULL. */
void *sqsq_stream_add(struct sqsq_stream *stream, size_t size)
{
	size_t room = (stream->atomic ? ATOMIC_PIECE_SIZE : PIECE_SIZE) - sizeof(*stream->open);

	if ((!stream->open || stream->open->len + size > room) && !open_piece(stream))
		return NULL;
	stream->open->len += size;
	return stream->open->records + stream->open->len - size;
}

/* Ends a piece early, with @body unless that is NULL. If it can, it keeps only what it needs. */
int sqsq_stream_seal(struct sqsq_stream *stream, struct sqsq_body *body)
{
	struct sqsq_piece *open = stream->open, *piece = open;

	if (!stream->atomic)
		piece = kmemdup(open, sizeof(*open) + open->len, SQSQ_GFP);
	if (!piece)
		return -ENOMEM;
	piece->body = body ? sqsq_body_get(body) : NULL;
	list_add_tail(&piece->link, &stream->sealed);
	if (piece == open)
		stream->open = NULL;
	else
		*open = (struct sqsq_piece){};
	return 0;
}

/* Moves all that has been written to the end of @pieces. */
void sqsq_stream_move(struct sqsq_stream *stream, struct list_head *pieces)
{
	sqsq_stream_close_piece(stream);
	list_splice_tail_init(&stream->sealed, pieces);
}

static struct sqsq_piece *first_sealed(struct sqsq_stream *stream)
{
	return list_first_entry_or_null(&stream->sealed, struct sqsq_piece, link);
}

/* What sqsq_stream_take() would write, or zero if no piece is sealed. */
size_t sqsq_stream_next_size(struct sqsq_stream *stream)
{
	const struct sqsq_piece *piece = first_sealed(stream);

	return piece ? sqsq_piece_size(piece) : 0;
}

static void free_piece(struct sqsq_piece *piece)
{
	list_del(&piece->link);
	sqsq_body_put(piece->body);
	kfree(piece);
	cond_resched();
}

int sqsq_piece_to_user(const struct sqsq_piece *piece, u8 __user *to)
{
	if (copy_to_user(to, piece->records, piece->len))
		return -EFAULT;
	return piece->body ? sqsq_body_to_user(piece->body, to + piece->len) : 0;
}

/* Moves the first piece out, and returns how many messages it had. */
int sqsq_stream_take(struct sqsq_stream *stream, u8 __user *to)
{
	struct sqsq_piece *piece = first_sealed(stream);
	int messages = piece->messages;

	if (sqsq_piece_to_user(piece, to))
		return -EFAULT;
	free_piece(piece);
	return messages;
}

void sqsq_pieces_free(struct list_head *pieces)
{
	while (!list_empty(pieces))
		free_piece(list_first_entry(pieces, struct sqsq_piece, link));
}

void sqsq_stream_clear(struct sqsq_stream *stream)
{
	sqsq_stream_close_piece(stream);
	sqsq_pieces_free(&stream->sealed);
}
