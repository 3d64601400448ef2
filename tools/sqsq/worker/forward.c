// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/report.h"
#include "forward.h"

void bind_targets(struct forwarder *forwarder, const struct known_queues *known)
{
	*forwarder = (struct forwarder){ .count = known->count, .pipe = -1 };
	for (unsigned int i = 0; i < known->count; i++)
		forwarder->targets[i].queue = bind_queue(&known->queues[i], SQSQ_WRITE);
}

/* The settings are read before each job, because an operator may change them at any time. */
static void read_settings(struct forwarder *forwarder)
{
	for (unsigned int i = 0; i < forwarder->count; i++) {
		struct target *target = &forwarder->targets[i];
		struct sqsq_stat stat = stat_bound_queue(&target->queue);

		target->needs_group = stat.info.flags & SQSQ_QUEUE_FIFO;
		target->needs_dedup_id = target->needs_group &&
					 stat.settings.dedup == SQSQ_DEDUP_ID;
		if (!i || stat.settings.max_message < forwarder->limit) {
			forwarder->limit = stat.settings.max_message;
			forwarder->strictest = &target->queue;
		}
	}
}

/* A pipe, unlike a file, keeps a job that never stops writing from filling the memory. */
int open_output(struct forwarder *forwarder)
{
	int ends[2];

	read_settings(forwarder);
	/* The byte beyond the limit shows that the output is too large. */
	forwarder->output = must(realloc(forwarder->output, forwarder->limit + 1));
	forwarder->len = 0;
	if (pipe2(ends, O_CLOEXEC) < 0)
		return -errno;
	fcntl(ends[0], F_SETFL, O_NONBLOCK);
	forwarder->pipe = ends[0];
	return ends[1];
}

void close_output(struct forwarder *forwarder)
{
	if (forwarder->pipe >= 0)
		close(forwarder->pipe);
	forwarder->pipe = -1;
}

bool collect_output(struct forwarder *forwarder)
{
	while (forwarder->pipe >= 0) {
		ssize_t got = read(forwarder->pipe, forwarder->output + forwarder->len,
				   forwarder->limit + 1 - forwarder->len);

		if (got < 0 && errno == EAGAIN)
			break;
		if (got < 0)
			fail("cannot read the output of a job: %m");
		forwarder->len += got;
		if (!got || forwarder->len > forwarder->limit)
			close_output(forwarder);
	}
	return forwarder->len <= forwarder->limit;
}

int forward_output(const struct forwarder *forwarder, const struct queue *source,
		   const struct sqsq_message *input, const struct queue **refuser)
{
	struct sqsq_outgoing messages[QUEUE_LIST_MAX];
	struct sqsq_send_result results[QUEUE_LIST_MAX] = {};
	struct sqsq_output outputs[QUEUE_LIST_MAX];
	struct sqsq_lease_op delete = { .handle = input->handle };
	struct sqsq_exchange_options options = {
		.outputs = outputs,
		.output_count = forwarder->count,
		.receive = { .deletes = &delete, .delete_count = 1 },
	};
	char id[SQSQ_ID_TEXT_SIZE];
	int error;

	sqsq_format_id(id, &input->id);
	for (unsigned int i = 0; i < forwarder->count; i++) {
		const struct target *target = &forwarder->targets[i];

		messages[i] = sqsq_forward(input);
		messages[i].body = forwarder->output;
		messages[i].body_len = forwarder->len;
		/* An input without a group was in no order, so it gets a group to itself. */
		if (target->needs_group && !messages[i].group)
			messages[i].group = id;
		/* The input's own dedup id would not do, since different inputs can share one. */
		if (target->needs_dedup_id)
			messages[i].dedup_id = id;
		outputs[i] = (struct sqsq_output){
			target->queue.handle, &messages[i], 1, &results[i],
		};
	}
	error = sqsq_exchange(source->handle, &options, NULL, 0);

	*refuser = NULL;
	for (unsigned int i = 0; i < forwarder->count; i++) {
		const struct queue *target = &forwarder->targets[i].queue;

		if (results[i].status == error)
			*refuser = target;
		else if (results[i].status == SQSQ_DUPLICATE)
			report("%s: dropped the output of message %s as a duplicate",
			       target->name, id);
	}
	return error;
}
