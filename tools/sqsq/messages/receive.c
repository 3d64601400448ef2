// SPDX-License-Identifier: GPL-2.0
/*
 * receive. A batch is leased and passed on to the reader, and only then deleted,
 * by the call that fetches the next one. So whenever the program ends, each
 * message has either been read or is still in the queue.
 */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/output.h"
#include "common/report.h"
#include "common/stop.h"
#include "delivery.h"

enum { OPT_MAX, OPT_WAIT, OPT_VISIBILITY, OPT_DELETE, OPT_FOLLOW };

static const struct option_spec options[] = {
	[OPT_MAX] = { "max", &count_type, .help = "up to N messages (1; all with --follow)" },
	[OPT_WAIT] = { "wait", &endless_duration_type,
		       .help = "wait this long for a message (the queue's wait)" },
	[OPT_VISIBILITY] = { "visibility", &duration_type,
			     .help = "length of the leases (the queue's visibility)" },
	[OPT_DELETE] = { "delete", .help = "delete each message once it has been read" },
	[OPT_FOLLOW] = { "follow", .help = "go on until a signal, --max, or an empty --wait" },
	{}
};

static struct delivery delivery;
static struct sqsq_message messages[SQSQ_BATCH_MAX];

/* Returns how many messages came or -EINTR, or exits. */
static int next_batch(struct sqsq_receive_options *request, uint64_t wanted, bool first)
{
	bool deleted;
	int count;

	request->deletes = due_deletes(&delivery, &request->delete_count);
	count = sqsq_receive(delivery.queue.handle, messages, MIN(wanted, SQSQ_BATCH_MAX), request);
	deleted = settle_deletes(&delivery);
	/* With messages in hand, the limit is only the end of them. */
	if (count == -SQSQ_E_IN_FLIGHT && (!first || stop_signal))
		count = 0;
	if (count == -SQSQ_E_STOPPED && stop_signal)
		count = -EINTR;
	if (count != -EINTR)
		check(count, delivery.queue.name);
	/* To go on could print the same messages without end. */
	if (!deleted) {
		hand_back_messages(&delivery, messages, MAX(count, 0));
		exit(EXIT_FAILURE);
	}
	return count;
}

static uint64_t receive_messages(struct sqsq_receive_options *request, uint64_t max, bool follow)
{
	uint64_t total = 0, first_lease_end = 0;

	while (total < max && !stop_signal) {
		int count = next_batch(request, max - total, !total), error;

		if (count == -EINTR)
			continue;
		if (!count)
			break;
		if (!total)
			first_lease_end = now_ns(CLOCK_MONOTONIC) + delivery.visibility_ns;
		error = deliver(&delivery, messages, count);
		/* Ctrl-C ends the reader too, so its closed pipe is no failure then. */
		if (error && !(stop_signal && (error == EINTR || error == EPIPE))) {
			settle_deletes(&delivery);
			fail_to_write(error);
		}
		total += count;
		if (follow)
			continue;
		/* After that, what comes may be what has just been printed. */
		if (!delivery.delete && now_ns(CLOCK_MONOTONIC) >= first_lease_end)
			break;
		request->wait_ns = 0;
		request->flags |= SQSQ_WAIT_GIVEN;
	}
	return total;
}

static int run_receive(const struct invocation *call)
{
	const struct option_value *given = call->options;
	struct sqsq_receive_options request = {
		.wait_ns = given[OPT_WAIT].number,
		.flags = SQSQ_VISIBILITY_GIVEN | (given[OPT_WAIT].given ? SQSQ_WAIT_GIVEN : 0),
	};
	bool follow = given[OPT_FOLLOW].given;
	uint64_t max = follow ? UINT64_MAX : 1, total;

	delivery.json = call->json;
	delivery.delete = given[OPT_DELETE].given;
	if (follow && !given[OPT_WAIT].given)
		request.wait_ns = SQSQ_FOREVER;
	/* Nobody else learns the handles under --delete, so the leases need not outlive a kill. */
	delivery.queue = open_queue(call, SQSQ_READ |
					  (delivery.delete ? SQSQ_RELEASE_ON_CLOSE : 0) |
					  (request.wait_ns == SQSQ_FOREVER ? SQSQ_REBIND : 0));
	delivery.visibility_ns = given[OPT_VISIBILITY].given ? given[OPT_VISIBILITY].number :
				 stat_queue(&delivery.queue).settings.visibility_ns;
	request.visibility_ns = delivery.visibility_ns;
	if (given[OPT_MAX].given)
		max = given[OPT_MAX].number;

	catch_stop_signals(sqsq_fd(delivery.queue.handle));
	total = receive_messages(&request, max, follow);
	if (!settle_deletes(&delivery))
		return EXIT_FAILURE;
	/* A signal is how --follow is meant to end. Anywhere else the shell should see it. */
	if (!follow)
		obey_stop_signal();
	return total || stop_signal ? EXIT_SUCCESS : EXIT_NOTHING;
}

const struct command receive_command = {
	.name = "receive", .operands = "NAME", .min_operands = 1, .max_operands = 1,
	.summary = "Lease messages and print them",
	.details = "Each line is a handle, a tab and a body, or with --delete the body alone. Use\n"
		   "--json for bodies that may hold newlines, and to see groups, flags and\n"
		   "attributes. A message comes back unless it is deleted before its lease ends.\n"
		   "What the reader of a pipe has not taken goes back to the queue, uncounted.\n"
		   "With an endless wait it outlives a restart of the service.\n"
		   "The exit status is 3 if there was nothing to receive.\n",
	.options = options, .run = run_receive,
};
