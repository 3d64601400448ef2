/* SPDX-License-Identifier: MIT */
/* Packing messages into send records, for a send, an exchange or a post. */
#ifndef SQSQ_PACK_H
#define SQSQ_PACK_H

#include <string.h>

#include "internal.h"

/* The most that a record takes, apart from attributes that it points to. */
#define SQSQ_RECORD_MAX \
	(sizeof(struct sqsq_send_record) + 2 * ((size_t)UINT8_MAX + 1) + SQSQ_PACKED_MAX)
/* Holds the usual batch, so that a send needs no heap. */
#define SQSQ_STACK_BUFFER 16384

/* Records fill the room from its start, and the attributes that they point to from its end. */
struct sqsq_packer {
	char *start;
	char *limit;	/* a record that starts here or before fits */
	char *heap;	/* @start, once the batch has outgrown the stack */
	const struct sqsq_outgoing *end;	/* of the batch */
	size_t body_len;	/* from sqsq_put_extras(): how much of the body goes in line */
	int error;	/* once a step has returned NULL */
};

char *sqsq_move_to_heap(struct sqsq_packer *packer, const char *out,
			const struct sqsq_outgoing *message);
char *sqsq_put_labels(char *out, struct sqsq_send_record *record,
		      const struct sqsq_outgoing *message);
char *sqsq_put_extras(struct sqsq_packer *packer, char *out, const struct sqsq_outgoing *message);

/* Not mempcpy(): for a length that it knows to be small, gcc inlines a slow one. */
static inline char *sqsq_append(char *out, const void *bytes, size_t len)
{
	return (char *)memmove(out, bytes, len) + len;
}

/*
 * Packs @count messages into the @size bytes at @out, or else into packer->heap, which
 * the caller frees. Returns the end of the records, which begin at packer->start, or NULL.
 */
static inline __attribute__((always_inline))
char *sqsq_pack(struct sqsq_packer *packer, char *out, size_t size,
		const struct sqsq_outgoing *message, unsigned int count)
{
	packer->start = out;
	packer->limit = out + size - SQSQ_RECORD_MAX;
	packer->heap = NULL;
	packer->error = 0;
	packer->end = message + count;
	do {
		size_t len = message->body_len;
		struct sqsq_send_record *record;

		if (unlikely(out > packer->limit)) {
			out = sqsq_move_to_heap(packer, out, message);
			if (!out)
				return NULL;
		}
		record = (struct sqsq_send_record *)out;
		*record = (struct sqsq_send_record){
			.body_len = len, .delay_ns = message->delay_ns,
		};
		out += sizeof(*record);
		if (unlikely(message->flags || message->attribute_count || len > SQSQ_PACKED_MAX)) {
			out = sqsq_put_extras(packer, out, message);
			if (!out)
				return NULL;
			len = packer->body_len;
		} else if ((uintptr_t)message->group | (uintptr_t)message->dedup_id) {
			out = sqsq_put_labels(out, record, message);
		}
		if (len)
			out = sqsq_append(out, message->body, len);
		out += -(uintptr_t)out & 7;
	} while (++message < packer->end);
	return out;
}

#endif
