/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A dump's records on their way to user space, in pieces of whole records. A
 * large message is not copied: its record ends a piece, which pins the blob.
 */
#ifndef SQSQ_SPOOL_H
#define SQSQ_SPOOL_H

#include <linux/list.h>
#include <linux/sizes.h>

#include "blob.h"

struct sqsq_spool_piece {
	struct list_head link;
	struct sqsq_blob *blob;		/* a reference, or NULL */
	u32 len;			/* without the blob */
	u32 messages;
	u8 records[] __aligned(8);
};

#define SQSQ_SPOOL_ROOM (SZ_16K - sizeof(struct sqsq_spool_piece))

/* Under the lock of its transfer. */
struct sqsq_spool {
	struct list_head sealed;
	struct sqsq_spool_piece *open;	/* or NULL */
};

int sqsq_spool_turn_over(struct sqsq_spool *spool);
int sqsq_spool_seal(struct sqsq_spool *spool, struct sqsq_blob *blob);
size_t sqsq_spool_next_size(struct sqsq_spool *spool);
int sqsq_spool_take(struct sqsq_spool *spool, u8 __user *to);
void sqsq_spool_clear(struct sqsq_spool *spool);

/* Returns room for @size bytes, which the caller must fill, or NULL. */
static inline void *sqsq_spool_add(struct sqsq_spool *spool, size_t size)
{
	if ((!spool->open || spool->open->len + size > SQSQ_SPOOL_ROOM) &&
	    sqsq_spool_turn_over(spool))
		return NULL;
	spool->open->len += size;
	return spool->open->records + spool->open->len - size;
}

#endif
