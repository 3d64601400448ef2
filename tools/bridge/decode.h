/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a message from ReceiveMessage into one that can be sent to the local queue. */
#ifndef DECODE_H
#define DECODE_H

#include "common/json/tree.h"
#include "sqsq.h"

/*
 * Returns NULL, or the reason why the message is unusable. @message points into @received,
 * whose base64 is decoded in place. Even after a failure @message has its group, and the
 * caller must free its attributes.
 */
const char *decode_message(struct sqsq_outgoing *message, const struct json *received);

#endif /* DECODE_H */
