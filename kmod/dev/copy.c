// SPDX-License-Identifier: GPL-2.0
/* Copying large bodies and replies between the kernel and user memory. */
#include "dev/file.h"

static int read_field(struct sqsq_body_reader *reader, const u8 __user *from, size_t left)
{
	while (left) {
		size_t len = left;
		u8 *span = sqsq_body_next_span(reader, &len);

		if (copy_from_user(span, from, len))
			return -EFAULT;
		from += len;
		left -= len;
	}
	return 0;
}

/* The lengths and @spare are as for sqsq_body_alloc(). Returns a reference, or an error. */
struct sqsq_body *sqsq_body_from_user(const void __user *attributes, u32 attributes_len,
				      const void __user *body, u32 body_len,
				      struct sqsq_body *spare)
{
	struct sqsq_body *large = sqsq_body_alloc(attributes_len, body_len, spare);
	struct sqsq_body_reader reader = {};

	if (!large)
		return ERR_PTR(-ENOMEM);
	reader.segment = &large->first;
	if (read_field(&reader, attributes, attributes_len) ||
	    read_field(&reader, body, body_len)) {
		sqsq_body_free(large);
		return ERR_PTR(-EFAULT);
	}
	return large;
}

static int write_field(struct sqsq_body_reader *reader, u8 __user *to, size_t left)
{
	/* The padding goes first, since the text then overwrites a part of its word. */
	if (left && put_user(0, (u64 __user *)(to + round_down(left, 8))))
		return -EFAULT;
	while (left) {
		size_t len = left;
		const u8 *span = sqsq_body_next_span(reader, &len);

		if (copy_to_user(to, span, len))
			return -EFAULT;
		to += len;
		left -= len;
	}
	return 0;
}

/* Writes the attributes and body as the fields of a record. */
int sqsq_body_to_user(const struct sqsq_body *body, u8 __user *to)
{
	struct sqsq_body_reader reader = { &body->first };

	return write_field(&reader, to, body->attributes_len) ?:
	       write_field(&reader, to + SQSQ_FIELD_SIZE(body->attributes_len), body->body_len);
}

static __always_inline int chunk_to_user(const struct sqsq_chunk *chunk, u8 __user *to)
{
	const struct sqsq_body_ref *ref = chunk->refs_end;
	const u8 *from = chunk->records;

	while (ref-- > chunk->refs) {
		size_t len = ref->before - from;

		if (copy_to_user(to, from, len) || sqsq_body_to_user(ref->body, to + len))
			return -EFAULT;
		from += len;
		to += len + sqsq_body_fields_size(ref->body);
		cond_resched();
	}
	return from < chunk->next && copy_to_user(to, from, chunk->next - from) ? -EFAULT : 0;
}

/* A copy can stall for ever, so its bodies and chunks are charged meanwhile, but never refused. */
static noinline int chunks_to_user(struct sqsq_file *file, const struct sqsq_reply *reply,
				   const struct sqsq_buffer *buffer)
{
	u8 __user *to = u64_to_user_ptr(buffer->address);
	const struct sqsq_body_ref *ref;
	const struct sqsq_chunk *chunk;
	unsigned long pinned = 0;
	int err = 0;

	for (chunk = reply->chunk; chunk; chunk = chunk->older) {
		pinned += chunk->older ? SQSQ_CHUNK_SIZE : 0;
		for (ref = chunk->refs; ref < chunk->refs_end; ref++)
			pinned += ref->body->cost;
	}
	pinned = sqsq_transit_cost(pinned);
	if (unlikely(pinned))
		sqsq_account_adjust(file->client.account, pinned);
	for (chunk = reply->chunk; chunk && !err; chunk = chunk->older)
		err = chunk_to_user(chunk, to + (buffer->len - chunk->room_at_start));
	if (unlikely(pinned))
		sqsq_account_adjust(file->client.account, -pinned);
	return err;
}

int sqsq_reply_to_user(struct sqsq_file *file, const struct sqsq_reply *reply,
		       const struct sqsq_buffer *buffer)
{
	if (likely(sqsq_reply_is_plain(reply)))
		return chunk_to_user(reply->chunk, u64_to_user_ptr(buffer->address));
	return chunks_to_user(file, reply, buffer);
}
