/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a local message into an entry of SendMessageBatch. */
#ifndef ENCODE_H
#define ENCODE_H

#include "common/bytes/buffer.h"
#include "sqsq.h"

/*
 * If SQS cannot carry the message, this returns the reason, which the caller frees.
 * Otherwise it returns NULL, and sets *@size to the size that SQS counts.
 */
char *judge_message(const struct sqsq_message *message, size_t *size);
/* Writes the members of the entry. Only for a message that judge_message() has passed. */
void encode_message(struct buffer *entry, const struct sqsq_message *message);

#endif /* ENCODE_H */
