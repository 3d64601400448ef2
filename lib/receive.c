// SPDX-License-Identifier: MIT
/* The calls that return records: receive and peek. */
#include <string.h>
#include <sys/param.h>

#include "internal.h"

/* The largest record whose attributes and body could have been packed. */
#define SMALL_RECORD (sizeof(struct sqsq_record) + 2 * (size_t)SQSQ_LABEL_SIZE + SQSQ_PACKED_MAX + 16)
/* The buffer grows no further than this, unless a single message needs more. */
#define BATCH_BUFFER_MAX (16U << 20)

/* From the handle to the sender, a message is laid out as a record is. */
#define SHARED_FIELDS(type) (offsetof(type, sender_uid) + sizeof(uint32_t) - offsetof(type, handle))
_Static_assert(SHARED_FIELDS(struct sqsq_message) == SHARED_FIELDS(struct sqsq_record), "");

static const _Alignas(8) char empty[8];

/* A receive or a peek. */
struct fetch {
	struct sqsq *queue;
	unsigned long request;
	struct sqsq_call *call;
	struct sqsq_buffer *buffer;	/* in the same argument as @call */
	unsigned int max;
	bool may_wait;
};

/* After one large message, more are likely. Pages that stay unused cost nothing. */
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
static inline char *unpack(char *buffer, struct sqsq_message *message, int count)
{
	do {
		struct sqsq_record *record = (struct sqsq_record *)buffer;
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
		/* The lease is the caller's now, and sqsq_hand_back_unseen() must not find it. */
		record->handle = (struct sqsq_handle){};
		buffer += record->size;
		message++;
	} while (--count);
	return buffer;
}

/*
 * A thread can be canceled just after the module has leased messages, and then the
 * ioctl's result is lost. We can still find them, because unpack() has cleared all
 * earlier handles in the buffer.
 */
void sqsq_hand_back_unseen(void *argument)
{
	struct sqsq *queue = argument;
	const struct sqsq_inbox *inbox = sqsq_find_inbox(&queue->inboxes);
	uint64_t offset = 0;

	while (offset + sizeof(struct sqsq_record) <= inbox->size) {
		const struct sqsq_record *record = (const void *)(inbox->buffer + offset);

		if (!record->size || record->size % 8 ||
		    sqsq_hand_back(queue, &record->handle) == -SQSQ_E_HANDLE)
			break;
		offset += record->size;
	}
}

static inline size_t room_wanted(const struct sqsq_inbox *inbox, unsigned int max)
{
	return MAX(max * SMALL_RECORD, inbox->wanted_size);
}

struct sqsq_inbox *sqsq_ready_inbox(struct sqsq *queue, unsigned int max)
{
	struct sqsq_inbox *inbox = sqsq_find_inbox(&queue->inboxes);

	return inbox && inbox->size >= room_wanted(inbox, max) ? inbox : NULL;
}

inline __attribute__((always_inline))
void sqsq_unpack(struct sqsq_inbox *inbox, struct sqsq_message *messages, int count,
		 unsigned int max)
{
	size_t used = unpack(inbox->buffer, messages, count) - inbox->buffer;

	/* The buffer may have cut the batch short. It cannot grow while messages point into it. */
	if ((unsigned int)count < max && used > inbox->size / 2)
		inbox->wanted_size = room_for_batch(2 * (used / count), max);
}

/* Inlined, so that @fetch stays in registers. */
static inline __attribute__((always_inline))
int fetch_messages(const struct fetch fetch, struct sqsq_message *messages)
{
	struct sqsq_inbox *inbox = sqsq_get_inbox(&fetch.queue->inboxes);
	size_t size;
	int result;

	if (unlikely(!inbox))
		return -ENOMEM;
	size = room_wanted(inbox, fetch.max);
	for (;;) {
		if (unlikely(inbox->size < size) && sqsq_resize_inbox(inbox, size))
			return -ENOMEM;
		fetch.buffer->address = (uintptr_t)inbox->buffer;
		fetch.buffer->len = inbox->size;
		if (sqsq_can_be_canceled() && fetch.may_wait)
			result = sqsq_cancelable_ioctl(fetch.queue->fd, fetch.request, fetch.call,
						       sqsq_hand_back_unseen, fetch.queue);
		else
			result = sqsq_ioctl(fetch.queue->fd, fetch.request, fetch.call);
		if (result > 0)
			break;
		if (result != -SQSQ_E_SHORT_BUFFER)
			return result;
		size = room_for_batch(fetch.buffer->out_needed, fetch.max);
		fetch.call->error = 0;
	}
	sqsq_unpack(inbox, messages, result, fetch.max);
	return result;
}

inline __attribute__((always_inline))
int sqsq_fill_receive_args(struct sqsq_receive_args *args, unsigned int max,
			   const struct sqsq_receive_options *options)
{
	*args = (struct sqsq_receive_args){
		.call = SQSQ_CALL(*args, options->flags),
		.max = max,
		.delete_count = options->delete_count,
		.deletes = (uintptr_t)options->deletes,
		.visibility_ns = options->visibility_ns,
		.wait_ns = options->wait_ns,
		.attempt_id = (uintptr_t)options->attempt_id,
	};
	if (unlikely(max > SQSQ_BATCH_MAX))
		return -SQSQ_E_COUNT;
	if (unlikely(options->attempt_id)) {
		args->attempt_id_len = strnlen(options->attempt_id, SQSQ_LABEL_SIZE);
		if (!args->attempt_id_len)
			return -SQSQ_E_ATTEMPT_ID;
	}
	return 0;
}

int sqsq_receive(struct sqsq *queue, struct sqsq_message *messages, unsigned int max,
		 const struct sqsq_receive_options *options)
{
	static const struct sqsq_receive_options defaults;
	const struct sqsq_receive_options *given = options ?: &defaults;
	struct sqsq_receive_args args;
	const struct fetch fetch = {
		queue, SQSQ_IOC_RECEIVE, &args.call, &args.buffer, max,
		.may_wait = given->wait_ns || !(given->flags & SQSQ_WAIT_GIVEN),
	};
	int result = sqsq_fill_receive_args(&args, max, given);

	if (unlikely(result || !max))
		return result ?: -SQSQ_E_COUNT;
	/* Callers reuse this array, and the module would skip an entry that has a status. */
	for (unsigned int i = 0; i < args.delete_count; i++)
		given->deletes[i].status = SQSQ_PENDING;
	while (sqsq_should_rebind(queue, result = fetch_messages(fetch, messages))) {
		result = sqsq_rebind(queue);
		if (result)
			break;
		args.call.error = 0;
		sqsq_retry_ops(given->deletes, args.delete_count);
	}
	if (unlikely(queue->rebinds))
		sqsq_mark_stale_ops(given->deletes, args.delete_count);
	return result;
}

int sqsq_peek(struct sqsq *queue, const struct sqsq_selector *select, unsigned int flags,
	      struct sqsq_message *messages, unsigned int max)
{
	struct sqsq_peek_args args = { .call = SQSQ_CALL(args, flags), .max = max };
	struct fetch fetch = { queue, SQSQ_IOC_PEEK, &args.call, &args.buffer, max, false };

	if (!max || max > SQSQ_BATCH_MAX)
		return -SQSQ_E_COUNT;
	if (select)
		args.select = *select;
	return sqsq_begin_page(queue, flags) ?:
		       sqsq_end_page(queue, fetch_messages(fetch, messages));
}
