// SPDX-License-Identifier: GPL-2.0
/*
 * A batch is printed into memory first, so that the end of each message in the
 * output is known. A message has been passed on once the reader has taken that byte.
 */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/time.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/json/write.h"
#include "common/output.h"
#include "common/report.h"
#include "common/stop.h"
#include "common/streams.h"
#include "delivery.h"
#include "message.h"

#define TICK_MIN_NS	(10 * SQSQ_MSEC)
#define TICK_MAX_NS	(250 * SQSQ_MSEC)
#define POLL_MIN_NS	(20 * SQSQ_USEC)
#define POLL_MAX_NS	(100 * SQSQ_MSEC)
/* A reader that takes nothing for this long has stalled. */
#define STALL_NS	(2 * SQSQ_SEC)
#define SILENT_WAIT_NS	(5 * SQSQ_SEC)

/* The moments of one batch's delivery, on the monotonic clock. */
struct times {
	uint64_t now, written, taken, renewed;
};

static void print_message(struct delivery *delivery, const struct sqsq_message *message)
{
	char handle[SQSQ_HANDLE_TEXT_SIZE];
	struct buffer *out = &delivery->text;

	if (delivery->json) {
		begin_json(out);
		put_message(out, message, true);
		end_json(out);
	} else {
		if (!delivery->delete) {
			buffer_add_string(out, sqsq_format_handle(handle, &message->handle));
			buffer_add_string(out, "\t");
		}
		add_for_output(out, message->body, message->body_len);
	}
	buffer_add_string(out, "\n");
}

static int print_batch(struct delivery *delivery, const struct sqsq_message *messages)
{
	delivery->text.len = 0;
	for (unsigned int i = 0; i < delivery->count && !delivery->text.failed; i++) {
		print_message(delivery, &messages[i]);
		delivery->ends[i] = delivery->text.len;
	}
	return delivery->text.failed ? ENOMEM : 0;
}

/* ---- Leases ------------------------------------------------------------ */

static void note_leases(struct delivery *delivery, const struct sqsq_message *messages,
			unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		delivery->leases[i] = (struct sqsq_lease_op){ .handle = messages[i].handle };
	delivery->settled = delivery->passed = 0;
	delivery->count = count;
	delivery->rebinds = sqsq_rebinds(delivery->queue.handle);
}

/* Acts on those not passed on. A lease that is lost shows at its delete. */
static void change_leases(struct delivery *delivery, uint64_t visibility_ns, uint16_t flags)
{
	static struct sqsq_lease_op changes[SQSQ_BATCH_MAX];
	unsigned int count = 0;

	for (unsigned int i = delivery->passed; i < delivery->count; i++)
		changes[count++] = (struct sqsq_lease_op){
			.handle = delivery->leases[i].handle,
			.visibility_ns = visibility_ns,
			.flags = flags,
		};
	if (count)
		sqsq_change_visibility_batch(delivery->queue.handle, changes, count);
}

void hand_back_messages(struct delivery *delivery, const struct sqsq_message *messages,
			unsigned int count)
{
	note_leases(delivery, messages, count);
	change_leases(delivery, 0, SQSQ_LEASE_UNCOUNTED);
}

struct sqsq_lease_op *due_deletes(struct delivery *delivery, unsigned int *count)
{
	unsigned int first = delivery->settled;

	while (first < delivery->passed && delivery->leases[first].status != SQSQ_PENDING)
		first++;
	*count = delivery->passed - first;
	return delivery->leases + first;
}

/* The outcomes are left for settle_deletes(), since a report could block. */
static void make_deletes(struct delivery *delivery)
{
	unsigned int count;
	struct sqsq_lease_op *deletes = due_deletes(delivery, &count);

	if (count)
		sqsq_delete_batch(delivery->queue.handle, deletes, count);
}

bool settle_deletes(struct delivery *delivery)
{
	unsigned int failed = 0, late = 0;
	int error = 0;

	make_deletes(delivery);
	for (; delivery->settled < delivery->passed; delivery->settled++) {
		int status = delivery->leases[delivery->settled].status;

		late += status == SQSQ_LATE || status == SQSQ_GONE;
		if (status < 0 && !failed++)
			error = status;
	}
	if (late)
		report("%s: warning: " COUNT_FORMAT " came late, so another consumer may have had "
		       "the same; use a longer --visibility",
		       delivery->queue.name, COUNT_OF(late, "delete"));
	if (failed && delivery->rebinds != sqsq_rebinds(delivery->queue.handle)) {
		report("%s: warning: " COUNT_FORMAT " written before a restart will come again",
		       delivery->queue.name, COUNT_OF(failed, "message"));
		return true;
	}
	if (failed) {
		char *why = explain(error, delivery->queue.name);

		report("%s: " COUNT_FORMAT " written but not deleted: %s", delivery->queue.name,
		       COUNT_OF(failed, "message"), why);
		free(why);
	}
	return !failed;
}

/* A slow reader can take longer than a lease, which would deliver messages twice. */
static void tend_leases(struct delivery *delivery, struct times *times)
{
	uint64_t period = MIN(delivery->visibility_ns / 3, SQSQ_SEC);

	if (!delivery->delete || !period || times->now - times->renewed < period)
		return;
	times->renewed = times->now;
	make_deletes(delivery);
	change_leases(delivery, delivery->visibility_ns, 0);
}

