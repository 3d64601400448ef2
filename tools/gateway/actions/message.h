/* SPDX-License-Identifier: GPL-2.0 */
/* A received message as SQS presents it. */
#ifndef MESSAGE_H
#define MESSAGE_H

#include "address.h"
#include "common/sqs/text.h"
#include "gateway/base/input.h"
#include "gateway/base/reply.h"
#include "queue.h"

/* Which attributes a receive asks for. */
struct selection {
	const struct endpoint *endpoint;	/* for the ARNs among them */
	unsigned int system;			/* a bit for each system attribute */
	struct buffer patterns;			/* for the others, each with a NUL after it */
};

/* The caller frees selection->patterns, whether or not this fails. */
void read_selection(struct fault *fault, struct selection *selection,
		    const struct endpoint *endpoint, const struct json *input);
void put_message(struct buffer *out, const struct sqsq_message *message, bool fifo,
		 const struct selection *selection);
void put_sequence_number(struct buffer *out, uint64_t sequence);
/* Sorts them by name. Puts nothing if there are none. */
void put_attributes_digest(struct buffer *out, const char *key, struct sqsq_attribute *attributes,
			   unsigned int count);

static inline char *format_message_id(char text[UUID_SIZE], const struct sqsq_id *id)
{
	return to_uuid(text, id->queue, id->sequence);
}

#endif /* MESSAGE_H */
