// SPDX-License-Identifier: GPL-2.0
/*
 * Receives batches, and ends their leases in every way there is. Half of the
 * consumers take leases that only their death can end against their will. The
 * others take leases so short that many run out.
 */
#include <errno.h>
#include <poll.h>

#include "stress.h"

#define BATCH_BITS 7
#define BATCH (1 << BATCH_BITS)

static struct sqsq *queue;
static bool has_long_leases;

/* The batch in hand. */
static struct claim claim;
static struct ticket tickets[BATCH];
static struct sqsq_lease_op ops[BATCH];
static unsigned int count;

static void open_queue(void)
{
	queue = open_current_queue(queue, SQSQ_READ | (once_in(2) ? SQSQ_NO_SPIN : 0) |
					  (has_long_leases ? SQSQ_RELEASE_ON_CLOSE : 0));
}

static void check_status(int status)
{
	if (status != -SQSQ_E_STALE && status != -SQSQ_E_GONE && status != -SQSQ_E_DESTROYED)
		must(status);
}

static void begin_deletes(void)
{
	for (unsigned int i = 0; i < count; i++)
		note_deleting(tickets[i]);
}

static void end_deletes(void)
{
	uint64_t now = elapsed();

	for (unsigned int i = 0; i < count; i++) {
		check_status(ops[i].status);
		note_delete(&claim, tickets[i], ops[i].status, now);
	}
	count = 0;
}

static void change_visibility(uint64_t visibility_ns)
{
	for (unsigned int i = 0; i < count; i++)
		ops[i].visibility_ns = visibility_ns;
	sqsq_change_visibility_batch(queue, ops, count);
	for (unsigned int i = 0; i < count; i++) {
		check_status(ops[i].status);
		ops[i].visibility_ns = 0;
	}
}

static void release_batch(void)
{
	change_visibility(0);
	count = 0;
}

static void reject_one(void)
{
	unsigned int index = any_below(count);

	note_rejecting(tickets[index]);
	check_status(sqsq_reject(queue, &ops[index].handle));
}

/* Whatever it leaves in hand is for the next receive to delete. */
static void dispose_of_batch(void)
{
	if (once_in(8))
		change_visibility(claim.until - claim.asked_at);
	if (!has_long_leases && once_in(16)) {
		count = 0;
		return;
	}
	for (unsigned int i = 0; i < count; i++)
		surrender(&claim, tickets[i]);
	if (once_in(16)) {
		release_batch();
	} else if (once_in(8)) {
		reject_one();
		release_batch();
	} else if (once_in(2)) {
		begin_deletes();
		sqsq_delete_batch(queue, ops, count);
		end_deletes();
	}
}

/* Mostly without a limit, since a wait that ends by itself would hide a lost wake-up. */
static uint64_t choose_wait(void)
{
	if (count || !once_in(4))
		return once_in(4) ? any_magnitude(20) : SQSQ_FOREVER;
	poll(&(struct pollfd){ .fd = sqsq_fd(queue), .events = POLLIN }, 1, -1);
	return 0;
}

static void receive_batch(void)
{
	static struct sqsq_message messages[BATCH];
	struct sqsq_receive_options options = {
		.wait_ns = choose_wait(),
		.visibility_ns = has_long_leases ? 0 : any_magnitude(10) * 50 * SQSQ_USEC,
		.flags = once_in(8) ? SQSQ_ONE_PER_GROUP : 0,
		.delete_count = count,
		.deletes = ops,
	};
	uint64_t asked_at = elapsed();
	int result;

	begin_deletes();
	result = sqsq_receive(queue, messages, any_magnitude(BATCH_BITS), &options);
	end_deletes();
	if (result == -SQSQ_E_DESTROYED)
		open_queue();
	else if (result != -EINTR && result != -SQSQ_E_IN_FLIGHT)
		count = must(result);

	claim.asked_at = asked_at;
	claim.until = asked_at + (options.visibility_ns ?: LONG_LEASE);
	for (unsigned int i = 0; i < count; i++) {
		tickets[i] = read_letter(&messages[i]);
		ops[i].handle = messages[i].handle;
	}
	note_deliveries(&claim, tickets, messages, count);
}

void consume(unsigned int worker, uint16_t life)
{
	claim = (struct claim){ .worker = worker, .life = life };
	has_long_leases = worker % 2;
	open_queue();
	for (;;) {
		receive_batch();
		if (count)
			dispose_of_batch();
	}
}
