// SPDX-License-Identifier: GPL-2.0
/* Queueing a dump's records, and copying them out. */
#include <linux/uaccess.h>

#include "pool.h"
#include "spool.h"

/* Ends the open piece, and starts another. */
int sqsq_spool_turn_over(struct sqsq_spool *spool)
{
	if (spool->open)
		list_add_tail(&spool->open->link, &spool->sealed);
	spool->open = kmalloc(sizeof(*spool->open) + SQSQ_SPOOL_ROOM, SQSQ_GFP);
	if (!spool->open)
		return -ENOMEM;
	*spool->open = (struct sqsq_spool_piece){};
	return 0;
}

/* Ends a piece early, with @blob unless that is NULL. It takes only the memory that it needs. */
int sqsq_spool_seal(struct sqsq_spool *spool, struct sqsq_blob *blob)
{
	struct sqsq_spool_piece *open = spool->open;
	struct sqsq_spool_piece *piece = kmemdup(open, sizeof(*open) + open->len, SQSQ_GFP);

	if (!piece)
		return -ENOMEM;
	if (blob)
		refcount_inc(&blob->references);
	piece->blob = blob;
	list_add_tail(&piece->link, &spool->sealed);
	*open = (struct sqsq_spool_piece){};
	return 0;
}

static struct sqsq_spool_piece *first_sealed(struct sqsq_spool *spool)
{
	return list_first_entry_or_null(&spool->sealed, struct sqsq_spool_piece, link);
}

/* What sqsq_spool_take() would write, or zero if no piece is sealed. */
size_t sqsq_spool_next_size(struct sqsq_spool *spool)
{
	const struct sqsq_spool_piece *piece = first_sealed(spool);

	if (!piece)
		return 0;
	return piece->len + (piece->blob ? sqsq_blob_fields_size(piece->blob) : 0);
}

static void free_piece(struct sqsq_spool_piece *piece)
{
	list_del(&piece->link);
	if (piece->blob)
		sqsq_blob_put(piece->blob);
	kfree(piece);
	cond_resched();
}

/* Moves the first piece out, and returns how many messages it had. */
int sqsq_spool_take(struct sqsq_spool *spool, u8 __user *to)
{
	struct sqsq_spool_piece *piece = first_sealed(spool);
	u8 __user *after = to + piece->len;
	int messages = piece->messages;

	if (copy_to_user(to, piece->records, piece->len) ||
	    (piece->blob && sqsq_blob_to_user(piece->blob, &after)))
		return -EFAULT;
	free_piece(piece);
	return messages;
}

void sqsq_spool_clear(struct sqsq_spool *spool)
{
	while (first_sealed(spool))
		free_piece(first_sealed(spool));
	kfree(spool->open);
	spool->open = NULL;
}
