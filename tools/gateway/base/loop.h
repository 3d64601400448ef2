/* SPDX-License-Identifier: GPL-2.0 */
/* The event loop, in which everything runs. There is no other thread. */
#ifndef LOOP_H
#define LOOP_H

#include <event2/event.h>
#include <event2/event_struct.h>
#include <sqsq.h>

/* Callbacks get more arguments than most of them need. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

extern struct event_base *loop;

/* Ends the program if it fails. */
void loop_init(void);
/* Starts @event's timer, or starts it again. */
void fire_in(struct event *event, uint64_t ns);

#endif /* LOOP_H */
