/* SPDX-License-Identifier: GPL-2.0 */
/* A local message as an entry of SendMessageBatch. */
#ifndef ENCODE_H
#define ENCODE_H

#include "common/buffer.h"
#include "sqsq.h"

/* Returns why SQS cannot carry it, which the caller frees; or NULL, and its size as SQS counts. */
char *judge_message(const struct sqsq_message *message, size_t *size);
/* Writes the members of the entry. Only for a message that judge_message() has passed. */
void encode_message(struct buffer *entry, const struct sqsq_message *message);

#endif /* ENCODE_H */
