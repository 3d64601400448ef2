// SPDX-License-Identifier: GPL-2.0
/* The chunks of a reply, and a peek, which is a reply that leases nothing. */
#include "core/record.h"

static_assert(offsetof(struct sqsq_record, group_len) + 8 == sizeof(struct sqsq_record));

/* Completes the newest record, for a large or moved message. */
void sqsq_record_add_extras(struct sqsq_reply *reply, struct sqsq_record *record,
			    const struct sqsq_message *message)
{
	const struct sqsq_origin *origin = sqsq_message_origin(message);
	struct sqsq_body *body = sqsq_message_body(message);
	struct sqsq_chunk *chunk = reply->chunk;

	if (origin) {
		record->id = origin->id;
		record->source = origin->source.queue;
	}
	if (body) {
		record->size += sqsq_body_fields_size(body);
		reply->room -= sqsq_body_fields_size(body);
		record->body_len = body->body_len;
		record->attributes_len = body->attributes_len;
		*--chunk->refs = (struct sqsq_body_ref){ sqsq_body_get(body), chunk->next };
	}
}

/* Adds a message as it is, with the handle of lease @number unless that is 0. */
int sqsq_reply_copy_message(struct sqsq_reply *reply, const struct sqsq_queue *q,
			    const struct sqsq_message *message, u64 number)
{
	size_t size = sqsq_record_size(message->group, message);
	int err = sqsq_reply_check(reply, message, size, false);

	if (!err)
		sqsq_reply_add(reply, q, message->group, message, size, number, false, q->fifo);
	return err;
}

/* May sleep. Returns false without memory. */
bool sqsq_reply_extend(struct sqsq_reply *reply)
{
	struct sqsq_chunk *chunk = kmalloc(SQSQ_CHUNK_SIZE, SQSQ_GFP);

	if (chunk) {
		sqsq_chunk_init(chunk, SQSQ_CHUNK_SIZE, reply->chunk, reply->room);
		reply->chunk = chunk;
	}
	return chunk;
}

/* Makes it empty again. May sleep. */
void sqsq_reply_clear(struct sqsq_reply *reply)
{
	struct sqsq_chunk *chunk = reply->chunk;

	for (;;) {
		struct sqsq_chunk *older = chunk->older;

		for (; chunk->refs < chunk->refs_end; cond_resched())
			sqsq_body_put(chunk->refs++->body);
		if (!older)
			break;
		kfree(chunk);
		chunk = older;
	}
	sqsq_reply_init(reply, chunk, (void *)chunk->refs_end - (void *)chunk,
			chunk->room_at_start);
}

/* Returns an error only if the reply is empty. */
int sqsq_peek(struct sqsq_client *client, const struct sqsq_selector *select, u32 flags,
	      unsigned int max, struct sqsq_reply *reply)
{
	struct sqsq_queue *q = client->queue;
	unsigned int steps = 0;
	int err;

	sqsq_queue_lock(q);
	err = sqsq_client_begin_page(client, flags, select);
	while (!err && reply->count < max) {
		struct sqsq_message *message = sqsq_cursor_next(q, &client->cursor, select, &steps);

		if (IS_ERR_OR_NULL(message)) {
			err = PTR_ERR_OR_ZERO(message);
			break;
		}
		err = sqsq_reply_copy_message(reply, q, message, 0);
		if (!err) {
			sqsq_cursor_advance(q, &client->cursor);
		} else if (err == -ENOSPC) {
			sqsq_queue_unlock(q);
			err = sqsq_reply_extend(reply) ? 0 : -ENOMEM;
			sqsq_queue_lock(q);
		}
	}
	sqsq_queue_unlock(q);
	return reply->count ? 0 : err;
}
