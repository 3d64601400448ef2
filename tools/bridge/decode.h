/* SPDX-License-Identifier: GPL-2.0 */
/* A message of a ReceiveMessage as one to send to the local queue. */
#ifndef DECODE_H
#define DECODE_H

#include "common/json/tree.h"
#include "sqsq.h"

/*
 * Returns NULL, or why the message is unusable. @message points into @received, whose base64
 * is decoded in place. Either way it has its group, and the caller frees its attributes.
 */
const char *decode_message(struct sqsq_outgoing *message, const struct json *received);

#endif /* DECODE_H */
