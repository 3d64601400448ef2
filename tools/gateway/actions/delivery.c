// SPDX-License-Identifier: GPL-2.0
/* Handing back the messages of a reply that could not be sent. */
#include <string.h>

#include "delivery.h"

static LIST_HEAD(, delivery) under_way;

/*
 * A client that repeats an attempt id gets the same leases again. They then belong to the
 * new reply, and a failure of the old reply must not end them.
 */
static void take_over(const struct sqsq_handle *first)
{
	struct delivery *earlier;

	LIST_FOREACH(earlier, &under_way, in_all)
		if (memcmp(earlier->handles, first, sizeof(*first)) == 0)
			earlier->count = 0;
}

void begin_delivery(struct delivery *delivery, struct queue *queue,
		    const struct sqsq_message *messages, unsigned int count, bool may_be_repeat)
{
	if (may_be_repeat)
		take_over(&messages->handle);
	delivery->queue = queue;
	delivery->count = count;
	for (unsigned int i = 0; i < count; i++)
		delivery->handles[i] = messages[i].handle;
	LIST_INSERT_HEAD(&under_way, delivery, in_all);
}

void end_delivery(struct delivery *delivery, bool sent)
{
	if (!delivery->queue)
		return;
	/* This fails only if the lease or the queue has gone, and then nothing is left to do. */
	for (unsigned int i = 0; !sent && i < delivery->count; i++)
		sqsq_hand_back(delivery->queue->native, &delivery->handles[i]);
	LIST_REMOVE(delivery, in_all);
	delivery->queue = NULL;
}

void abandon_deliveries(void)
{
	while (!LIST_EMPTY(&under_way))
		end_delivery(LIST_FIRST(&under_way), false);
}
