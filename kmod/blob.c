// SPDX-License-Identifier: GPL-2.0
/* The contents of large messages. */
#include "blob.h"
#include "copy.h"

struct cursor {
	const struct sqsq_segment *segment;
	size_t offset;
};

/* Returns the next contiguous bytes, at most *@len of them, and moves past. */
static __always_inline u8 *next_span(struct cursor *cursor, size_t *len)
{
	u8 *span;

	if (cursor->offset == cursor->segment->len) {
		cursor->segment = cursor->segment->next;
		cursor->offset = 0;
	}
	span = cursor->segment->data + cursor->offset;
	*len = min(*len, cursor->segment->len - cursor->offset);
	cursor->offset += *len;
	return span;
}

static size_t room_from(const struct cursor *cursor, const u8 *span)
{
	return cursor->segment->data + cursor->segment->len - span;
}

static struct sqsq_blob *alloc_blob(size_t len)
{
	struct sqsq_segment *last;
	struct sqsq_blob *blob;
	u32 cost = 0;

	blob = sqsq_segment_alloc(sizeof(*blob), len, &cost);
	if (!blob)
		return NULL;
	refcount_set(&blob->references, 1);
	for (last = &blob->first; (len -= last->len); last = last->next) {
		last->next = sqsq_segment_alloc(sizeof(*last), len, &cost);
		if (!last->next) {
			sqsq_blob_put(blob);
			return NULL;
		}
	}
	blob->cost = cost;
	return blob;
}

void sqsq_blob_put(struct sqsq_blob *blob)
{
	struct sqsq_segment *segment, *next;

	if (!refcount_dec_and_test(&blob->references))
		return;
	for (segment = &blob->first; segment; segment = next) {
		next = segment->next;
		sqsq_segment_free(segment);
	}
}

static __always_inline int read_field(struct cursor *cursor, const u8 __user *from, size_t left)
{
	while (left) {
		size_t len = left;
		u8 *span = next_span(cursor, &len);

		if (sqsq_copy_in(span, room_from(cursor, span), from, len))
			return -EFAULT;
		from += len;
		left -= len;
	}
	return 0;
}

/* Reads the attributes and body of an indirect @record, which are within max_message. */
int sqsq_blob_from_user(const struct sqsq_send_record *record, struct sqsq_blob **result)
{
	const struct sqsq_indirect *from = (const struct sqsq_indirect *)(record + 1);
	struct sqsq_blob *blob = alloc_blob(record->attributes_len + record->body_len);
	struct cursor cursor = {};

	if (!blob)
		return -ENOMEM;
	blob->attributes_len = record->attributes_len;
	blob->body_len = record->body_len;
	cursor.segment = &blob->first;
	if (read_field(&cursor, u64_to_user_ptr(from->attributes), blob->attributes_len) ||
	    read_field(&cursor, u64_to_user_ptr(from->body), blob->body_len)) {
		sqsq_blob_put(blob);
		return -EFAULT;
	}
	*result = blob;
	return 0;
}

static __always_inline int write_field(struct cursor *cursor, u8 __user **position, size_t left)
{
	u8 __user *to = *position;

	if (!left)
		return 0;
	*position += SQSQ_FIELD_SIZE(left);
	if (put_user(0, (u64 __user *)*position - 1))
		return -EFAULT;
	while (left) {
		size_t len = left;
		const u8 *span = next_span(cursor, &len);

		if (sqsq_copy_out(to, span, room_from(cursor, span), len))
			return -EFAULT;
		to += len;
		left -= len;
	}
	return 0;
}

/* Writes the attributes and body as the fields of a record, and advances *@to. */
int sqsq_blob_to_user(const struct sqsq_blob *blob, u8 __user **to)
{
	struct cursor cursor = { .segment = &blob->first };

	return write_field(&cursor, to, blob->attributes_len) ?:
	       write_field(&cursor, to, blob->body_len);
}
