// SPDX-License-Identifier: MIT
/* Packing messages into the records of one send. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "internal.h"

/* The most that a record takes, apart from attributes that it points to. */
#define RECORD_MAX (sizeof(struct sqsq_send_record) + 2 * ((size_t)UINT8_MAX + 1) + SQSQ_PACKED_MAX)
/* Holds the usual batch, so that a send needs no heap. */
#define STACK_BUFFER 16384

/* Records fill the room from its start, and the attributes that they point to from its end. */
struct packer {
	char *start;
	char *limit;	/* a record that starts here or before fits */
	char *heap;	/* @start, once the batch has outgrown the stack */
	const struct sqsq_outgoing *end;	/* of the batch */
	size_t body_len;	/* from put_extras(): how much of the body goes in line */
	int error;	/* once a step has returned NULL */
};

static void *fail(struct packer *packer, int error)
{
	packer->error = error;
	return NULL;
}

static int64_t attributes_size(const struct sqsq_outgoing *message)
{
	return message->attribute_count ? sqsq_attributes_size(message) : 0;
}

/*
 * Makes room for @message and all after it, behind the bytes that end at @out.
 * Returns where those end now, or NULL. Attributes that they point to stay put.
 */
static char *move_to_heap(struct packer *packer, const char *out,
			  const struct sqsq_outgoing *message)
{
	const char *records = packer->start;
	size_t used = out - records;
	uint64_t size = used + (packer->end - message) * RECORD_MAX;

	for (; message < packer->end; message++) {
		int64_t attributes_len = attributes_size(message);

		size += MAX(attributes_len, 0);
	}
	packer->heap = size == (size_t)size ? malloc(size) : NULL;
	if (!packer->heap)
		return fail(packer, -ENOMEM);
	packer->start = packer->heap;
	packer->limit = packer->heap + size - RECORD_MAX;
	return mempcpy(packer->start, records, used);
}

/* Not mempcpy(): for a length that it knows to be small, gcc inlines a slow one. */
static inline char *append(char *out, const void *bytes, size_t len)
{
	return (char *)memmove(out, bytes, len) + len;
}

/*
 * The module judges labels and sizes, so that a bad one fails its own entry. What
 * a record cannot express is therefore passed on as something else that is bad.
 */
static inline char *put_label(char *out, uint8_t *len, const char *label)
{
	size_t label_len = strlen(label);

	if (unlikely(label_len - 1 >= UINT8_MAX))
		label_len = label_len ? UINT8_MAX : 1;
	*len = label_len;
	return append(out, label, label_len);
}

/* Out of line, like put_extras(), since its calls would cost the loop in pack() its registers. */
__attribute__((noinline))
static char *put_labels(char *out, struct sqsq_send_record *record,
			const struct sqsq_outgoing *message)
{
	if (message->group)
		out = put_label(out, &record->group_len, message->group);
	if (message->dedup_id)
		out = put_label(out, &record->dedup_id_len, message->dedup_id);
	return out;
}

/* Completes the header that ends at @out, for flags and attributes. Returns it, or NULL. */
static struct sqsq_send_record *complete_header(struct packer *packer, char *out,
						const struct sqsq_outgoing *message)
{
	int64_t attributes_len = attributes_size(message);
	struct sqsq_send_record *record;

	if (message->flags & ~SQSQ_DELAY_GIVEN)
		return fail(packer, -SQSQ_E_FLAGS);
	if (attributes_len == -EINVAL)
		return fail(packer, -EINVAL);
	if (!packer->heap && attributes_len > packer->limit - out)
		out = move_to_heap(packer, out, message);
	if (!out)
		return NULL;
	record = (struct sqsq_send_record *)out - 1;
	record->flags = message->flags;
	record->body_len = MIN(message->body_len, UINT32_MAX);
	record->attributes_len = attributes_len < 0 ? UINT32_MAX : attributes_len;
	return record;
}

static char *put_indirect(struct packer *packer, struct sqsq_send_record *record,
			  const struct sqsq_outgoing *message)
{
	struct sqsq_indirect indirect = { .body = (uintptr_t)message->body };

	record->flags |= SQSQ_INDIRECT;
	if (record->attributes_len && record->attributes_len != UINT32_MAX) {
		char *attributes = packer->limit + RECORD_MAX - record->attributes_len;

		sqsq_encode_attributes(attributes, message);
		indirect.attributes = (uintptr_t)attributes;
		packer->limit -= record->attributes_len;
	}
	return mempcpy(record + 1, &indirect, sizeof(indirect));
}

/*
 * Writes all that comes between the header, which ends at @out, and the body.
 * Returns the end of that, or NULL, and sets packer->body_len.
 */
