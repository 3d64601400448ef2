// SPDX-License-Identifier: GPL-2.0
/*
 * Receives. Which group goes first is the module's choice, so the model checks
 * that each message could be taken, and then that no other had to be.
 */
#include <errno.h>
#include <string.h>

#include "checker.h"

#define ATTEMPT_LIFE (5 * SQSQ_MINUTE)
#define YIELDS_PER_LEASE 8
#define YIELDS_MAX 256

struct receive {
	struct client *client;
	struct queue *queue;
	struct sqsq_receive_args args;
	int result;
	unsigned int max;
	uint64_t visibility;
	bool may_wait;
	struct attempt *attempt;	/* NULL without an attempt id that counts */
	size_t room;			/* left in the buffer */
	struct message *last_taken[GROUPS];
	bool had_poison;
};

static _Alignas(8) char buffer[RECORDS_ROOM];

static void choose_request(struct receive *receive)
{
	static const char *const attempt_ids[ATTEMPT_IDS] = { "a", "attempt", "another-attempt" };
	struct sqsq_receive_args *args = &receive->args;
	struct queue *queue = receive->queue;

	args->call = (struct sqsq_call)CALL(*args, one_in(6) ? SQSQ_ONE_PER_GROUP : 0);
	args->max = one_in(16) ? 0 : random_batch();
	args->buffer.address = (uintptr_t)buffer;
	args->buffer.len = one_in(12) ? below(1000) : sizeof(buffer);
	receive->max = args->max ?: 1;
	receive->room = args->buffer.len;

	receive->visibility = queue->settings.visibility_ns;
	if (one_in(3)) {
		args->visibility_ns = one_in(6) ? 0 : random_period(one_in(16) ? 500 : 6);
		args->call.flags |= !args->visibility_ns || one_in(2) ? SQSQ_VISIBILITY_GIVEN : 0;
		receive->visibility = args->visibility_ns;
	}
	receive->may_wait = queue->settings.wait_ns;
	if (one_in(4)) {
		args->wait_ns = one_in(8) ? BRIEF_WAIT : 0;
		args->call.flags |= SQSQ_WAIT_GIVEN;
		receive->may_wait = args->wait_ns;
	}
	if (one_in(4)) {
		unsigned int which = below(ATTEMPT_IDS);

		args->attempt_id = (uintptr_t)attempt_ids[which];
		args->attempt_id_len = strlen(attempt_ids[which]);
		receive->attempt = queue->fifo ? &queue->attempts[which] : NULL;
	}
	/* Whether a repeat that faults has restarted its leases could not be told. */
	if (one_in(24) && !(receive->attempt && receive->attempt->count))
		args->buffer.address = BAD_POINTER;
}

/* For a call that gave nothing although @needed bytes were there to give. */
static void check_failure(const struct receive *receive, size_t needed)
{
	if (needed > receive->args.buffer.len) {
		expect_equal(receive->result, -SQSQ_E_SHORT_BUFFER);
		expect_equal(receive->args.buffer.out_needed, needed);
	} else {
		expect_equal(receive->result, -EFAULT);
		expect_equal(receive->args.buffer.address, BAD_POINTER);
	}
}

static bool is_repeat(const struct receive *receive)
{
	const struct attempt *attempt = receive->attempt;

	if (!attempt || !attempt->count || attempt->count > receive->max ||
	    now - attempt->made > ATTEMPT_LIFE)
		return false;
	for (unsigned int i = 0; i < attempt->count; i++) {
		const struct message *message = attempt->messages[i];

		if (message->queue != receive->queue || message->state != SQSQ_LEASED ||
		    message->lease_changed > attempt->stamp)
			return false;
	}
	return true;
}

