/* Passing a batch of leased messages on to the reader of standard output. */
#ifndef DELIVERY_H
#define DELIVERY_H

#include "common/bytes/buffer.h"
#include "common/queue.h"
#include "reader.h"

struct delivery {
	/* The caller sets these once. */
	struct queue queue;
	bool json, delete;
	uint64_t visibility_ns;

	struct sqsq_lease_op leases[SQSQ_BATCH_MAX];
	/* The first @passed of @count have reached the reader; @settled of those need no delete. */
	unsigned int settled, passed, count;
	unsigned int rebinds;		/* as the leases were taken */

	struct buffer text;		/* the batch as it is printed */
	size_t ends[SQSQ_BATCH_MAX];	/* of each message in @text */
	struct reader reader;
	bool has_read;			/* the reader has taken something, or was reported */
};

/*
 * Prints the messages, and waits until the reader has taken them. Those that it
 * has not taken go back to the queue uncounted. Returns 0, EINTR after a stop
 * signal, or the errno with which the output has failed.
 */
int deliver(struct delivery *delivery, const struct sqsq_message *messages, unsigned int count);
void hand_back_messages(struct delivery *delivery, const struct sqsq_message *messages,
			unsigned int count);

/* The leases of the messages that have been passed on, and are yet to be deleted. */
struct sqsq_lease_op *due_deletes(struct delivery *delivery, unsigned int *count);
/* Makes those of the due deletes that no receive has made. Reports and returns any failure. */
bool settle_deletes(struct delivery *delivery);

#endif
