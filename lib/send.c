// SPDX-License-Identifier: MIT
/* Packing messages into the records of one send. */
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

/*
 * The module judges labels, so that a bad one fails its own entry. What a
 * record cannot express is therefore passed on as something else that is bad.
 */
static char *put_label(char *out, uint8_t *len, const char *label)
{
	size_t label_len = strnlen(label, UINT8_MAX);

	*len = label_len ? label_len : 1;
	return mempcpy(out, label, *len);
}

static char *put_labels(char *out, struct sqsq_send_record *record,
			const struct sqsq_outgoing *message)
{
	if (message->group)
		out = put_label(out, &record->group_len, message->group);
	if (message->dedup_id)
		out = put_label(out, &record->dedup_id_len, message->dedup_id);
	return out;
}

/* Packs the first of the @remaining messages. */
static inline int pack(struct packer *packer, const struct sqsq_outgoing *message,
		       unsigned int remaining)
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
	packer->next = out + (-(uintptr_t)out & 7);
	return 0;
}

int sqsq_send_batch(struct sqsq *queue, const struct sqsq_outgoing *messages, unsigned int count,
		    struct sqsq_send_result *results, uint64_t wait_ns)
{
	_Alignas(8) char stack[STACK_BUFFER];
	struct packer packer = { .start = stack, .next = stack, .end = stack + sizeof(stack) };
	int result = count > SQSQ_BATCH_MAX ? -SQSQ_E_COUNT : 0;

	if (!count)
		return -SQSQ_E_COUNT;
	if (results)
		results->status = SQSQ_PENDING;
	for (unsigned int i = 0; i < count && !result; i++)
		result = pack(&packer, &messages[i], count - i);
	if (!result) {
		struct sqsq_send_args args = {
			.call = SQSQ_CALL(args, 0),
			.records = (uintptr_t)packer.start,
			.records_len = packer.next - packer.start,
			.count = count,
			.results = (uintptr_t)results,
			.wait_ns = wait_ns,
		};

		result = sqsq_ioctl(queue->fd, SQSQ_IOC_SEND, &args.call);
	}
	if (packer.heap || packer.attributes) {
		free(packer.heap);
		free(packer.attributes);
	}
	/* A call that fails as a whole writes no results. */
	if (result < 0 && results && results->status == SQSQ_PENDING)
		for (unsigned int i = 0; i < count; i++)
			results[i] = (struct sqsq_send_result){ .status = result };
	return result;
}

int sqsq_send(struct sqsq *queue, const struct sqsq_outgoing *message,
	      struct sqsq_send_result *result)
{
	struct sqsq_send_result unwanted;
	int sent;

	/* Only a message with a group can be a duplicate: the rest need no result. */
	if (!result && message->group)
		result = &unwanted;
	sent = sqsq_send_batch(queue, message, 1, result, 0);
	if (sent < 0)
		return sent;
	return result ? result->status : SQSQ_DONE;
}
