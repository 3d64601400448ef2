/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Blobs
 *
 * The attributes and body of a large message lie outside the slab object, in a
 * chain of segments, and are copied straight from and to the user. A blob never
 * changes once it is filled. It has its own reference count, so that a receiver
 * can copy it without the lock while the message is deleted or purged.
 */
#ifndef SQSQ_BLOB_H
#define SQSQ_BLOB_H

#include <linux/refcount.h>

#include "../uapi/sqsq.h"
#include "segment.h"

struct sqsq_blob {
	struct sqsq_segment first;	/* shares the blob's allocation */
	refcount_t references;
	u32 attributes_len;
	u32 body_len;
	u32 cost;			/* the memory that all segments take */
	struct sqsq_blob *next_unwanted;/* see sqsq_queue.unwanted_blobs */
};

int sqsq_blob_from_user(const struct sqsq_send_record *record, struct sqsq_blob **blob);
int sqsq_blob_to_user(const struct sqsq_blob *blob, u8 __user **to);
void sqsq_blob_put(struct sqsq_blob *blob);

/* What sqsq_blob_to_user() writes. */
static inline u32 sqsq_blob_fields_size(const struct sqsq_blob *blob)
{
	return SQSQ_FIELD_SIZE(blob->attributes_len) + SQSQ_FIELD_SIZE(blob->body_len);
}

#endif
