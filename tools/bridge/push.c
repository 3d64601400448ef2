// SPDX-License-Identifier: GPL-2.0
/*
 * Pushing moves messages from the local queue to the remote one.
 *
 * SQS carries on with a batch after an entry that fails, so two messages of a FIFO group in
 * one batch could change places. The bridge therefore leases one message of a group at a
 * time, and the module gives out the next only when that one has been deleted.
 *
 * A message that fails is handed back at once, so its delivery does not count. The bridge
 * thus holds no message during a pause, and the queue keeps the order.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "common/report.h"
#include "backoff.h"
#include "bridge.h"
#include "encode.h"
#include "remote.h"

/* The most bytes of messages in one request. SQS takes 1 MiB, but older servers do not. */
#define BATCH_BYTES (256 << 10)

struct batch {
	LIST_ENTRY(batch) link;
	struct buffer members;	/* of all its entries, in case it has to be split */
	size_t bytes;
	unsigned int count;
	struct leased {
		struct sqsq_handle handle;
		struct sqsq_id id;
		size_t start, len;	/* in @members */
	} messages[BATCH_MAX];
};

static LIST_HEAD(, batch) batches;
static struct event *readable, *restart_timer;

static void reject(const struct leased *message, const char *reason)
{
	char id[SQSQ_ID_TEXT_SIZE];

	if (sqsq_reject(bridge.queue, &message->handle) < 0)
		return;
	report("rejected %s: %s", sqsq_format_id(id, &message->id), reason);
	bridge.refused++;
}

static struct batch *new_batch(void)
{
	struct batch *batch = must(calloc(1, sizeof(*batch)));

	LIST_INSERT_HEAD(&batches, batch, link);
	bridge.batches++;
	return batch;
}

static answer_handler on_answer;

static void send_batch(struct batch *batch)
{
	const char *members = must(buffer_string(&batch->members));
	struct buffer entries = begin_entries();

	for (unsigned int i = 0; i < batch->count; i++) {
		begin_entry(&entries, i);
		buffer_add(&entries, members + batch->messages[i].start, batch->messages[i].len);
		end_object(&entries);
	}
	call_remote_batch("SendMessageBatch", &entries, on_answer, batch);
}

/* The server has refused the whole batch because of one message, and has not said which. */
static void send_singly(struct batch *whole)
{
	for (unsigned int i = 0; i < whole->count; i++) {
		struct leased message = whole->messages[i];
		struct batch *single = new_batch();

		buffer_add(&single->members, whole->members.bytes + message.start, message.len);
		message.start = 0;
		single->messages[single->count++] = message;
		send_batch(single);
	}
}

/*
 * This ignores the module's errors. If a lease has been lost, the message is delivered
 * again, and on a FIFO queue SQS drops the repeat. If the queue has gone, the next receive
 * reports that.
 */
static void settle(const struct batch *batch, const struct answer *call)
{
	struct sqsq_lease_op deletes[BATCH_MAX];
	struct answer failure = {};
	unsigned int accepted = 0;

	for (unsigned int i = 0; i < batch->count; i++) {
		const struct leased *message = &batch->messages[i];
		struct answer answer = answer_for_entry(call, i);

		if (answer.verdict == ACCEPTED) {
			deletes[accepted++] = (struct sqsq_lease_op){ .handle = message->handle };
		} else if (answer.verdict == REFUSED) {
			char *reason = format_text("%.100s: %.500s", answer.code, answer.text);

			reject(message, reason);
			free(reason);
		} else {
			sqsq_hand_back(bridge.queue, &message->handle);
			failure = answer;
		}
	}
	if (accepted) {
		sqsq_delete_batch(bridge.queue, deletes, accepted);
		bridge.forwarded += accepted;
		note_success(call->round);
	}
	if (failure.verdict == FAILED)
		back_off_after(&failure);
}

static void on_answer(void *context, const struct answer *answer)
{
	struct batch *batch = context;

	if (answer->verdict == REFUSED && batch->count > 1)
		send_singly(batch);
	else
		settle(batch, answer);
	LIST_REMOVE(batch, link);
	bridge.batches--;
	buffer_free(&batch->members);
	free(batch);
}

static void forward(const struct sqsq_message *messages, int count)
{
	struct batch *batch = NULL;

	for (const struct sqsq_message *message = messages; count--; message++) {
		struct leased leased = { .handle = message->handle, .id = message->id };
		size_t size;
		char *reason = judge_message(message, &size);

		if (reason) {
			reject(&leased, reason);
			free(reason);
			continue;
		}
		if (batch && batch->bytes + size > BATCH_BYTES) {
			send_batch(batch);
			batch = NULL;
		}
		batch = batch ?: new_batch();
		leased.start = batch->members.len;
		encode_message(&batch->members, message);
		leased.len = batch->members.len - leased.start;
		batch->messages[batch->count++] = leased;
		batch->bytes += size;
	}
	if (batch)
		send_batch(batch);
}

static void wait_for_messages(void)
{
	static unsigned int rebinds;

	/* epoll forgets a descriptor that the library has replaced. */
	if (rebinds != sqsq_rebinds(bridge.queue))
		event_del(readable);
	rebinds = sqsq_rebinds(bridge.queue);
	event_add(readable, NULL);
}

static void advance(void)
{
	const struct sqsq_receive_options options = {
		.visibility_ns = bridge.visibility_ns,
		.flags = SQSQ_WAIT_GIVEN | (bridge.fifo ? SQSQ_ONE_PER_GROUP : 0),
	};
	struct sqsq_message messages[BATCH_MAX];

	/* The turns are counted, or a stream of rejects would keep the event loop from running. */
	for (unsigned int turn = 0; may_start_batch(); turn++) {
		int count = turn < bridge.concurrency ?
			    sqsq_receive(bridge.queue, messages, BATCH_MAX, &options) : 0;

		if (count > 0) {
			forward(messages, count);
		} else if (!count || count == -SQSQ_E_IN_FLIGHT) {
			wait_for_messages();
			return;
		} else if (count == -SQSQ_E_STOPPED) {
			set_timer(restart_timer, SQSQ_SEC);
			return;
		} else {
			lose_queue(count);
		}
	}
}

static void renew_leases(void)
{
	struct sqsq_lease_op ops[BATCH_MAX];
	const struct batch *batch;

	LIST_FOREACH(batch, &batches, link) {
		for (unsigned int i = 0; i < batch->count; i++)
			ops[i] = (struct sqsq_lease_op){
				.handle = batch->messages[i].handle,
				.visibility_ns = bridge.visibility_ns,
			};
		sqsq_change_visibility_batch(bridge.queue, ops, batch->count);
	}
}

static void on_readable(evutil_socket_t fd, short what, void *context)
{
	(void)fd;
	(void)what;
	(void)context;
	wake_bridge();
}

static void start(const struct sqsq_stat *stat)
{
	(void)stat;
	restart_timer = new_timer(NULL);
	readable = must(event_new(bridge.events, sqsq_fd(bridge.queue), EV_READ, on_readable, NULL));
}

const struct direction push_direction = {
	.open_flags = SQSQ_READ | SQSQ_RELEASE_ON_CLOSE,
	.start = start,
	.advance = advance,
	.renew_leases = renew_leases,
};
