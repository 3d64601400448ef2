// SPDX-License-Identifier: GPL-2.0
/*
 * Pulling moves messages from the remote queue to the local one.
 *
 * A batch is what one ReceiveMessage brings. Its messages are sent to the local queue and
 * then deleted at the source. SQS gives out a FIFO group from its oldest message on, and the
 * module stops a FIFO batch at the first entry that fails, so each group stays in order
 * however many batches are under way.
 *
 * SQS counts every delivery, even of a message that is released. So while the local queue is
 * full, the bridge keeps the messages that it has, renews their leases, and receives no
 * more.
 */
#include <stdlib.h>
#include <sys/param.h>
#include <sys/queue.h>

#include "common/report.h"
#include "common/sqs/text.h"
#include "backoff.h"
#include "bridge.h"
#include "decode.h"
#include "remote.h"

#define WAIT_SECONDS 20

/* The states of a message, as bits so that several can be asked for. */
enum state {
	WAITING = 1,	/* for room in the local queue */
	DELIVERED = 2,
	DELETING = 4,
	SETTLED = 8,	/* deleted, or left to the remote queue */
};

struct batch {
	TAILQ_ENTRY(batch) link;
	char attempt_id[HEX_SIZE(16)];
	struct json *reply;	/* the messages point into it */
	bool delete_has_failed, is_new;
	unsigned int count;
	struct pulled {
		enum state state;
		const char *id, *handle;
		struct sqsq_outgoing outgoing;
	} messages[BATCH_MAX];
};

/*
 * A batch whose receive has failed is kept for the next receive. If it was only the reply
 * that was lost, its attempt id makes a FIFO queue give the same leases again.
 */
static TAILQ_HEAD(, batch) held = TAILQ_HEAD_INITIALIZER(held),
			   failed = TAILQ_HEAD_INITIALIZER(failed);
/* Receives cost money, so there are several at a time only while they come back full. */
static unsigned int receives, receives_wanted = 1;
static bool is_full;

static bool has_any(const struct batch *batch, unsigned int states)
{
	for (unsigned int i = 0; i < batch->count; i++)
		if (batch->messages[i].state & states)
			return true;
	return false;
}

/* Leaves a message in the remote queue. The rest of its FIFO group must stay too, for order. */
static void leave(struct batch *batch, struct pulled *message, const char *reason)
{
	report("left %.100s in the remote queue: %s", message->id, reason);
	bridge.refused++;
	message->state = SETTLED;
	for (struct pulled *later = message; bridge.fifo && later < batch->messages + batch->count;
	     later++)
		if (equal(later->outgoing.group ?: "", message->outgoing.group ?: ""))
			later->state = SETTLED;
}

static void unpack(struct batch *batch)
{
	const struct json *messages = find_member(batch->reply, "Messages");
	const char *flaws[BATCH_MAX] = {};

	for_each_child(received, messages) {
		struct pulled *message = &batch->messages[batch->count];

		message->state = WAITING;
		message->id = string_in(received, "MessageId") ?: "a message";
		message->handle = string_in(received, "ReceiptHandle");
		flaws[batch->count] = decode_message(&message->outgoing, received);
		if (++batch->count == BATCH_MAX)
			break;
	}
	for (unsigned int i = 0; i < batch->count; i++)
		if (flaws[i])
			leave(batch, &batch->messages[i], flaws[i]);
}

static void on_received(void *context, const struct answer *answer)
{
	struct batch *batch = context;

	receives--;
	if (answer->verdict != ACCEPTED) {
		bridge.batches--;
		TAILQ_INSERT_TAIL(&failed, batch, link);
		back_off_after(answer);
		return;
	}
	note_success(answer->round);
	batch->reply = *answer->output;
	*answer->output = NULL;
	unpack(batch);
	TAILQ_INSERT_TAIL(&held, batch, link);
	if (batch->count == BATCH_MAX)
		receives_wanted = MIN(receives_wanted + 1, bridge.concurrency);
	else
		receives_wanted = MAX(receives_wanted - 1, 1);
}

static struct batch *new_batch(void)
{
	struct batch *batch = must(calloc(1, sizeof(*batch)));
	char unique[16];

