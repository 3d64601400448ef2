/* SPDX-License-Identifier: GPL-2.0 */
/* The state function behind a send, and the layout of the records that it takes. */
#ifndef SQSQ_ENQUEUE_H
#define SQSQ_ENQUEUE_H

#include "digest.h"
#include "queue.h"

/* A record on its way in, with whatever had to be made for it without the lock. */
struct sqsq_draft {
	/* In kernel memory, whole, with 8 readable bytes after it. */
	const struct sqsq_send_record *record;
	struct sqsq_blob *blob;		/* of an indirect record; a queued message takes it */
	const char *body_id;		/* the SHA-256 of the body in hex, or NULL */
	u64 sent_ns;
	u64 sequence;			/* set with SQSQ_DONE and SQSQ_DUPLICATE */
	unsigned long cost;		/* set with SQSQ_E_FULL: the room that it needs */
};

int sqsq_enqueue(struct sqsq_queue *q, struct sqsq_draft *draft);

/* Its attributes and body together. */
static __always_inline u64 sqsq_send_record_len(const struct sqsq_send_record *record)
{
	return (u64)record->attributes_len + record->body_len;
}

/* The size of the record at @start, or zero if it is malformed or runs past @end. */
static __always_inline size_t sqsq_send_record_size(const u8 *start, const u8 *end)
{
	const struct sqsq_send_record *record = (const void *)start;
	size_t left = end - start, size = sizeof(struct sqsq_indirect);

	if (unlikely(left < sizeof(*record)))
		return 0;
	if (likely(!(record->flags & SQSQ_INDIRECT))) {
		if (unlikely(sqsq_send_record_len(record) > SQSQ_PACKED_MAX))
			return 0;
		size = sqsq_send_record_len(record);
	}
	size = ALIGN(sizeof(*record) + size + record->group_len + record->dedup_id_len, 8);
	return likely(size <= left) ? size : 0;
}

/* Where the group starts. The dedup id follows, and then packed attributes and body. */
static __always_inline const u8 *sqsq_send_record_labels(const struct sqsq_send_record *record)
{
	const u8 *after_header = (const u8 *)(record + 1);

	return record->flags & SQSQ_INDIRECT ? after_header + sizeof(struct sqsq_indirect) :
					       after_header;
}

static inline bool sqsq_needs_body_id(const struct sqsq_queue *q,
				      const struct sqsq_send_record *record)
{
	return !record->dedup_id_len && q->settings.dedup == SQSQ_DEDUP_BODY;
}

static inline struct sqsq_send_result sqsq_send_result(const struct sqsq_queue *q, u64 sequence,
						       enum sqsq_status status)
{
	return (struct sqsq_send_result){ { q->info.id, sequence }, sequence, status };
}

#endif
