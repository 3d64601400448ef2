/* SPDX-License-Identifier: GPL-2.0 */
/**
 * DOC: Large bodies
 *
 * The attributes and body of a large message lie outside the message, in a chain of
 * segments, and are copied straight from and to the user. The first segment is a
 * slab object, and the others are whole pages.
 *
 * A body never changes once it is filled. It has its own reference count, so that
 * a receiver can copy it without the lock while the message is deleted or purged.
 */
#ifndef SQSQ_BODY_H
#define SQSQ_BODY_H

#include <crypto/sha2.h>
#include <linux/refcount.h>

#include "util/label.h"

/* The dedup id of a message that is deduplicated by its body: the SHA-256, in hex. */
#define SQSQ_BODY_ID_LEN (2 * SHA256_DIGEST_SIZE)

/* The header of a segment. The data follows it directly. */
struct sqsq_segment {
	struct sqsq_segment *next;
	size_t len;
};

struct sqsq_body {
	refcount_t references;
	u32 attributes_len;
	u32 body_len;
	u32 cost;			/* the memory that all segments take */
	unsigned int class;		/* of this object */
	u32 cgroup;			/* the one that all segments are charged to */
	struct sqsq_body *next;		/* in a pool, once it has no reference */
	struct sqsq_segment first;
};

/* A position in a body: first in its attributes, and then in the body proper. */
struct sqsq_body_reader {
	const struct sqsq_segment *segment;
	size_t offset;
};

struct sqsq_body *sqsq_body_alloc(u32 attributes_len, u32 body_len, struct sqsq_body *spare);
void sqsq_body_free(struct sqsq_body *body);
u8 *sqsq_body_next_span(struct sqsq_body_reader *reader, size_t *len);

int sqsq_digest_init(void);
void sqsq_digest_exit(void);
int sqsq_digest_bytes(const void *bytes, size_t len, char id[SQSQ_BODY_ID_LEN]);
int sqsq_digest_body(const struct sqsq_body *body, char id[SQSQ_BODY_ID_LEN]);

static inline struct sqsq_body *sqsq_body_get(struct sqsq_body *body)
{
	refcount_inc(&body->references);
	return body;
}

/* NULL is harmless. */
static inline void sqsq_body_put(struct sqsq_body *body)
{
	if (body && refcount_dec_and_test(&body->references))
		sqsq_body_free(body);
}

/* The bytes that the attributes and body take in a received record. */
static inline u32 sqsq_body_fields_size(const struct sqsq_body *body)
{
	return SQSQ_FIELD_SIZE(body->attributes_len) + SQSQ_FIELD_SIZE(body->body_len);
}

#endif