static void check_repeat(struct receive *receive)
{
	const struct sqsq_record *record = (const struct sqsq_record *)buffer;
	const struct attempt *attempt = receive->attempt;
	size_t needed = 0;

	trace("  repeats an attempt");
	for (unsigned int i = 0; i < attempt->count; i++)
		needed += record_size(attempt->messages[i]);
	if (receive->result < 0) {
		check_failure(receive, needed);
		return;
	}
	expect_equal(receive->result, attempt->count);
	for (unsigned int i = 0; i < attempt->count; i++, record = next_record(record)) {
		struct message *message = attempt->messages[i];

		expect(same_id(record->id, message->id));
		expect(memcmp(&record->handle, &message->handle, sizeof(record->handle)) == 0);
		check_record(receive->queue, message, record);
		message->leased = now;
		message->until = now + receive->visibility;
		message->holder = receive->client;
	}
}

/* The records do not say which poison the receive came across, but a peek does. */
static void mark_poisoned(struct queue *queue)
{
	const struct sqsq_record *record;
	bool any = false;
	int count;

	for_each_message(message, queue) {
		message->poisoned = message->state == SQSQ_READY && is_exhausted(queue, message);
		any |= message->poisoned;
	}
	if (!any)
		return;
	for (record = peek_at_all(queue, &count); count--; record = next_record(record)) {
		struct message *message = find_message(queue, record->id);

		if (message && record->state != SQSQ_HELD)
			message->poisoned = false;
	}
}

/* Whether the receive could come to @message next. */
static bool is_in_reach(const struct receive *receive, const struct message *message)
{
	const struct message *previous = receive->last_taken[message->group];
	struct queue *queue = receive->queue;

	if (message->state != SQSQ_READY || is_paused(queue, message->group))
		return false;
	if (previous && receive->args.call.flags & SQSQ_ONE_PER_GROUP)
		return false;
	if (!queue->fifo)
		return true;
	if (!previous)
		return message == head_of(queue, message->group) &&
		       available_groups(queue) >> message->group & 1;
	/* A last delivery is alone in its group. */
	return message == next_in_group(previous) && !is_exhausted(queue, previous) &&
	       !is_on_last_delivery(queue, message) && !is_exhausted(queue, message);
}

static void follow_poison(struct receive *receive)
{
	for_each_message(message, receive->queue) {
		if (!message->poisoned)
			continue;
		trace("  m%ld is poison", message->number);
		focus_on(receive->queue, message);
		expect(is_in_reach(receive, message));
		apply_poison_policy(receive->queue, message);
		receive->had_poison = true;
	}
}

/* Tenants that hold leases yield to those that hold none, but not for ever. */
static void check_fairness(struct queue *queue, int picked)
{
	uint64_t available = available_groups(queue);
	unsigned int leases[GROUPS] = {}, most = 0;

	for_each_message(message, queue) {
		int group = message->group;

		leases[group] += message->state == SQSQ_LEASED;
		if (available >> group & 1 && leases[group] > most)
			most = leases[group];
	}
	queue->yields = leases[picked] || !most ? 0 : queue->yields + 1;
	expect(queue->yields <= YIELDS_PER_LEASE * most && queue->yields <= YIELDS_MAX);
}

/* A pick that gives no record cannot be seen, and one per group overrides the turns. */
static bool shows_every_pick(const struct receive *receive)
{
	return !receive->had_poison && receive->result >= 0 &&
	       receive->args.buffer.len == sizeof(buffer) &&
	       !(receive->args.call.flags & SQSQ_ONE_PER_GROUP);
}

static void check_turn(const struct receive *receive, const struct message *message,
		       const struct message *previous)
{
	struct queue *queue = receive->queue;

	expect(is_in_reach(receive, message));
	expect(!is_exhausted(queue, message));
	expect(!at_in_flight_limit(queue));
	if (!queue->fifo) {
		if (shows_every_pick(receive))
			check_fairness(queue, message->group);
		for_each_message(other, queue)
			if (other->group == message->group && other->state == SQSQ_READY)
				expect(other->latest_place >= message->earliest_place);
	} else if (previous && previous->group != message->group) {
		const struct message *passed_over = next_in_group(previous);

		expect(!passed_over || !is_in_reach(receive, passed_over));
	}
}

