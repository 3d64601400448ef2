// SPDX-License-Identifier: MIT
/* Packing messages into the records of one send. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* The most that a record takes, apart from attributes that it points to. */
#define RECORD_MAX (sizeof(struct sqsq_send_record) + 2 * ((size_t)UINT8_MAX + 1) + SQSQ_PACKED_MAX)
/* Holds the usual batch, so that a send needs no heap. */
#define STACK_BUFFER 16384

struct packer {
	char *start, *next, *end;
	char *heap;		/* @start, once the batch has outgrown the stack */
	char *attributes;	/* encoded, of the records that are indirect */
	char *next_attributes;
};

static int grow(struct packer *packer)
{
	size_t used = packer->next - packer->start;
	size_t size = 4 * (packer->end - packer->start);
	char *larger = realloc(packer->heap, size);

	if (!larger)
		return -ENOMEM;
	if (!packer->heap)
		memcpy(larger, packer->start, used);
	packer->heap = larger;
	packer->start = larger;
	packer->next = larger + used;
	packer->end = larger + size;
	return 0;
}

/* Records point into this block, so it is sized once for all that remain. */
static int make_attribute_room(struct packer *packer, const struct sqsq_outgoing *messages,
			       unsigned int count)
{
	uint64_t total = 0;

	for (unsigned int i = 0; i < count; i++) {
		int64_t size = sqsq_attributes_size(&messages[i]);

		if (size > 0)
			total += size;
	}
	if (total && total == (size_t)total)
		packer->attributes = malloc(total);
	packer->next_attributes = packer->attributes;
	return packer->attributes ? 0 : -ENOMEM;
}

/* Not mempcpy(): for a length that it knows to be small, gcc inlines a slow one. */
static inline char *append(char *out, const void *bytes, size_t len)
{
	return (char *)memmove(out, bytes, len) + len;
}

/*
 * The module judges labels, so that a bad one fails its own entry. What a
 * record cannot express is therefore passed on as something else that is bad.
 */
static inline char *put_label(char *out, uint8_t *len, const char *label)
{
	size_t label_len = strlen(label);

	if (label_len - 1 >= UINT8_MAX)
		label_len = label_len ? UINT8_MAX : 1;
	*len = label_len;
	return append(out, label, label_len);
}

static inline char *put_labels(char *out, struct sqsq_send_record *record,
			       const struct sqsq_outgoing *message)
{
	if (message->group)
		out = put_label(out, &record->group_len, message->group);
	if (message->dedup_id)
		out = put_label(out, &record->dedup_id_len, message->dedup_id);
	return out;
}

static inline char *pad(char *end)
{
	return end + (-(uintptr_t)end & 7);
}

/* Packs the first of the @remaining messages, whatever it is like. */
static int pack(struct packer *packer, const struct sqsq_outgoing *message, unsigned int remaining)
{
	struct sqsq_send_record *record;
	int64_t attributes_len = 0;
	char *out;

	if (message->flags & ~SQSQ_DELAY_GIVEN)
		return -SQSQ_E_FLAGS;
	if (message->attribute_count) {
		attributes_len = sqsq_attributes_size(message);
		if (attributes_len == -EINVAL)
			return -EINVAL;
		if (attributes_len < 0)
			attributes_len = UINT32_MAX;
	}
	if ((size_t)(packer->end - packer->next) < RECORD_MAX && grow(packer))
		return -ENOMEM;

	record = (struct sqsq_send_record *)packer->next;
	*record = (struct sqsq_send_record){
		.body_len = message->body_len < UINT32_MAX ? message->body_len : UINT32_MAX,
		.attributes_len = attributes_len,
		.flags = message->flags,
		.delay_ns = message->delay_ns,
	};
	out = (char *)(record + 1);

	if (record->body_len + attributes_len <= SQSQ_PACKED_MAX) {
		out = put_labels(out, record, message);
		if (attributes_len)
			out = sqsq_encode_attributes(out, message);
		if (message->body_len)
			out = mempcpy(out, message->body, message->body_len);
	} else {
		struct sqsq_indirect *indirect = (struct sqsq_indirect *)out;

		record->flags |= SQSQ_INDIRECT;
		*indirect = (struct sqsq_indirect){ .body = (uintptr_t)message->body };
		if (attributes_len && attributes_len != UINT32_MAX) {
			if (!packer->attributes && make_attribute_room(packer, message, remaining))
				return -ENOMEM;
			indirect->attributes = (uintptr_t)packer->next_attributes;
			packer->next_attributes = sqsq_encode_attributes(packer->next_attributes,
									 message);
		}
		out = put_labels((char *)(indirect + 1), record, message);
	}
	packer->next = pad(out);
	return 0;
}

/* Just a small body, and perhaps labels. */
static inline bool is_simple(const struct sqsq_outgoing *message)
{
	return !message->attribute_count && !message->flags && message->body_len - 1 < SQSQ_PACKED_MAX;
}

static inline bool has_labels(const struct sqsq_outgoing *message)
{
	return (uintptr_t)message->group | (uintptr_t)message->dedup_id;
}

/* These three are for a simple message, and the last two return the end of its record. */
static inline struct sqsq_send_record *start_record(char *out, const struct sqsq_outgoing *message)
{
	struct sqsq_send_record *record = (struct sqsq_send_record *)out;

	*record = (struct sqsq_send_record){
		.body_len = message->body_len, .delay_ns = message->delay_ns,
	};
	return record;
}

