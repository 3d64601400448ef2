// SPDX-License-Identifier: GPL-2.0
/*
 * receive. A batch is leased, written out and flushed, and only then deleted,
 * by the call that fetches the next one. So whenever the program ends, each
 * message is either written or still in the queue.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/time.h>

#include "clock.h"
#include "message.h"
#include "output.h"
#include "queue.h"
#include "report.h"

#define RENEWAL_MIN_NS (10 * SQSQ_MSEC)

enum { OPT_MAX, OPT_WAIT, OPT_VISIBILITY, OPT_DELETE, OPT_FOLLOW };

static const struct option_spec options[] = {
	[OPT_MAX] = { "max", &count_type, .help = "up to N messages (1; all with --follow)" },
	[OPT_WAIT] = { "wait", &endless_duration_type,
		       .help = "wait this long for a message (the queue's wait)" },
	[OPT_VISIBILITY] = { "visibility", &duration_type,
			     .help = "length of the leases (the queue's visibility)" },
	[OPT_DELETE] = { "delete", .help = "delete each message once it is written out" },
	[OPT_FOLLOW] = { "follow", .help = "go on until a signal, --max, or an empty --wait" },
	{}
};

/* Not a local, because the signal handlers need it. */
static struct {
	struct queue queue;
	bool json, delete, follow;
	uint64_t visibility_ns;
	struct sqsq_message messages[SQSQ_BATCH_MAX];
	struct sqsq_lease_op leases[SQSQ_BATCH_MAX];
	unsigned int lease_count;
} receiver;

static volatile sig_atomic_t stop_signal;

/* No call waits on a non-blocking descriptor, so a signal just before one is not missed. */
static void stop(int signal_number)
{
	int saved_errno = errno;

	stop_signal = signal_number;
	fcntl(sqsq_fd(receiver.queue.handle), F_SETFL, O_NONBLOCK);
	errno = saved_errno;
}

/* Nothing but an ioctl, and so safe in a handler. A lease that is lost shows at its delete. */
static void end_leases_in(uint64_t visibility_ns)
{
	for (unsigned int i = 0; i < receiver.lease_count; i++)
		receiver.leases[i].visibility_ns = visibility_ns;
	sqsq_change_visibility_batch(receiver.queue.handle, receiver.leases, receiver.lease_count);
	for (unsigned int i = 0; i < receiver.lease_count; i++)
		receiver.leases[i].visibility_ns = 0;
}

static void renew_leases(int signal_number)
{
	int saved_errno = errno;

	(void)signal_number;
	end_leases_in(receiver.visibility_ns);
	errno = saved_errno;
}

/* The first signal lets the batch in hand be written and deleted. A second one kills. */
static void catch_signals(void)
{
	static const int stoppers[] = { SIGINT, SIGTERM, SIGHUP };
	struct sigaction action = { .sa_handler = stop, .sa_flags = SA_RESTART | SA_RESETHAND };
	struct sigaction inherited;

	for (size_t i = 0; i < ARRAY_SIZE(stoppers); i++) {
		sigaction(stoppers[i], NULL, &inherited);
		if (inherited.sa_handler != SIG_IGN)
			sigaction(stoppers[i], &action, NULL);
	}
	action = (struct sigaction){ .sa_handler = renew_leases, .sa_flags = SA_RESTART };
	sigaction(SIGALRM, &action, NULL);
}

/* A slow reader can block a write for longer than a lease, which would print messages twice. */
static void keep_leases(bool keep)
{
	struct timespec period = to_timespec(MAX(receiver.visibility_ns / 3, RENEWAL_MIN_NS));
	struct itimerval timer = {};

	if (!receiver.delete || !receiver.visibility_ns)
		return;
	if (keep) {
		TIMESPEC_TO_TIMEVAL(&timer.it_value, &period);
		timer.it_interval = timer.it_value;
	}
	setitimer(ITIMER_REAL, &timer, NULL);
}

static void print_message(const struct sqsq_message *message)
{
	char handle[SQSQ_HANDLE_TEXT_SIZE];

	if (receiver.json) {
		print_message_json(message, true);
		return;
	}
	if (!receiver.delete) {
		fputs(sqsq_format_handle(handle, &message->handle), stdout);
		putchar('\t');
	}
	print_bytes(message->body, message->body_len);
	putchar('\n');
}

static void write_batch(unsigned int count)
{
	int error;

	for (unsigned int i = 0; i < count; i++)
		receiver.leases[i].handle = receiver.messages[i].handle;
	receiver.lease_count = count;

	keep_leases(true);
	for (unsigned int i = 0; i < count; i++)
		print_message(&receiver.messages[i]);
	error = flush_output();
	keep_leases(false);

	if (error) {
		end_leases_in(0);
		report("%s: " COUNT_FORMAT " not written in full went back to the queue",
		       receiver.queue.name, COUNT_OF(count, "message"));
		finish_output();
	}
	if (!receiver.delete)
		receiver.lease_count = 0;
}

