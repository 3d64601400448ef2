/* SPDX-License-Identifier: GPL-2.0 */
/* A received or peeked message, as the command shows it. */
#ifndef MESSAGE_H
#define MESSAGE_H

#include "common/bytes/buffer.h"
#include "common/value.h"
#include "sqsq.h"

extern const struct named_number message_flags[];

/* The members of its JSON object. One that was only peeked at has a state in place of a handle. */
void put_message(struct buffer *out, const struct sqsq_message *message, bool received);

#endif
