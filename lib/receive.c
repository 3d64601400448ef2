// SPDX-License-Identifier: MIT
/* The calls that return records: receive and peek. */
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* The largest record whose attributes and body could have been packed. */
#define SMALL_RECORD (sizeof(struct sqsq_record) + 2 * (size_t)SQSQ_LABEL_SIZE + SQSQ_PACKED_MAX + 16)
/* Room for a batch of large messages stops here, unless one alone needs more. */
#define BATCH_BUFFER_MAX (16U << 20)

/* From the handle to the sender, a message is laid out as a record is. */
#define SHARED_FIELDS(type) (offsetof(type, sender_uid) + sizeof(uint32_t) - offsetof(type, handle))
_Static_assert(SHARED_FIELDS(struct sqsq_message) == SHARED_FIELDS(struct sqsq_record), "");

static const _Alignas(8) char empty[8];

__attribute__((cold, noinline))
static int ensure_buffer(struct sqsq *queue, size_t size)
{
	char *larger;

	if (size <= queue->buffer_size)
		return 0;
	larger = malloc(size);
	if (!larger)
		return -ENOMEM;
	free(queue->buffer);
	queue->buffer = larger;
	queue->buffer_size = size;
	return 0;
}

/* One large message suggests more of them. Pages that stay unused cost nothing. */
static uint32_t room_for_batch(uint32_t record_size, unsigned int max)
{
	uint64_t size = (uint64_t)record_size * max;

	if (size > BATCH_BUFFER_MAX)
		size = BATCH_BUFFER_MAX;
	return size > record_size ? size : record_size;
}

static inline const char *take_field(const char **next, uint32_t len)
{
	const char *field = *next;

	if (!len)
		return empty;
	*next += SQSQ_FIELD_SIZE(len);
	return field;
}

/* Returns the end of the records. */
static inline __attribute__((always_inline))
const char *unpack(const char *buffer, struct sqsq_message *message, int count)
{
	for (; count > 0; count--, message++) {
		const struct sqsq_record *record = (const struct sqsq_record *)buffer;
		const char *next = (const char *)(record + 1);

		message->group = empty;
		message->dedup_id = empty;
		message->attributes = empty;
		message->attributes_len = record->attributes_len;
		if (record->attributes_len || record->group_len || record->dedup_id_len) {
			message->group = take_field(&next, record->group_len);
			message->dedup_id = take_field(&next, record->dedup_id_len);
			message->attributes = take_field(&next, record->attributes_len);
		}
		message->body = take_field(&next, record->body_len);
		message->body_len = record->body_len;
		memcpy((char *)message + offsetof(struct sqsq_message, handle),
		       buffer + offsetof(struct sqsq_record, handle), SHARED_FIELDS(struct sqsq_record));
		message->flags = record->flags;
		message->state = record->state;
		buffer += record->size;
	}
	return buffer;
}

static inline int call_with_buffer(struct sqsq *queue, unsigned long request,
				   struct sqsq_call *call, struct sqsq_buffer *buffer)
{
	buffer->address = (uintptr_t)queue->buffer;
	buffer->len = queue->buffer_size;
	return sqsq_ioctl(queue->fd, request, call);
}

/* After a call that failed with @error: makes it again while the buffer is to blame. */
__attribute__((cold, noinline))
static int call_again(struct sqsq *queue, unsigned long request, struct sqsq_call *call,
		      struct sqsq_buffer *buffer, unsigned int max, int error)
{
	while (error == -SQSQ_E_SHORT_BUFFER) {
		if (ensure_buffer(queue, room_for_batch(buffer->out_needed, max)))
			return -ENOMEM;
		call->error = 0;
		error = call_with_buffer(queue, request, call, buffer);
	}
	return error;
}

static inline __attribute__((always_inline))
int fetch(struct sqsq *queue, unsigned long request, struct sqsq_call *call,
	  struct sqsq_buffer *buffer, struct sqsq_message *messages, unsigned int max)
{
	size_t size = max * SMALL_RECORD, used;
	int result;

	if (max > 1 && queue->wanted_size > size)
		size = queue->wanted_size;
	if (queue->buffer_size < size && ensure_buffer(queue, size))
		return -ENOMEM;
	result = call_with_buffer(queue, request, call, buffer);
	if (result < 0)
		result = call_again(queue, request, call, buffer, max, result);
	if (result <= 0)
		return result;
	used = unpack(queue->buffer, messages, max == 1 ? 1 : result) - queue->buffer;
	/* The buffer may have cut the batch short. It cannot grow while messages point into it. */
	if (max > 1 && (unsigned int)result < max && used > queue->buffer_size / 2)
		queue->wanted_size = room_for_batch(2 * (used / result), max);
	return result;
}

static inline __attribute__((always_inline))
int receive(struct sqsq *queue, struct sqsq_message *messages, unsigned int max,
	    const struct sqsq_receive_options *options)
{
	struct sqsq_receive_args args = { .call = SQSQ_CALL(args, 0), .max = max };

	if (options) {
		args.call.flags = options->flags;
		args.wait_ns = options->wait_ns;
		args.visibility_ns = options->visibility_ns;
		args.deletes = (uintptr_t)options->deletes;
		args.delete_count = options->delete_count;
		if (options->attempt_id) {
			args.attempt_id = (uintptr_t)options->attempt_id;
			args.attempt_id_len = strnlen(options->attempt_id, SQSQ_LABEL_SIZE);
			if (!args.attempt_id_len)
				return -SQSQ_E_ATTEMPT_ID;
		}
		/* An array is reused from turn to turn, and the module skips what has a status. */
		for (unsigned int i = 0; i < options->delete_count; i++)
			options->deletes[i].status = SQSQ_PENDING;
	}
	return fetch(queue, SQSQ_IOC_RECEIVE, &args.call, &args.buffer, messages, max);
}

__attribute__((noinline))
static int receive_batch(struct sqsq *queue, struct sqsq_message *messages, unsigned int max,
			 const struct sqsq_receive_options *options)
{
	if (!max || max > SQSQ_BATCH_MAX)
		return -SQSQ_E_COUNT;
	return receive(queue, messages, max, options);
}

int sqsq_receive(struct sqsq *queue, struct sqsq_message *messages, unsigned int max,
		 const struct sqsq_receive_options *options)
{
	/* The commonest call has a copy of its own, without the loops. */
	if (max == 1 && options && options->delete_count <= 1 && !options->attempt_id)
		return receive(queue, messages, 1, options);
	return receive_batch(queue, messages, max, options);
}

int sqsq_peek(struct sqsq *queue, const struct sqsq_selector *select, unsigned int flags,
	      struct sqsq_message *messages, unsigned int max)
{
	struct sqsq_peek_args args = { .call = SQSQ_CALL(args, flags), .max = max };

	if (!max || max > SQSQ_BATCH_MAX)
		return -SQSQ_E_COUNT;
	if (select)
		args.select = *select;
	return fetch(queue, SQSQ_IOC_PEEK, &args.call, &args.buffer, messages, max);
}
