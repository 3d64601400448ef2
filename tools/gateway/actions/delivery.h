/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A delivery is the set of leases in a reply that has not been sent yet. If the reply is
 * never sent, they are handed back, so that trouble in the gateway or the network does not
 * use up the messages' deliveries.
 */
#ifndef DELIVERY_H
#define DELIVERY_H

#include "queue.h"

/* SQS's limit on the messages or entries of one request. */
#define BATCH_MAX 10

/* Starts as zero. */
struct delivery {
	struct queue *queue;		/* NULL unless it is under way */
	LIST_ENTRY(delivery) in_all;
	unsigned int count;
	struct sqsq_handle handles[BATCH_MAX];
};

/* @may_be_repeat says that the receive had an attempt id. @count is at least 1. */
void begin_delivery(struct delivery *delivery, struct queue *queue,
		    const struct sqsq_message *messages, unsigned int count, bool may_be_repeat);
/* Does nothing unless the delivery is under way. Its queue must still be open. */
void end_delivery(struct delivery *delivery, bool sent);
/* For a gateway that is about to exit. */
void abandon_deliveries(void);

#endif /* DELIVERY_H */