	evutil_secure_rng_get_bytes(unique, sizeof(unique));
	to_hex(batch->attempt_id, unique, sizeof(unique));
	batch->is_new = true;
	return batch;
}

static void ask_for_all(struct buffer *input, const char *key)
{
	begin_array(input, key);
	put_plain(input, NULL, "All");
	end_array(input);
}

static void receive(void)
{
	struct batch *batch = TAILQ_FIRST(&failed);
	struct buffer input = {};

	if (batch)
		TAILQ_REMOVE(&failed, batch, link);
	else
		batch = new_batch();
	begin_json(&input);
	put_number(&input, "MaxNumberOfMessages", BATCH_MAX);
	put_number(&input, "WaitTimeSeconds", WAIT_SECONDS);
	put_number(&input, "VisibilityTimeout", bridge.visibility_ns / SQSQ_SEC);
	/* SQS has a newer name for this parameter, which not all compatible servers know. */
	ask_for_all(&input, "AttributeNames");
	ask_for_all(&input, "MessageAttributeNames");
	if (bridge.fifo)
		put_plain(&input, "ReceiveRequestAttemptId", batch->attempt_id);
	call_remote("ReceiveMessage", &input, WAIT_SECONDS, on_received, batch);
	receives++;
	bridge.batches++;
}

static void on_room(evutil_socket_t fd, short what, void *context)
{
	(void)fd;
	(void)what;
	(void)context;
	is_full = false;
	wake_bridge();
}

/* Polling the queue tells when max-bytes has room. For other limits we retry on a timer. */
static void wait_for_room(int error)
{
	bool can_poll = error == -SQSQ_E_FULL;
	static int last_reported;

	if (is_full)
		return;
	if (error != last_reported)
		report("%s: %s; waiting", bridge.name, sqsq_strerror(error));
	last_reported = error;
	is_full = true;
	if (event_base_once(bridge.events, can_poll ? sqsq_fd(bridge.queue) : -1,
			    can_poll ? EV_WRITE : EV_TIMEOUT, on_room, NULL,
			    &(struct timeval){ .tv_sec = 1 }))
		must(NULL);
}

static void note_result(struct batch *batch, struct pulled *message, int status)
{
	switch (status) {
	case SQSQ_DONE:
		bridge.forwarded++;
		message->state = DELIVERED;
		break;
	case SQSQ_DUPLICATE:
		message->state = DELIVERED;
		break;
	case -SQSQ_E_NOT_TRIED:
		break;
	case -SQSQ_E_DESTROYED:
	case -SQSQ_E_OTHER_OWNER:
	case -SQSQ_E_DENIED:
		lose_queue(status);
		break;
	case -SQSQ_E_TOO_BIG:
	case -SQSQ_E_NEVER_FITS:
	case -SQSQ_E_GROUP:
	case -SQSQ_E_NEED_GROUP:
	case -SQSQ_E_DEDUP_ID:
		leave(batch, message, sqsq_strerror(status));
		break;
	default:
		wait_for_room(status);
	}
}

/* Returns false if no message was waiting. */
static bool deliver(struct batch *batch)
{
	struct sqsq_send_result results[BATCH_MAX];
	struct sqsq_outgoing outgoing[BATCH_MAX];
	struct pulled *sent[BATCH_MAX];
	unsigned int count = 0;

	for (struct pulled *each = batch->messages; each < batch->messages + batch->count; each++) {
		if (each->state != WAITING)
			continue;
		sent[count] = each;
		outgoing[count++] = each->outgoing;
	}
	if (!count)
		return false;
	sqsq_send_batch(bridge.queue, outgoing, count, results, 0);
	for (unsigned int i = 0; i < count; i++)
		note_result(batch, sent[i], results[i].status);
	return true;
}

/*
 * Makes an entry for each message in one of @states, which then goes to @next unless that is 0.
 * Each entry also gets *@visibility_ns, if that is given.
 */
