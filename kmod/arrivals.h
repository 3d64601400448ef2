/* SPDX-License-Identifier: GPL-2.0 */
/* A dump has a queue's messages group by group. This puts them back in the order of arrival. */
#ifndef SQSQ_ARRIVALS_H
#define SQSQ_ARRIVALS_H

#include "types.h"

/* For a list that nobody else can reach. Fails only with -ENOMEM. */
int sqsq_sort_arrivals(struct list_head *messages);

#endif
