/* SPDX-License-Identifier: GPL-2.0 */
/* work --forward: collecting a job's output, and sending it in one step with the delete. */
#ifndef FORWARD_H
#define FORWARD_H

#include "work_order.h"

struct target {
	struct queue queue;
	bool needs_group, needs_dedup_id;
};

struct forwarder {
	unsigned int count;	/* 0 without --forward */
	struct target targets[QUEUE_LIST_MAX];
	const struct queue *strictest;	/* the target with the smallest max-message */
	size_t limit;			/* that setting */
	int pipe;			/* the reading end of the job's output, or -1 */
	char *output;
	size_t len;
};

void bind_targets(struct forwarder *forwarder, const struct known_queues *known);
/*
 * Prepares for the next job, and returns the descriptor for its standard output, which the
 * caller closes. Returns a negated errno if there is none, and exits if a target has gone.
 */
int open_output(struct forwarder *forwarder);
/* Takes what the job has written so far. Returns false if that is more than the limit. */
bool collect_output(struct forwarder *forwarder);
void close_output(struct forwarder *forwarder);
/*
 * Sends the output to all targets and deletes @input, or does nothing. Returns 0 or an error.
 * It sets *@refuser to the target that caused the error, or to NULL if none did.
 */
int forward_output(const struct forwarder *forwarder, const struct queue *source,
		   const struct sqsq_message *input, const struct queue **refuser);

#endif
