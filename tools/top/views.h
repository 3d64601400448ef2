/* SPDX-License-Identifier: GPL-2.0 */
/* The two things that top shows. A look keeps the selection on the same queue or group. */
#ifndef VIEWS_H
#define VIEWS_H

#include "screen.h"

extern struct listing queue_listing, group_listing;

void look_at_queues(void);
void change_queue_order(void);
/* NULL if there is none. */
const char *selected_queue(void);

void open_groups(const char *queue);
void look_at_groups(void);

#endif
