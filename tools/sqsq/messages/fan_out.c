// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <sys/param.h>

#include "fan_out.h"

void open_targets(struct fan_out *fan_out, unsigned int flags)
{
	for (unsigned int i = 0; i < fan_out->targets.count; i++) {
		struct queue *target = &fan_out->targets.queues[i];

		*target = open_named_queue(target->name, SQSQ_WRITE | flags);
		if (fan_out->targets.count > 1 && stat_queue(target).info.flags & SQSQ_QUEUE_FIFO)
			fan_out->fifo_targets |= 1U << i;
	}
	fan_out->refuser = fan_out->targets.text;
}

static void note_refuser(struct fan_out *fan_out, unsigned int index, int error)
{
	for (unsigned int i = 0; i < fan_out->targets.count; i++)
		if (fan_out->results[i][index].status == error)
			fan_out->refuser = fan_out->targets.queues[i].name;
}

static int exchange(struct fan_out *fan_out, const struct sqsq_outgoing *messages,
		    unsigned int first, unsigned int count, uint64_t wait_ns)
{
	struct sqsq_outgoing without_ids[SQSQ_EXCHANGE_MAX];
	struct sqsq_output outputs[QUEUE_LIST_MAX];
	struct sqsq_exchange_options options = {
		.outputs = outputs, .output_count = fan_out->targets.count, .room_wait_ns = wait_ns,
	};

	for (unsigned int i = 0; i < count; i++) {
		without_ids[i] = messages[first + i];
		without_ids[i].dedup_id = NULL;
	}
	for (unsigned int i = 0; i < options.output_count; i++) {
		/* A standard queue refuses a dedup id. That is useful if no target is FIFO. */
		bool gets_ids = !fan_out->fifo_targets || fan_out->fifo_targets & 1U << i;

		outputs[i] = (struct sqsq_output){
			.queue = fan_out->targets.queues[i].handle,
			.messages = gets_ids ? &messages[first] : without_ids,
			.count = count,
			.results = &fan_out->results[i][first],
		};
	}
	return sqsq_exchange(fan_out->targets.queues[0].handle, &options, NULL, 0);
}

static void set_statuses(struct fan_out *fan_out, unsigned int first, unsigned int end, int status)
{
	for (unsigned int i = 0; i < fan_out->targets.count; i++)
		for (unsigned int j = first; j < end; j++)
			fan_out->results[i][j].status = status;
}

/*
 * An exchange of many messages fails as a whole, although its first ones may be good and may
 * fit. So after a failure the messages go singly, and their number doubles with each success.
 * Only a single message that has just met a full queue waits, so that queue's name is known.
 */
static void send_to_several(struct fan_out *fan_out, const struct sqsq_outgoing *messages,
			    unsigned int first, unsigned int end, uint64_t wait_ns)
{
	unsigned int most = SQSQ_EXCHANGE_MAX / fan_out->targets.count, count = most;

	while (first < end) {
		int error;

		count = MIN(count, end - first);
		fan_out->refuser = fan_out->targets.text;
		error = exchange(fan_out, messages, first, count, 0);
		if (error == -SQSQ_E_FULL && count == 1 && wait_ns) {
			note_refuser(fan_out, first, error);
			error = exchange(fan_out, messages, first, count, wait_ns);
		}
		if (!error) {
			first += count;
			count = MIN(2 * count, most);
		} else if (count > 1 && error != -SQSQ_E_UNSAVED && error != -EINTR) {
			count = 1;
		} else {
			note_refuser(fan_out, first, error);
			set_statuses(fan_out, first, first + count, error);
			set_statuses(fan_out, first + count, end, -SQSQ_E_NOT_TRIED);
			return;
		}
	}
}

void send_to_targets(struct fan_out *fan_out, const struct sqsq_outgoing *messages,
		     unsigned int first, unsigned int end, uint64_t wait_ns)
{
	if (fan_out->targets.count > 1)
		send_to_several(fan_out, messages, first, end, wait_ns);
	else
		sqsq_send_batch(fan_out->targets.queues[0].handle, &messages[first], end - first,
				&fan_out->results[0][first], wait_ns);
}
