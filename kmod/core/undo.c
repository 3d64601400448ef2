// SPDX-License-Identifier: GPL-2.0
/* Taking back a receive whose reply could not be copied to the user. */
#include "core/receive.h"
#include "core/state.h"
#include "core/trace.h"

/*
 * The lock was dropped for the copy, so the message is found again by its handle, and
 * is left alone if it has moved on.
 */
static void undo(struct sqsq_queue *q, const struct sqsq_record *record)
{
	struct sqsq_message *message = sqsq_message_find(q, record->sequence);
	bool leased = message && sqsq_handle_is_current(message, &record->handle);
	struct sqsq_group *group;

	/* Whoever repeated the attempt has it now. */
	if (leased && message->lease->repeated)
		return;
	q->counters.received--;
	q->counters.redelivered -= record->receive_count > 1;
	if (!leased) {
		/* A short lease may be over already. Its end is taken back too. */
		if (!message || message->state != SQSQ_READY || !message->tries ||
		    message->last_lease != record->handle.opaque[1] ||
		    !(message->flags & SQSQ_MSG_LEASE_EXPIRED))
			return;
		q->counters.leases_expired--;
	}
	group = message->group;
	sqsq_message_make_ready(q, message, SQSQ_AT_FRONT);
	if (!q->fifo && !(message->flags & SQSQ_CAME_BACK))
		group->fresh = message;
	if (group->place <= SQSQ_BUSY_LIST)
		list_move(&group->in_place, &q->groups.lists[group->place]);

	sqsq_message_uncount(message);
	if (!--message->receive_count)
		message->first_received_ns = 0;
	sqsq_message_set_reason(message, record->flags & SQSQ_END_REASONS);
	trace_sqsq_undo(q, message);
	/* A save finds the messages that have changed through the index, so those stay in it. */
	if (!message->receive_count && !(message->flags & (SQSQ_HISTORY_FLAGS | SQSQ_MOVED)) &&
	    !sqsq_message_is_followed(q, message)) {
		sqsq_table_remove(&q->leases.index, &message->node);
		message->flags &= ~SQSQ_INDEXED;
	}
	sqsq_retention_apply(q, message);
}

static void undo_chunk(struct sqsq_queue *q, const struct sqsq_chunk *chunk)
{
	u16 offsets[SQSQ_CHUNK_SIZE / sizeof(struct sqsq_record)];
	const struct sqsq_body_ref *ref = chunk->refs_end;
	const u8 *next = chunk->records;
	unsigned int count = 0;

	while (next < chunk->next) {
		offsets[count++] = next - chunk->records;
		next += ((const struct sqsq_record *)next)->size;
		/* Its size includes any large body, which is not in the chunk. */
		if (ref > chunk->refs &&
		    next - sqsq_body_fields_size(ref[-1].body) == ref[-1].before)
			next = (--ref)->before;
	}
	sqsq_queue_lock(q);
	/* A stopped queue must not change. Undoing the last first restores the order. */
	while (count-- && !sqsq_queue_refusal(q))
		undo(q, (const void *)chunk->records + offsets[count]);
	sqsq_queue_unlock(q);
}

void sqsq_receive_undo(struct sqsq_receive *receive)
{
	const struct sqsq_chunk *chunk;

	/* The messages of a repeated attempt were delivered the first time, so they stay leased. */
	for (chunk = receive->reply.chunk; chunk && !receive->repeated; chunk = chunk->older)
		undo_chunk(receive->client->queue, chunk);
}
