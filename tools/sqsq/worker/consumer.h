/* SPDX-License-Identifier: GPL-2.0 */
/* One of the processes of 'sqsq work'. It has its own descriptors, and runs one job at a time. */
#ifndef CONSUMER_H
#define CONSUMER_H

#include "work_order.h"

/* Opens the queues, or exits. This process or a child of it may then call consume(). */
void bind_consumer(const struct work_order *order);
/*
 * With --until-empty, a consumer that @watches looks at the queues every second while it is
 * idle. One has to, because nobody is woken when another program deletes the last message.
 */
_Noreturn void consume(bool watches);

#endif
