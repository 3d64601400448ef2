/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Receiving
 *
 * A receive builds its records in kernel memory under the lock, and its caller copies
 * them out after the unlock. So no small message needs pinning, and a batch is one user
 * copy. If that copy fails, sqsq_receive_undo() puts the messages back.
 *
 * A reply is a chain of chunks. Records fill a chunk from the front. A large body is
 * not copied into it: a reference, which fills the chunk from the back, says where in
 * the records that body belongs.
 */
#ifndef SQSQ_RECEIVE_H
#define SQSQ_RECEIVE_H

#include "core/queue.h"

#define SQSQ_CHUNK_SIZE 16384

struct sqsq_body_ref {
	struct sqsq_body *body;
	const u8 *before;		/* the place in the records */
};

struct sqsq_chunk {
	struct sqsq_chunk *older;	/* the oldest is the caller's own memory */
	u8 *next;			/* after the last record */
	struct sqsq_body_ref *refs;	/* the newest */
	struct sqsq_body_ref *refs_end;
	u32 room_at_start;		/* as the reply had it */
	u8 records[] __aligned(8);
};

/* A chunk of this size has room for any one record. */
#define SQSQ_CHUNK_MIN (sizeof(struct sqsq_chunk) + sizeof(struct sqsq_record) + \
			2 * SQSQ_LABEL_SIZE + SQSQ_PACKED_MAX + 16)

/* Belongs to one call. */
struct sqsq_reply {
	struct sqsq_chunk *chunk;	/* the newest */
	u32 room;			/* left in the user's buffer */
	u32 count;
	u32 needed;			/* set with SQSQ_E_SHORT_BUFFER */
};

/* Belongs to one call. */
struct sqsq_receive {
	struct sqsq_client *client;
	struct sqsq_reply reply;
	struct sqsq_acks deletes;	/* they come first, under the same hold of the lock */

	/* The request */
	u32 flags;			/* SQSQ_VISIBILITY_GIVEN is set if that counts */
	unsigned int max;
	u64 visibility_ns;
	struct sqsq_timeout timeout;
	bool has_attempt_id;
	struct sqsq_fingerprint attempt_id;

	/* receive.c's own */
	struct sqsq_lease *first, *last;	/* the leases that it has made */
	u64 last_taken;			/* a FIFO message whose group may give more, or 0 */
	u64 purges, visit;
	u64 repeated;			/* the number of the first lease that it repeats, or 0 */
	unsigned int refills, poisoned;
	bool was_limited;
};

int sqsq_receive(struct sqsq_receive *receive);
void sqsq_receive_undo(struct sqsq_receive *receive);
int sqsq_peek(struct sqsq_client *client, const struct sqsq_selector *select, u32 flags,
	      unsigned int max, struct sqsq_reply *reply);

void sqsq_record_add_extras(struct sqsq_reply *reply, struct sqsq_record *record,
			    const struct sqsq_message *message);
int sqsq_reply_copy_message(struct sqsq_reply *reply, const struct sqsq_queue *q,
			    const struct sqsq_message *message, u64 number);
bool sqsq_reply_extend(struct sqsq_reply *reply);
void sqsq_reply_clear(struct sqsq_reply *reply);

static inline void sqsq_chunk_init(struct sqsq_chunk *chunk, size_t size, struct sqsq_chunk *older,
				   u32 room)
{
	chunk->older = older;
	chunk->next = chunk->records;
	chunk->refs = (void *)chunk + size;
	chunk->refs_end = chunk->refs;
	chunk->room_at_start = room;
}

/* This writes only the head of @memory, so the deletes of the call may be stored after it. */
static inline void sqsq_reply_init(struct sqsq_reply *reply, void *memory, size_t size, u32 room)
{
	sqsq_chunk_init(memory, size, NULL, room);
	reply->chunk = memory;
	reply->room = room;
	reply->count = 0;
}

/* Whether the reply has neither further chunks nor large bodies, and so nothing to free. */
static inline bool sqsq_reply_is_plain(const struct sqsq_reply *reply)
{
	return !reply->chunk->older && reply->chunk->refs == reply->chunk->refs_end;
}

#endif