/* Returns whether every message of the last batch is gone from the queue. */
static bool check_deletes(void)
{
	unsigned int failed = 0, late = 0;
	int error = 0;

	for (unsigned int i = 0; i < receiver.lease_count; i++) {
		int status = receiver.leases[i].status;

		late += status == SQSQ_LATE || status == SQSQ_GONE;
		if (status < 0 && !failed++)
			error = status;
	}
	receiver.lease_count = 0;
	if (late)
		report("%s: warning: " COUNT_FORMAT " came late, so another consumer may have had "
		       "the same; use a longer --visibility",
		       receiver.queue.name, COUNT_OF(late, "delete"));
	if (failed) {
		char *why = explain(error, receiver.queue.name);

		report("%s: " COUNT_FORMAT " written but not deleted: %s", receiver.queue.name,
		       COUNT_OF(failed, "message"), why);
		free(why);
	}
	return !failed;
}

static bool delete_last_batch(void)
{
	if (receiver.lease_count)
		sqsq_delete_batch(receiver.queue.handle, receiver.leases, receiver.lease_count);
	return check_deletes();
}

/* Returns how many messages came or -EINTR, or exits. */
static int next_batch(struct sqsq_receive_options *request, uint64_t wanted, bool first)
{
	int count;

	request->deletes = receiver.leases;
	request->delete_count = receiver.lease_count;
	count = sqsq_receive(receiver.queue.handle, receiver.messages, MIN(wanted, SQSQ_BATCH_MAX),
			     request);
	/* With messages in hand, the limit is only the end of them. */
	if (count == -SQSQ_E_IN_FLIGHT && (!first || stop_signal))
		count = 0;
	if (count < 0 && count != -EINTR) {
		/* It may have failed before it came to the deletes. */
		if (receiver.leases[0].status == SQSQ_PENDING)
			delete_last_batch();
		check(count, receiver.queue.name);
	}
	/* To go on could print the same messages without end. The close releases the new ones. */
	if (!check_deletes())
		exit(EXIT_FAILURE);
	return count;
}

static uint64_t receive_messages(struct sqsq_receive_options *request, uint64_t max)
{
	uint64_t total = 0, first_lease_end = 0;

	while (total < max && !stop_signal) {
		int count = next_batch(request, max - total, !total);

		if (count == -EINTR)
			continue;
		if (!count)
			break;
		if (!total)
			first_lease_end = now_ns(CLOCK_MONOTONIC) + receiver.visibility_ns;
		write_batch(count);
		total += count;
		if (receiver.follow)
			continue;
		/* After that, what comes may be what has just been printed. */
		if (!receiver.delete && now_ns(CLOCK_MONOTONIC) >= first_lease_end)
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
	uint64_t max = given[OPT_FOLLOW].given ? UINT64_MAX : 1, total;

	receiver.json = call->json;
	receiver.delete = given[OPT_DELETE].given;
	receiver.follow = given[OPT_FOLLOW].given;
	/* Nobody else learns the handles under --delete, so the leases need not outlive a kill. */
	receiver.queue = open_queue(call, SQSQ_READ |
					  (receiver.delete ? SQSQ_RELEASE_ON_CLOSE : 0));
	receiver.visibility_ns = given[OPT_VISIBILITY].given ? given[OPT_VISIBILITY].number :
				 stat_queue(&receiver.queue).settings.visibility_ns;
	request.visibility_ns = receiver.visibility_ns;
	if (receiver.follow && !given[OPT_WAIT].given)
		request.wait_ns = SQSQ_FOREVER;

	catch_signals();
	total = receive_messages(&request, given[OPT_MAX].given ? given[OPT_MAX].number : max);
	if (!delete_last_batch())
		return EXIT_FAILURE;
	/* A signal is how --follow is meant to end. Anywhere else the shell should see it. */
	if (stop_signal && !receiver.follow)
		raise(stop_signal);
	return total || stop_signal ? EXIT_SUCCESS : EXIT_NOTHING;
}

const struct command receive_command = {
	.name = "receive", .operands = "NAME", .min_operands = 1, .max_operands = 1,
	.summary = "Lease messages and print them",
	.details = "Each line is a handle, a tab and a body, or with --delete the body alone. Use\n"
		   "--json for bodies that may hold newlines, and to see groups, flags and\n"
		   "attributes. A message comes back unless it is deleted before its lease ends.\n"
		   "The exit status is 3 if there was nothing to receive.\n",
	.options = options, .run = run_receive,
};
