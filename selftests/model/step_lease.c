// SPDX-License-Identifier: GPL-2.0
/* Steps that use handles: running, stale, gone, foreign and made up. */
#include "checker.h"

#define HANDLES_KEPT 256

struct issued_handle {
	struct sqsq_handle handle;
	struct queue *queue;
	struct message *message;
	uint64_t sequence, lease;
};

static const struct issued_handle *recent[HANDLES_KEPT];
static unsigned long issued_count;

static const struct issued_handle *handle_for(struct queue *queue, struct message *message)
{
	struct issued_handle *issued = zeroed(1, sizeof(*issued));

	*issued = (struct issued_handle){
		.handle = message->handle,
		.queue = queue,
		.message = message,
		.sequence = message->sequence,
		.lease = message->lease,
	};
	return issued;
}

void remember_handle(struct queue *queue, struct message *message)
{
	recent[issued_count++ % HANDLES_KEPT] = handle_for(queue, message);
}

static const struct issued_handle *any_handle(void)
{
	static const struct issued_handle garbage = { .handle.opaque = { 1, 2, 3 } };
	unsigned long age = below(one_in(2) ? 16 : HANDLES_KEPT);

	return age < issued_count ? recent[(issued_count - 1 - age) % HANDLES_KEPT] : &garbage;
}

static void add_handle(struct lease_batch *batch, const struct issued_handle *issued)
{
	batch->issued[batch->count] = issued;
	batch->ops[batch->count++] = (struct sqsq_lease_op){ .handle = issued->handle };
}

void pick_handles(struct queue *queue, struct lease_batch *batch)
{
	unsigned int wanted = random_batch(), odds = one_of(1, 1, 2, 4);

	batch->count = 0;
	for_each_message(message, queue) {
		if (batch->count < wanted && message->state == SQSQ_LEASED && one_in(odds))
			add_handle(batch, handle_for(queue, message));
		if (batch->count < wanted && message->state == SQSQ_LEASED && one_in(16))
			add_handle(batch, any_handle());
	}
	if (!batch->count || (batch->count < wanted && one_in(4)))
		add_handle(batch, any_handle());
}

enum standing { RUNNING, RECALLED, OVER, GONE, INVALID };

static enum standing standing_of(struct queue *queue, const struct issued_handle *issued,
				 const struct sqsq_lease_op *op)
{
	const struct message *message = issued->message;

	trace("  m%ld, visibility %ld: %ld", message ? message->number : -1, op->visibility_ns,
	      op->status);
	focus_on(queue, message);
	if (issued->queue != queue)
		return INVALID;
	/* One that has come back under another number is not the one that left. */
	if (message->queue != queue || message->sequence != issued->sequence)
		return GONE;
	if (message->lease != issued->lease)
		return OVER;
	return message->state == SQSQ_LEASED ? RUNNING : message->recalled ? RECALLED : OVER;
}

int lease_error(struct queue *queue, const struct lease_batch *batch, unsigned int index)
{
	static const int errors[] = {
		[RECALLED] = -SQSQ_E_STALE, [OVER] = -SQSQ_E_STALE, [GONE] = -SQSQ_E_GONE,
		[INVALID] = -SQSQ_E_HANDLE,
	};

	return errors[standing_of(queue, batch->issued[index], &batch->ops[index])];
}

static int delete_by_handle(struct queue *queue, struct message *message, enum standing standing)
{
	if (standing == GONE)
		return SQSQ_GONE;
	if (standing != RUNNING && queue->fifo)
		return -SQSQ_E_STALE;
	delete_message(queue, message);
	queue->counters.late_deletes += standing == OVER;
	return standing == OVER ? SQSQ_LATE : SQSQ_DONE;
}

static int release_message(struct queue *queue, struct message *message, bool uncounted)
{
	if (uncounted && !--message->receive_count)
		message->first_received = 0;
	if (message->recalled) {
		message->recalled = false;
		return SQSQ_DONE;
	}
	message->deliveries -= uncounted;
	if (queue->fifo && queue->settings.rules == SQSQ_RULES_NATIVE)
		recall_later_leases(queue, message);
	end_lease(queue, message, SQSQ_MSG_RELEASED);
	return SQSQ_DONE;
}

