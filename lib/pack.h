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

/* Records fill the buffer from its start. The attributes of large ones fill it from its end. */
struct sqsq_packer {
	char *start;
	char *limit;	/* a record that starts here or before fits */
	char *heap;	/* NULL, or equal to @start once the batch has outgrown the stack */
	const struct sqsq_outgoing *end;	/* of the batch */
	size_t body_len;	/* from sqsq_put_extras(): how much of the body goes in line */
	int error;	/* the cause, once a step has returned NULL */
};

char *sqsq_move_to_heap(struct sqsq_packer *packer, const char *out,
			const struct sqsq_outgoing *message);
char *sqsq_put_labels(char *out, struct sqsq_send_record *record,
		      const struct sqsq_outgoing *message);
char *sqsq_put_extras(struct sqsq_packer *packer, char *out, const struct sqsq_outgoing *message);

/* This avoids mempcpy(), for which gcc inlines slow code if it knows that the length is small. */
static inline char *sqsq_append(char *out, const void *bytes, size_t len)
{
	return (char *)memmove(out, bytes, len) + len;
}

/* Readies the @size bytes at @out for @count @messages. */
static inline void sqsq_start_packing(struct sqsq_packer *packer, char *out, size_t size,
				      const struct sqsq_outgoing *messages, unsigned int count)
{
	packer->start = out;
	packer->limit = out + size - SQSQ_RECORD_MAX;
	packer->heap = NULL;
	packer->error = 0;
	packer->end = messages + count;
}

/* Whether the message is so simple that packing it needs no struct sqsq_packer. */
static inline bool sqsq_is_plain(const struct sqsq_outgoing *message)
{
	return !message->flags && !message->attribute_count && message->body_len <= SQSQ_PACKED_MAX;
}

/* Writes a record at @out, where there is room for one. Returns its end, or NULL. */
static inline __attribute__((always_inline))
char *sqsq_pack_one(struct sqsq_packer *packer, char *out, const struct sqsq_outgoing *message)
{
	struct sqsq_send_record *record = (struct sqsq_send_record *)out;
	bool plain = sqsq_is_plain(message);
	size_t len = message->body_len;

	*record = (struct sqsq_send_record){ .body_len = len, .delay_ns = message->delay_ns };
	out += sizeof(*record);
	if (unlikely(!plain)) {
		out = sqsq_put_extras(packer, out, message);
		if (!out)
			return NULL;
		len = packer->body_len;
	} else if ((uintptr_t)message->group | (uintptr_t)message->dedup_id) {
		out = sqsq_put_labels(out, record, message);
	}
	if (len)
		out = sqsq_append(out, message->body, len);
	return out + (-(uintptr_t)out & 7);
}

/*
 * Packs @count messages into the @size bytes at @out, or else into packer->heap, which
 * the caller frees. Returns the end of the records, which begin at packer->start, or NULL.
 */
static inline __attribute__((always_inline))
char *sqsq_pack(struct sqsq_packer *packer, char *out, size_t size,
		const struct sqsq_outgoing *message, unsigned int count)
{
	sqsq_start_packing(packer, out, size, message, count);
	do {
		if (unlikely(out > packer->limit) && !(out = sqsq_move_to_heap(packer, out, message)))
			return NULL;
		out = sqsq_pack_one(packer, out, message);
	} while (out && ++message < packer->end);
	return out;
}

#endif