static void follow_deliveries(struct receive *receive)
{
	const struct sqsq_record *record = (const struct sqsq_record *)buffer;
	struct attempt *attempt = receive->attempt;
	struct message *previous = NULL;
	struct queue *queue = receive->queue;

	expect(receive->result <= (int)receive->max);
	for (int i = 0; i < receive->result; i++, record = next_record(record)) {
		struct message *message = find_message(queue, record->id);

		expect(message);
		trace("  m%ld, group %ld, flags %#lx", message->number, message->group,
		      record->flags);
		focus_on(queue, message);
		check_turn(receive, message, previous);
		start_lease(queue, message, receive->client, receive->visibility);
		check_record(queue, message, record);
		expect(record->size <= receive->room);
		receive->room -= record->size;
		receive->last_taken[message->group] = message;
		message->handle = record->handle;
		remember_handle(queue, message);
		if (attempt)
			attempt->messages[i] = message;
		previous = message;
	}
	/* The id now stands for this receive, whatever it gave. */
	if (attempt) {
		attempt->count = receive->result > 0 ? receive->result : 0;
		attempt->made = now;
		attempt->stamp = stamp();
	}
}

/* Of the messages in reach, one that explains why the receive stopped, or else any. */
static const struct message *message_left(const struct receive *receive)
{
	const struct message *left = NULL;

	for_each_message(message, receive->queue) {
		if (!is_in_reach(receive, message))
			continue;
		left = message;
		if (receive->result == -SQSQ_E_SHORT_BUFFER ?
		    record_size(message) == receive->args.buffer.out_needed :
		    (record_size(message) > receive->room) == (receive->result > 0))
			break;
	}
	return left;
}

static void check_why_it_stopped(const struct receive *receive)
{
	struct queue *queue = receive->queue;
	const struct message *left;

	/* A receive that has something to give need not go on past poison. */
	if (receive->result == (int)receive->max || (receive->result > 0 && receive->had_poison))
		return;
	left = message_left(receive);
	focus_on(queue, left);
	if (at_in_flight_limit(queue)) {
		if (receive->result > 0)
			return;
		queue->counters.limited_receives++;
		expect_equal(receive->result, receive->may_wait ? 0 : -SQSQ_E_IN_FLIGHT);
	} else if (!left) {
		expect(receive->result >= 0);
	} else if (receive->result > 0) {
		expect(record_size(left) > receive->room);
	} else {
		check_failure(receive, record_size(left));
	}
	queue->counters.empty_receives += !receive->result;
}

static struct receive planned;

void plan_receive(struct client *client, struct sqsq_receive_args *args)
{
	planned = (struct receive){ .client = client, .queue = client->queue };
	choose_request(&planned);
	*args = planned.args;
}

void follow_receive(const struct sqsq_receive_args *args, int result)
{
	struct receive *receive = &planned;
	struct queue *queue = receive->queue;

	receive->args = *args;
	receive->result = result;
	trace("receive c%ld q%ld, max %ld, flags %#lx, visibility %ld, attempt %ld, room %ld: %ld",
	      receive->client->slot, queue->slot, args->max, args->call.flags, receive->visibility,
	      args->attempt_id_len, args->buffer.len, result);
	if (is_repeat(receive)) {
		check_repeat(receive);
		return;
	}
	mark_poisoned(queue);
	follow_poison(receive);
	follow_deliveries(receive);
	check_why_it_stopped(receive);
	if (!shows_every_pick(receive))
		queue->yields = 0;
	if (result != -EFAULT)
		return;
	for_each_message(message, queue) {
		message->maybe_leased_since = true;
		/* One that had gone to the back may be put ahead of those that return later. */
		if (message->deliveries)
			message->earliest_place = 0;
	}
}

void step_receive(struct client *client)
{
	static struct lease_batch deletes;
	struct sqsq_receive_args args;
	int result;

	plan_receive(client, &args);
	deletes.count = 0;
	if (one_in(3)) {
		trace("delete q%ld, as a receive begins", client->queue->slot);
		pick_handles(client->queue, &deletes);
	}
	args.deletes = (uintptr_t)deletes.ops;
	args.delete_count = deletes.count;
	result = call(client, SQSQ_IOC_RECEIVE, &args.call);
	check_ops(client->queue, SQSQ_IOC_DELETE, &deletes);
	follow_receive(&args, result);
}
