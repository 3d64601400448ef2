/* SPDX-License-Identifier: GPL-2.0 */
/* A received or peeked message, as the command shows it. */
#ifndef MESSAGE_H
#define MESSAGE_H

#include <stdio.h>

#include "common/value.h"
#include "sqsq.h"

extern const struct named_number message_flags[];

/* One line. A message that was only peeked at has its state in place of a handle. */
void print_message_json(FILE *stream, const struct sqsq_message *message, bool received);

#endif
