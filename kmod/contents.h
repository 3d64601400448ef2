/* SPDX-License-Identifier: GPL-2.0 */
/* Storing what a sender has brought in a new message. */
#ifndef SQSQ_CONTENTS_H
#define SQSQ_CONTENTS_H

#include "message.h"

/* It has been checked, and lies in kernel memory with 8 readable bytes after it. */
struct sqsq_contents {
	struct sqsq_label dedup_id;
	const u8 *attributes;		/* the body follows them */
	u32 attributes_len;		/* both zero with a blob */
	u32 body_len;
	struct sqsq_blob *blob;		/* the message takes it */
	u64 sent_ns;
	kuid_t sender;
};

static_assert(sizeof(struct sqsq_message) + SQSQ_LABEL_SIZE + SQSQ_PACKED_MAX + 16 <=
	      SQSQ_POOL_OBJECT_MAX);

static __always_inline unsigned long sqsq_contents_words(const struct sqsq_contents *contents)
{
	unsigned long words = sqsq_field_words(contents->dedup_id.len) + !!contents->blob;

	if (unlikely(contents->attributes_len))
		words += sqsq_field_words(contents->attributes_len);
	return words + sqsq_field_words(contents->body_len);
}

static __always_inline void sqsq_contents_store(const struct sqsq_contents *contents,
						struct sqsq_message *message)
{
	void *next;

	message->sent_ns = contents->sent_ns;
	message->sender = contents->sender;
	message->dedup_id_len = contents->dedup_id.len;
	message->attributes_len = contents->attributes_len;
	message->body_len = contents->body_len;
	message->marks = contents->blob ? SQSQ_MARK_LARGE : 0;
	next = sqsq_put_field(message->fields, contents->dedup_id.text, contents->dedup_id.len);
	if (unlikely(contents->blob)) {
		*(struct sqsq_blob **)next = contents->blob;
		return;
	}
	if (unlikely(contents->attributes_len))
		next = sqsq_put_field(next, contents->attributes, contents->attributes_len);
	sqsq_put_field(next, contents->attributes + contents->attributes_len, contents->body_len);
}

#endif