static inline char *put_body(struct sqsq_send_record *record, const struct sqsq_outgoing *message)
{
	size_t len = message->body_len;

	return (char *)memmove(record + 1, message->body, len) + ((len + 7) & ~(size_t)7);
}

/* Out of line, since its calls would cost the loop below its registers. */
__attribute__((noinline))
static char *put_labels_and_body(struct sqsq_send_record *record,
				 const struct sqsq_outgoing *message)
{
	char *out = put_labels((char *)(record + 1), record, message);

	return pad(mempcpy(out, message->body, message->body_len));
}

/* Returns the first message that is not simple, or has no room. */
static inline const struct sqsq_outgoing *pack_simple(char **next, const char *end,
						      const struct sqsq_outgoing *message,
						      const struct sqsq_outgoing *last)
{
	char *out = *next;

	for (end -= RECORD_MAX; message <= last && out <= end && is_simple(message); message++) {
		struct sqsq_send_record *record = start_record(out, message);

		out = has_labels(message) ? put_labels_and_body(record, message) :
					    put_body(record, message);
	}
	*next = out;
	return message;
}

static inline int submit(struct sqsq *queue, const char *records, const char *end,
			 unsigned int count, struct sqsq_send_result *results, uint64_t wait_ns)
{
	struct sqsq_send_args args = {
		.call = SQSQ_CALL(args, 0),
		.records = (uintptr_t)records,
		.records_len = end - records,
		.count = count,
		.results = (uintptr_t)results,
		.wait_ns = wait_ns,
	};

	return sqsq_ioctl(queue->fd, SQSQ_IOC_SEND, &args.call);
}

/* Packs the messages from @message to @last after those in @packer, and sends all @count. */
__attribute__((noinline))
static int pack_and_submit(struct sqsq *queue, struct packer packer,
			   const struct sqsq_outgoing *message, const struct sqsq_outgoing *last,
			   unsigned int count, struct sqsq_send_result *results, uint64_t wait_ns)
{
	int result = 0;

	while (message <= last && !result) {
		result = pack(&packer, message, last - message + 1);
		message = pack_simple(&packer.next, packer.end, message + 1, last);
	}
	if (!result)
		result = submit(queue, packer.start, packer.next, count, results, wait_ns);
	free(packer.heap);
	free(packer.attributes);
	return result;
}

static void fail_all(struct sqsq_send_result *results, unsigned int count, int error)
{
	for (unsigned int i = 0; i < count; i++)
		results[i] = (struct sqsq_send_result){ .status = error };
}

__attribute__((noinline))
static int send_batch(struct sqsq *queue, const struct sqsq_outgoing *messages, unsigned int count,
		      struct sqsq_send_result *results, uint64_t wait_ns)
{
	const struct sqsq_outgoing *last = &messages[count - 1], *rest;
	_Alignas(8) char stack[STACK_BUFFER];
	char *next = stack, *end = stack + sizeof(stack);
	int result;

	if (results)
		results->status = SQSQ_PENDING;
	rest = pack_simple(&next, end, messages, last);
	if (rest > last)
		result = submit(queue, stack, next, count, results, wait_ns);
	else
		result = pack_and_submit(queue,
					 (struct packer){ .start = stack, .next = next, .end = end },
					 rest, last, count, results, wait_ns);
	/* A call that fails as a whole writes no results. */
	if (result < 0 && results && results->status == SQSQ_PENDING)
		fail_all(results, count, result);
	return result;
}

/* For a simple message without labels, whose result nobody wants. */
__attribute__((noinline))
static int send_plain(struct sqsq *queue, const struct sqsq_outgoing *message, uint64_t wait_ns)
{
	_Alignas(8) char record[RECORD_MAX];

	return submit(queue, record, put_body(start_record(record, message), message), 1, NULL,
		      wait_ns);
}

int sqsq_send_batch(struct sqsq *queue, const struct sqsq_outgoing *messages, unsigned int count,
		    struct sqsq_send_result *results, uint64_t wait_ns)
{
	if (count == 1 && !results && !has_labels(messages) && is_simple(messages))
		return send_plain(queue, messages, wait_ns);
	if (count && count <= SQSQ_BATCH_MAX)
		return send_batch(queue, messages, count, results, wait_ns);
	if (results)
		fail_all(results, count, -SQSQ_E_COUNT);
	return -SQSQ_E_COUNT;
}

__attribute__((noinline))
static int send_for_status(struct sqsq *queue, const struct sqsq_outgoing *message,
			   struct sqsq_send_result *result)
{
	_Alignas(8) char record[RECORD_MAX];
	struct sqsq_send_result unwanted;
	int sent;

	result = result ?: &unwanted;
	if (is_simple(message))
		sent = submit(queue, record,
			      put_labels_and_body(start_record(record, message), message), 1, result, 0);
	else
		sent = send_batch(queue, message, 1, result, 0);
	if (sent >= 0)
		return result->status;
	fail_all(result, 1, sent);
	return sent;
}

_Static_assert(SQSQ_DONE == 1, "one message sent reads as its status");

int sqsq_send(struct sqsq *queue, const struct sqsq_outgoing *message,
	      struct sqsq_send_result *result)
{
	/* A message without labels cannot be a duplicate. */
	if (!result && !has_labels(message) && is_simple(message))
		return send_plain(queue, message, 0);
	return send_for_status(queue, message, result);
}
