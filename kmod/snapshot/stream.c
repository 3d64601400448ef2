// SPDX-License-Identifier: GPL-2.0
/* Queueing a dump's records, and copying them out. */
#include <linux/uaccess.h>

#include "snapshot/transfer.h"

#define PIECE_SIZE SZ_16K
/* Whoever happens to hold the lock is not charged for the keeper's memory. */
#define ATOMIC_GFP (GFP_NOWAIT | __GFP_NOWARN)

void sqsq_stream_init(struct sqsq_stream *stream, bool atomic)
{
	*stream = (struct sqsq_stream){ .atomic = atomic };
	INIT_LIST_HEAD(&stream->sealed);
}

/* For sqsq_stream.spare. Returns NULL without memory. */
struct sqsq_piece *sqsq_stream_make_spare(void)
{
	return kmalloc(SQSQ_ATOMIC_PIECE_SIZE, GFP_KERNEL | __GFP_NOWARN);
}

static size_t piece_size(const struct sqsq_stream *stream)
{
	return stream->atomic ? SQSQ_ATOMIC_PIECE_SIZE : PIECE_SIZE;
}

static void add_sealed(struct sqsq_stream *stream, struct sqsq_piece *piece, size_t size)
{
	list_add_tail(&piece->link, &stream->sealed);
	if (!stream->payer)
		return;
	piece->payer = sqsq_account_get(stream->payer);
	piece->cost = size + (piece->body ? piece->body->cost : 0);
	sqsq_account_adjust(piece->payer, piece->cost);
}

void sqsq_stream_close_piece(struct sqsq_stream *stream)
{
	if (stream->open && stream->open->len)
		add_sealed(stream, stream->open, piece_size(stream));
	else
		kfree(stream->open);
	stream->open = NULL;
}

static bool open_piece(struct sqsq_stream *stream)
{
	sqsq_stream_close_piece(stream);
	swap(stream->open, stream->spare);
	if (!stream->open)
		stream->open = kmalloc(piece_size(stream), stream->atomic ? ATOMIC_GFP : SQSQ_GFP);
	if (stream->open)
		*stream->open = (struct sqsq_piece){};
	return stream->open;
}

/* Returns room for @size bytes, up to SQSQ_DECODE_MAX, which the caller must fill, or NULL. */
void *sqsq_stream_add(struct sqsq_stream *stream, size_t size)
{
	size_t room = piece_size(stream) - sizeof(*stream->open);

	if ((!stream->open || stream->open->len + size > room) && !open_piece(stream))
		return NULL;
	stream->open->len += size;
	return stream->open->records + stream->open->len - size;
}

/* Ends a piece early, with the @body of its last record. If it can, it keeps only what it needs. */
void sqsq_stream_seal(struct sqsq_stream *stream, struct sqsq_body *body)
{
	struct sqsq_piece *open = stream->open, *piece;
	size_t size = sizeof(*open) + open->len;

	open->body = sqsq_body_get(body);
	piece = kmemdup(open, size, stream->atomic ? ATOMIC_GFP : SQSQ_GFP);
	if (piece) {
		add_sealed(stream, piece, kmalloc_size_roundup(size));
		*open = (struct sqsq_piece){};
	} else {
		sqsq_stream_close_piece(stream);
	}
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
	if (piece->payer) {
		sqsq_account_adjust(piece->payer, -(long)piece->cost);
		sqsq_account_put(piece->payer);
	}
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