static int extend_lease(struct queue *queue, struct message *message,
			const struct sqsq_lease_op *op)
{
	uint64_t visibility = op->visibility_ns;

	if (visibility == SQSQ_VISIBILITY_MAX)
		return -SQSQ_E_LEASE_CAP;
	if (op->flags & SQSQ_LEASE_DETACH) {
		message->holder = NULL;
		message->detached = true;
	}
	queue->counters.extended++;
	message->until = now + visibility;
	message->lease_changed = stamp();
	return SQSQ_DONE;
}

/* Returns the status that @op should have. */
static int apply_op(struct queue *queue, unsigned long number, const struct issued_handle *issued,
		    const struct sqsq_lease_op *op)
{
	enum standing standing = standing_of(queue, issued, op);

	if (standing == INVALID)
		return -SQSQ_E_HANDLE;
	if (number == SQSQ_IOC_DELETE)
		return delete_by_handle(queue, issued->message, standing);
	/* A later lease makes a recalled handle stale, even if that lease was taken back. */
	if (standing == RECALLED && issued->message->maybe_leased_since &&
	    op->status == -SQSQ_E_STALE)
		return -SQSQ_E_STALE;
	if (number == SQSQ_IOC_CHANGE_VISIBILITY && !op->visibility_ns && standing <= RECALLED)
		return release_message(queue, issued->message, op->flags & SQSQ_LEASE_UNCOUNTED);
	if (standing != RUNNING)
		return standing == GONE ? -SQSQ_E_GONE : -SQSQ_E_STALE;
	if (number == SQSQ_IOC_CHANGE_VISIBILITY)
		return extend_lease(queue, issued->message, op);
	reject_message(queue, issued->message);
	return SQSQ_DONE;
}

/* The move that follows a reject may wait for the end of the batch. */
static bool finds_it_leaving(const struct lease_batch *batch, unsigned int index)
{
	for (unsigned int i = 0; i < index; i++)
		if (batch->issued[i]->message == batch->issued[index]->message &&
		    batch->ops[i].status == SQSQ_DONE)
			return batch->ops[index].status == -SQSQ_E_STALE;
	return false;
}

struct batch_outcome check_ops(struct queue *queue, unsigned long number,
			       const struct lease_batch *batch)
{
	struct batch_outcome outcome = {};

	for (unsigned int i = 0; i < batch->count; i++) {
		int status = batch->ops[i].status;

		if (number != SQSQ_IOC_REJECT || !finds_it_leaving(batch, i))
			expect_equal(status,
				     apply_op(queue, number, batch->issued[i], &batch->ops[i]));
		queue->counters.stale_handles += status == -SQSQ_E_STALE;
		tally(&outcome, status);
		if (number != SQSQ_IOC_DELETE)
			catch_up(queue);
	}
	focus_on(queue, NULL);
	return outcome;
}

static void choose_visibility(struct sqsq_lease_op *op)
{
	if (one_in(3))
		op->visibility_ns = one_in(16) ? SQSQ_VISIBILITY_MAX : random_period(6);
	if (one_in(4))
		op->flags = op->visibility_ns ? SQSQ_LEASE_DETACH : SQSQ_LEASE_UNCOUNTED;
}

static void run_batch(struct client *client, unsigned long number)
{
	static struct lease_batch batch;
	struct sqsq_lease_args args = { .call = CALL(args, 0), .ops = (uintptr_t)batch.ops };
	struct batch_outcome outcome;
	int result;

	pick_handles(client->queue, &batch);
	args.count = batch.count;
	if (number == SQSQ_IOC_CHANGE_VISIBILITY)
		for (unsigned int i = 0; i < batch.count; i++)
			choose_visibility(&batch.ops[i]);
	result = call(client, number, &args.call);
	outcome = check_ops(client->queue, number, &batch);
	check_outcome(&outcome, result, &args.call);
}

void step_delete(struct client *client)
{
	trace("delete q%ld", client->queue->slot);
	run_batch(client, SQSQ_IOC_DELETE);
}

void step_change_visibility(struct client *client)
{
	trace("change visibility q%ld", client->queue->slot);
	run_batch(client, SQSQ_IOC_CHANGE_VISIBILITY);
}

void step_reject(struct client *client)
{
	trace("reject q%ld", client->queue->slot);
	run_batch(client, SQSQ_IOC_REJECT);
}