__attribute__((noinline))
static char *put_extras(struct packer *packer, char *out, const struct sqsq_outgoing *message)
{
	struct sqsq_send_record *record = complete_header(packer, out, message);

	if (!record)
		return NULL;
	if ((uint64_t)record->body_len + record->attributes_len > SQSQ_PACKED_MAX) {
		packer->body_len = 0;
		return put_labels(put_indirect(packer, record, message), record, message);
	}
	packer->body_len = record->body_len;
	return sqsq_encode_attributes(put_labels((char *)(record + 1), record, message), message);
}

/* Returns the end of the records, or NULL. */
static inline char *pack(struct packer *packer, const struct sqsq_outgoing *message)
{
	char *out = packer->start;

	do {
		size_t len = message->body_len;
		struct sqsq_send_record *record;

		if (unlikely(out > packer->limit)) {
			out = move_to_heap(packer, out, message);
			if (!out)
				return NULL;
		}
		record = (struct sqsq_send_record *)out;
		*record = (struct sqsq_send_record){
			.body_len = len, .delay_ns = message->delay_ns,
		};
		out += sizeof(*record);
		if (unlikely(message->flags || message->attribute_count || len > SQSQ_PACKED_MAX)) {
			out = put_extras(packer, out, message);
			if (!out)
				return NULL;
			len = packer->body_len;
		} else if ((uintptr_t)message->group | (uintptr_t)message->dedup_id) {
			out = put_labels(out, record, message);
		}
		if (len)
			out = append(out, message->body, len);
		out += -(uintptr_t)out & 7;
	} while (++message < packer->end);
	return out;
}

/* For a call that failed as a whole, and so wrote no results. */
static int fail_all(struct sqsq_send_result *results, unsigned int count, int error)
{
	for (unsigned int i = 0; results && i < count; i++)
		results[i] = (struct sqsq_send_result){ .status = error };
	return error;
}

/* Goes on with a batch whose first failure, after @done messages, was a stopped queue. */
static int send_rest(struct sqsq *queue, const struct sqsq_outgoing *messages, unsigned int count,
		     struct sqsq_send_result *results, uint64_t wait_ns, int done)
{
	int result = sqsq_rebind(queue);

	results = results ? results + done : NULL;
	result = result ? fail_all(results, count - done, result) :
			  sqsq_send_batch(queue, messages + done, count - done, results, wait_ns);
	return result < 0 ? done ?: result : done + result;
}

int sqsq_send_batch(struct sqsq *queue, const struct sqsq_outgoing *messages, unsigned int count,
		    struct sqsq_send_result *results, uint64_t wait_ns)
{
	_Alignas(8) char stack[STACK_BUFFER];
	struct sqsq_send_args args = {
		.call = SQSQ_CALL(args, 0),
		.count = count,
		.results = (uintptr_t)results,
		.wait_ns = wait_ns,
	};
	struct packer packer;
	const char *end;
	int result;

	if (unlikely(!count || count > SQSQ_BATCH_MAX))
		return fail_all(results, count, -SQSQ_E_COUNT);
	if (results)
		results->status = SQSQ_PENDING;
	packer.start = stack;
	packer.limit = stack + sizeof(stack) - RECORD_MAX;
	packer.heap = NULL;
	packer.error = 0;
	packer.end = messages + count;
	end = pack(&packer, messages);
	if (unlikely(!end)) {
		result = packer.error;
	} else {
		args.records = (uintptr_t)packer.start;
		args.records_len = end - packer.start;
		if (unlikely(args.wait_ns) && sqsq_can_be_canceled())
			result = sqsq_cancelable_ioctl(queue->fd, SQSQ_IOC_SEND, &args.call, free,
						       packer.heap);
		else
			result = sqsq_ioctl(queue->fd, SQSQ_IOC_SEND, &args.call);
	}
	if (unlikely(packer.heap))
		free(packer.heap);
	if (sqsq_should_rebind(queue, result < 0 ? result : -args.call.error))
		return send_rest(queue, messages, count, results, wait_ns, MAX(result, 0));
	if (unlikely(result < 0) && results && results->status == SQSQ_PENDING)
		return fail_all(results, count, result);
	return result;
}

_Static_assert(SQSQ_DONE == 1, "one message sent reads as its status");

int sqsq_send(struct sqsq *queue, const struct sqsq_outgoing *message,
	      struct sqsq_send_result *result)
{
	struct sqsq_send_result own;

	/* Only a result tells a duplicate, and only a message with a group can be one. */
	if (!result && !message->group)
		return sqsq_send_batch(queue, message, 1, NULL, 0);
	result = result ?: &own;
	sqsq_send_batch(queue, message, 1, result, 0);
	return result->status;
}
