// SPDX-License-Identifier: GPL-2.0
/* The producer's loop and the consumer's, which every role is made of. */
#include <err.h>
#include <string.h>

#include "demo.h"

#define BATCH 64
#define IDLE_CHECK_NS (100 * SQSQ_MSEC)

int must(int result)
{
	if (result < 0)
		errx(1, "%s", sqsq_strerror(result));
	return result;
}

void produce(const char *queue_name, unsigned int count,
	     void (*compose)(unsigned int index, struct text_message *message))
{
	struct sqsq_outgoing batch[BATCH];
	struct text_message texts[BATCH];
	struct sqsq *queue;

	must(sqsq_open(&queue, queue_name, SQSQ_WRITE, NULL));
	for (unsigned int next = 0; next < count;) {
		int size = 0;

		for (; size < BATCH && next < count; size++) {
			struct text_message *text = &texts[size];

			text->dedup_id[0] = '\0';
			compose(next++, text);
			batch[size] = (struct sqsq_outgoing){
				.body = text->body,
				.body_len = strlen(text->body),
				.group = text->group,
				.dedup_id = text->dedup_id[0] ? text->dedup_id : NULL,
			};
		}
		if (must(sqsq_send_batch(queue, batch, size, NULL, SQSQ_FOREVER)) != size)
			errx(1, "%s refused part of a batch", queue_name);
	}
	sqsq_close(queue);
}

static bool is_empty(struct sqsq *queue)
{
	struct sqsq_stat stat;

	must(sqsq_get_stat(queue, &stat));
	return !stat.gauges.visible && !stat.gauges.in_flight;
}

void consume(const char *queue_name, unsigned int flags, const _Atomic bool *more_to_come,
	     bool (*handle)(const struct sqsq_message *message))
{
	struct sqsq_lease_op done[BATCH] = {};
	struct sqsq_receive_options options = {
		.flags = flags,
		.wait_ns = IDLE_CHECK_NS,
		.deletes = done,
	};
	struct sqsq_message batch[BATCH];
	struct sqsq *queue;
	int count;

	must(sqsq_open(&queue, queue_name, SQSQ_READ, NULL));
	do {
		/* One call deletes the last batch and leases the next. */
		count = must(sqsq_receive(queue, batch, BATCH, &options));
		options.delete_count = 0;
		for (int i = 0; i < count; i++)
			if (handle(&batch[i]))
				done[options.delete_count++].handle = batch[i].handle;
	} while (count || (more_to_come && *more_to_come) || !is_empty(queue));
	sqsq_close(queue);
}