/* ---- Writing ----------------------------------------------------------- */

static void interrupt_write(int signal_number)
{
	(void)signal_number;
}

/* The ticks interrupt a blocked write, so that leases and signals are attended to. */
static void start_ticks(uint64_t visibility_ns)
{
	struct timespec period = to_timespec(MIN(MAX(visibility_ns / 6, TICK_MIN_NS), TICK_MAX_NS));
	struct itimerval timer;
	static bool caught;

	if (!caught)
		sigaction(SIGALRM, &(struct sigaction){ .sa_handler = interrupt_write }, NULL);
	caught = true;
	TIMESPEC_TO_TIMEVAL(&timer.it_value, &period);
	timer.it_interval = timer.it_value;
	setitimer(ITIMER_REAL, &timer, NULL);
}

static void stop_ticks(void)
{
	setitimer(ITIMER_REAL, &(struct itimerval){}, NULL);
}

/* How many messages end within the first @len bytes, of which @known do for certain. */
static unsigned int messages_within(const struct delivery *delivery, size_t len, unsigned int known)
{
	while (known < delivery->count && delivery->ends[known] <= len)
		known++;
	return known;
}

/*
 * A pipe takes up to PIPE_BUF bytes whole or not at all. With whole messages in such
 * pieces, neither a stop nor another writer of the pipe cuts a line of that size.
 */
static int write_more(struct delivery *delivery)
{
	struct reader *reader = &delivery->reader;
	size_t start = reader->written, end = delivery->text.len;

	if (reader->kind == READER_PIPE) {
		unsigned int first = messages_within(delivery, start, delivery->passed);

		end = delivery->ends[messages_within(delivery, start + PIPE_BUF, first + 1) - 1];
	}
	return write_to_reader(reader, delivery->text.bytes + start, end - start);
}

/* Some programs wait for their child to exit before they read, which looks like a hang. */
static void explain_long_wait(struct delivery *delivery, uint64_t stalled_ns)
{
	delivery->has_read |= delivery->reader.taken > 0;
	if (delivery->has_read || stalled_ns < SILENT_WAIT_NS || !has_room(STDERR_FILENO, 0))
		return;
	delivery->has_read = true;
	report("%s: waiting for the reader of standard output; nothing is deleted until it reads",
	       delivery->queue.name);
}

/* Returns 0 once nothing is left to wait for, and otherwise as deliver() does. */
static int pass_on(struct delivery *delivery)
{
	struct reader *reader = &delivery->reader;
	uint64_t start = now_ns(CLOCK_MONOTONIC);
	struct times times = { start, start, start, start };

	for (;;) {
		bool writing = reader->written < delivery->text.len;
		uint64_t poll_ns = (times.now - times.written) / 4, stalled_ns;
		size_t taken = reader->taken;
		int error = writing ? write_more(delivery) :
			    wait_for_reader(reader, MIN(MAX(poll_ns, POLL_MIN_NS), POLL_MAX_NS));

		delivery->passed = messages_within(delivery, reader->taken, delivery->passed);
		if (error || delivery->passed == delivery->count)
			return error;

		times.now = now_ns(CLOCK_MONOTONIC);
		if (writing)
			times.written = times.now;
		if (reader->taken > taken)
			times.taken = times.now;
		stalled_ns = times.now - times.taken;
		if (stop_signal_count > 1 || (stop_signal && stalled_ns >= STALL_NS))
			return EINTR;
		tend_leases(delivery, &times);
		if (delivery->delete)
			explain_long_wait(delivery, stalled_ns);
		/* Nothing is lost if handles stay unread, and their leases are running out. */
		else if (!writing && stalled_ns >= MIN(STALL_NS, delivery->visibility_ns / 10))
			return 0;
	}
}

static void give_up(struct delivery *delivery, int error)
{
	bool still_readable = error == EINTR && delivery->reader.written > delivery->reader.taken;

	/* A reader that is still there can use the handles that wait for it. */
	if (still_readable && !delivery->delete)
		delivery->passed = messages_within(delivery, delivery->reader.written,
						   delivery->passed);
	if (delivery->passed == delivery->count)
		return;
	/* Before the report, which could block until these leases are over. */
	if (delivery->delete)
		make_deletes(delivery);
	change_leases(delivery, 0, SQSQ_LEASE_UNCOUNTED);
	report("%s: " COUNT_FORMAT " that nobody had read went back to the queue%s",
	       delivery->queue.name, COUNT_OF(delivery->count - delivery->passed, "message"),
	       still_readable && delivery->delete ? "; the reader may yet see some of them" : "");
}

int deliver(struct delivery *delivery, const struct sqsq_message *messages, unsigned int count)
{
	int error;

	note_leases(delivery, messages, count);
	start_reader(&delivery->reader);
	error = print_batch(delivery, messages);
	if (!error) {
		start_ticks(delivery->visibility_ns);
		error = pass_on(delivery);
		stop_ticks();
	}
	if (error)
		give_up(delivery, error);
	else
		delivery->has_read = true;
	if (!delivery->delete)
		delivery->settled = delivery->passed;
	return error;
}
