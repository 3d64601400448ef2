// SPDX-License-Identifier: MIT
/* The parts of packing that are not inline, because they would slow the loop in sqsq_pack(). */
#include <stdlib.h>
#include <sys/param.h>

#include "pack.h"

static void *fail(struct sqsq_packer *packer, int error)
{
	packer->error = error;
	return NULL;
}

static int64_t attributes_size(const struct sqsq_outgoing *message)
{
	return message->attribute_count ? sqsq_attributes_size(message) : 0;
}

/*
 * Copies the records so far, which end at @out, to a heap buffer that also has room for
 * @message and the rest of the batch. Returns their new end, or NULL. Attributes that
 * they point to stay where they are.
 */
char *sqsq_move_to_heap(struct sqsq_packer *packer, const char *out,
			const struct sqsq_outgoing *message)
{
	const char *records = packer->start;
	size_t used = out - records;
	uint64_t size = used + (packer->end - message) * SQSQ_RECORD_MAX;

	for (; message < packer->end; message++) {
		int64_t attributes_len = attributes_size(message);

		size += MAX(attributes_len, 0);
	}
	packer->heap = size == (size_t)size ? malloc(size) : NULL;
	if (!packer->heap)
		return fail(packer, -ENOMEM);
	packer->start = packer->heap;
	packer->limit = packer->heap + size - SQSQ_RECORD_MAX;
	return mempcpy(packer->start, records, used);
}

/*
 * The module checks labels and sizes, so that a bad one fails only its own entry. If a
 * value does not fit into a record, we pass another value that the module will refuse.
 */
static inline char *put_label(char *out, uint8_t *len, const char *label)
{
	size_t label_len = strlen(label);

	if (unlikely(label_len - 1 >= UINT8_MAX))
		label_len = label_len ? UINT8_MAX : 1;
	*len = label_len;
	return sqsq_append(out, label, label_len);
}

char *sqsq_put_labels(char *out, struct sqsq_send_record *record,
		      const struct sqsq_outgoing *message)
{
	if (message->group)
		out = put_label(out, &record->group_len, message->group);
	if (message->dedup_id)
		out = put_label(out, &record->dedup_id_len, message->dedup_id);
	return out;
}

/* Completes the header that ends at @out, for flags and attributes. Returns it, or NULL. */
static struct sqsq_send_record *complete_header(struct sqsq_packer *packer, char *out,
						const struct sqsq_outgoing *message)
{
	int64_t attributes_len = attributes_size(message);
	struct sqsq_send_record *record;

	if (message->flags & ~(SQSQ_DELAY_GIVEN | SQSQ_ENCODED_ATTRIBUTES))
		return fail(packer, -SQSQ_E_FLAGS);
	if (attributes_len == -EINVAL)
		return fail(packer, -EINVAL);
	if (!packer->heap && attributes_len > packer->limit - out)
		out = sqsq_move_to_heap(packer, out, message);
	if (!out)
		return NULL;
	record = (struct sqsq_send_record *)out - 1;
	record->flags = message->flags & SQSQ_DELAY_GIVEN;
	record->body_len = MIN(message->body_len, UINT32_MAX);
	record->attributes_len = attributes_len < 0 ? UINT32_MAX : attributes_len;
	return record;
}

static char *put_indirect(struct sqsq_packer *packer, struct sqsq_send_record *record,
			  const struct sqsq_outgoing *message)
{
	struct sqsq_indirect indirect = { .body = (uintptr_t)message->body };

	record->flags |= SQSQ_INDIRECT;
	if (record->attributes_len && record->attributes_len != UINT32_MAX) {
		char *attributes = packer->limit + SQSQ_RECORD_MAX - record->attributes_len;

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
char *sqsq_put_extras(struct sqsq_packer *packer, char *out, const struct sqsq_outgoing *message)
{
	struct sqsq_send_record *record = complete_header(packer, out, message);

	if (!record)
		return NULL;
	if ((uint64_t)record->body_len + record->attributes_len > SQSQ_PACKED_MAX) {
		packer->body_len = 0;
		return sqsq_put_labels(put_indirect(packer, record, message), record, message);
	}
	packer->body_len = record->body_len;
	return sqsq_encode_attributes(sqsq_put_labels((char *)(record + 1), record, message), message);
}