static struct buffer list_handles(struct batch *batch, unsigned int states, enum state next,
				  const uint64_t *visibility_ns)
{
	struct buffer entries = begin_entries();

	for (unsigned int i = 0; i < batch->count; i++) {
		struct pulled *message = &batch->messages[i];

		if (!(message->state & states))
			continue;
		begin_entry(&entries, i);
		put_text(&entries, "ReceiptHandle", message->handle);
		if (visibility_ns)
			put_number(&entries, "VisibilityTimeout", *visibility_ns / SQSQ_SEC);
		end_object(&entries);
		message->state = next ?: message->state;
	}
	return entries;
}

/* A handle that is refused has expired. Its message comes again, and is deleted then. */
static void on_deleted(void *context, const struct answer *call)
{
	struct batch *batch = context;
	struct answer failure = {};

	for (unsigned int i = 0; i < batch->count; i++) {
		struct answer answer = answer_for_entry(call, i);

		if (batch->messages[i].state != DELETING)
			continue;
		batch->messages[i].state = answer.verdict == FAILED ? DELIVERED : SETTLED;
		if (answer.verdict > failure.verdict)
			failure = answer;
	}
	batch->delete_has_failed = failure.verdict == FAILED;
	if (failure.verdict == ACCEPTED)
		note_success(call->round);
	else
		back_off_after(&failure);
}

/* An entry may fail because its message has been deleted meanwhile, which is no trouble. */
static void on_visibility_changed(void *context, const struct answer *answer)
{
	(void)context;
	if (answer->verdict == FAILED)
		back_off_after(answer);
}

static void change_visibility(struct batch *batch, unsigned int states, enum state next,
			      uint64_t visibility_ns)
{
	struct buffer entries = list_handles(batch, states, next, &visibility_ns);

	call_remote_batch("ChangeMessageVisibilityBatch", &entries, on_visibility_changed, NULL);
}

static void delete_delivered(struct batch *batch)
{
	struct buffer entries = list_handles(batch, DELIVERED, DELETING, NULL);

	call_remote_batch("DeleteMessageBatch", &entries, on_deleted, batch);
}

static void free_batch(struct batch *batch)
{
	TAILQ_REMOVE(&held, batch, link);
	bridge.batches--;
	for (unsigned int i = 0; i < batch->count; i++)
		free((void *)batch->messages[i].outgoing.attributes);
	free_json(batch->reply);
	free(batch);
}

static void advance_batch(struct batch *batch)
{
	/* A refused message stops a FIFO batch, so the other groups in it need another call. */
	while (!is_full && !bridge.exit_status && deliver(batch))
		;
	if (has_any(batch, WAITING) && bridge.stopping)
		change_visibility(batch, WAITING, SETTLED, 0);
	if (has_any(batch, DELIVERED) && !has_any(batch, DELETING) &&
	    (!batch->delete_has_failed || may_retry()))
		delete_delivered(batch);
	if (!has_any(batch, ~SETTLED))
		free_batch(batch);
}

static void advance(void)
{
	for (struct batch *batch = TAILQ_FIRST(&held), *next; batch; batch = next) {
		next = TAILQ_NEXT(batch, link);
		advance_batch(batch);
	}
	while (!is_full && receives < receives_wanted && may_start_batch())
		receive();
}

/* Leases are renewed even during a pause, because the pause may outlast them. */
static void renew_leases(void)
{
	struct batch *batch;

	/* This keeps the credentials fresh while nothing else asks for them. */
	if (!TAILQ_EMPTY(&held))
		may_retry();
	TAILQ_FOREACH(batch, &held, link) {
		if (!batch->is_new && has_any(batch, ~SETTLED))
			change_visibility(batch, ~SETTLED, 0, bridge.visibility_ns);
		batch->is_new = false;
	}
}

static void start(const struct sqsq_stat *stat)
{
	if (bridge.fifo && (stat->settings.dedup == SQSQ_DEDUP_OFF ||
			    stat->settings.dedup_window_ns <= bridge.visibility_ns))
		report("warning: after a kill or an outage, %s will take messages twice, since its "
		       "dedup is off or its dedup-window is no longer than --visibility", bridge.name);
}

const struct direction pull_direction = {
	.open_flags = SQSQ_WRITE,
	.start = start,
	.advance = advance,
	.renew_leases = renew_leases,
};
