// SPDX-License-Identifier: GPL-2.0
/*
 * A consumer receives one message, runs its job, and then deletes, rejects or releases the
 * message. Its descriptors release their leases when they close, and they close only after
 * the job's last process has gone. So no message returns while something still works on it.
 *
 * A delivery counts towards max-receives only if the message may have caused the failure.
 * If the cause lies with the worker, the message is handed back uncounted.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/report.h"
#include "consumer.h"
#include "forward.h"
#include "job_output.h"
#include "sources.h"
#include "variables.h"
#include "work_signals.h"

/* A renewal that fails also shows that an operator has taken the message away. */
#define RENEWAL_PERIOD	SQSQ_SEC
#define WATCH_PERIOD	SQSQ_SEC
/* The time from SIGTERM to SIGKILL. It is short if another consumer may have the message. */
#define GRACE		(5 * SQSQ_SEC)
#define SHORT_GRACE	SQSQ_SEC
/* The pause between tries to start a job while the system is short of processes or memory. */
#define SHORTAGE_PAUSE	SQSQ_SEC
/* How much later than its job the worker may get the SIGTERM of a shutdown. */
#define SHUTDOWN_LAG	SQSQ_SEC
/* A wait for room in a target is reported once it has lasted this long. */
#define SILENT_WAIT	(2 * SQSQ_SEC)

/* This is not a local variable, because the exit handler needs it. */
static struct {
	const struct work_order *order;
	struct sources sources;
	struct forwarder forwarder;
	const struct attempt *unstarted;	/* a delivery whose job has not started */
	int shortage;		/* the errno for which the last job could not start, or 0 */
} self;

enum ending { ENDED_BY_ITSELF, TIMED_OUT, STOPPED };

/* One delivery of a message. Times are monotonic. */
struct attempt {
	struct queue queue;
	uint64_t lease_ns;
	struct sqsq_message message;
	struct job job;
	uint64_t received_at, renew_at;
	uint64_t stop_at;	/* when the job gets SIGTERM */
	uint64_t kill_at;	/* and SIGKILL; SQSQ_FOREVER until it is being stopped */
	int lease_error;	/* why the lease is lost, or 0 */
	enum ending ending;	/* of the program's own process */
	bool wrote_too_much;	/* for a target of --forward */
};

void bind_consumer(const struct work_order *order)
{
	self.order = order;
	bind_sources(&self.sources, &order->sources);
	bind_targets(&self.forwarder, &order->targets);
}

/* Returns false when it is time to end. */
static bool next_message(struct attempt *attempt, bool watches)
{
	bool until_empty = self.order->until_empty;
	uint64_t wait_ns = until_empty ? 0 : SQSQ_FOREVER;
	const struct source *source;

	while (!(source = receive_next(&self.sources, &attempt->message, wait_ns))) {
		if (told.draining || (until_empty && are_worked_off(&self.sources)))
			return false;
		wait_ns = until_empty && watches ? WATCH_PERIOD : SQSQ_FOREVER;
	}
	attempt->queue = source->queue;
	attempt->lease_ns = source->lease_ns;
	self.unstarted = attempt;
	return !told.aborting && !told.orphaned;
}

/* This also runs at exit, which covers every way to fail before a job starts. */
static void hand_back_unstarted(void)
{
	if (self.unstarted)
		sqsq_hand_back(self.unstarted->queue.handle, &self.unstarted->message.handle);
	self.unstarted = NULL;
}

static uint64_t lease_time_left(const struct attempt *attempt)
{
	uint64_t end = attempt->received_at + SQSQ_VISIBILITY_MAX - RENEWAL_PERIOD;

	return end - MIN(now_ns(CLOCK_MONOTONIC), end);
}

/* No lease outlasts SQSQ_VISIBILITY_MAX, so we give up while there is time to stop the job. */
static int renew_lease(const struct attempt *attempt)
{
	uint64_t left_ns = lease_time_left(attempt);

	if (left_ns < LEASE_MIN)
		return -SQSQ_E_LEASE_CAP;
	return sqsq_change_visibility(attempt->queue.handle, &attempt->message.handle,
				      MIN(attempt->lease_ns, left_ns));
}

static void stop_job(struct attempt *attempt, uint64_t now, uint64_t grace_ns)
{
	if (attempt->kill_at == SQSQ_FOREVER) {
		if (attempt->job.leader)
			attempt->ending = now >= attempt->stop_at ? TIMED_OUT : STOPPED;
		if (grace_ns)
			signal_job(&attempt->job, SIGTERM);
	}
	attempt->kill_at = MIN(attempt->kill_at, now + grace_ns);
}

static void tend_lease(struct attempt *attempt, uint64_t now)
{
	if (!attempt->lease_error && now >= attempt->renew_at) {
		attempt->lease_error = MIN(renew_lease(attempt), 0);
		attempt->renew_at = attempt->lease_error ? SQSQ_FOREVER : now + RENEWAL_PERIOD;
	}
}

/* Renews the lease and signals the job if that is due. Returns the time of the next such step. */
static uint64_t tend_job(struct attempt *attempt, uint64_t now)
{
	tend_lease(attempt, now);
	/* Processes that the program left behind, such as a logger, get a moment to finish. */
	if (!attempt->job.leader)
		attempt->stop_at = MIN(attempt->stop_at, now + SHORT_GRACE);

	if (told.orphaned)
		stop_job(attempt, now, 0);
	else if (attempt->lease_error)
		stop_job(attempt, now, SHORT_GRACE);
	else if (told.aborting || attempt->wrote_too_much || now >= attempt->stop_at)
		stop_job(attempt, now, GRACE);

	if (attempt->kill_at == SQSQ_FOREVER)
		return MIN(attempt->renew_at, attempt->stop_at);
	if (now < attempt->kill_at)
		return MIN(attempt->renew_at, attempt->kill_at);
	signal_job(&attempt->job, SIGKILL);
	return now + KILL_PERIOD;
}

/* A shortage may pass by itself. Any other error would fail every job, so it ends the worker. */
static void give_up_start(const struct attempt *attempt, int error)
{
	const char *command = self.order->program.argv[0], *queue = attempt->queue.name;

	hand_back_unstarted();
	if (error != EAGAIN && error != ENOMEM && error != ENOSPC && error != ENFILE &&
	    error != ETXTBSY)
		fail("cannot run '%s' any more: %s; the message goes back to %s", command,
		     error == EFBIG ? "the body is too large for 'ulimit -f'" : strerror(error),
		     queue);
	if (error != self.shortage)
		report("cannot start '%s' for now: %s; messages wait in %s", command,
		       error == EAGAIN ? "too many processes" : strerror(error), queue);
	self.shortage = error;
	wait_for_drain(SHORTAGE_PAUSE);
}

static _Noreturn void fail_for_output(const struct attempt *attempt, struct output_fault fault)
{
	hand_back_unstarted();
	fail("%s; the other messages stay in %s", describe_output_fault(fault),
	     attempt->queue.name);
}

/* Returns 0 or an errno. */
static int launch(struct attempt *attempt)
{
	const struct sqsq_message *message = &attempt->message;
	int output = self.forwarder.count ? open_output(&self.forwarder) : STDOUT_FILENO, error;

	if (output < 0)
		return -output;
	error = start_job(&attempt->job, &self.order->program,
			  job_environment(attempt->queue.name, message), message->body,
			  message->body_len, output);
	if (self.forwarder.count)
		close(output);
	if (error)
		close_output(&self.forwarder);
	return error;
}

/* Returns whether the job has started. If not, the message has been handed back. */
static bool start_attempt(struct attempt *attempt)
{
	const struct work_order *order = self.order;
	struct output_fault fault = find_closed_output(self.forwarder.count);
	uint64_t now = now_ns(CLOCK_MONOTONIC);
	int error;

	if (fault.error)
		fail_for_output(attempt, fault);
	attempt->received_at = now;
	attempt->renew_at = now + RENEWAL_PERIOD;
	attempt->stop_at = order->timeout_ns ? now + order->timeout_ns : SQSQ_FOREVER;
	attempt->kill_at = SQSQ_FOREVER;
	error = launch(attempt);
	if (error) {
		give_up_start(attempt, error);
		return false;
	}
	self.unstarted = NULL;
	if (self.shortage)
		report("'%s' starts again", order->program.argv[0]);
	self.shortage = 0;
	return true;
}

static void wait_for_job(struct attempt *attempt)
{
	bool alive;

	do {
		uint64_t now = now_ns(CLOCK_MONOTONIC), due = tend_job(attempt, now);
		struct pollfd files[] = {
			/* With no events, poll reports only a stopped or destroyed queue. */
			{ .fd = attempt->lease_error ? -1 : sqsq_fd(attempt->queue.handle) },
			{ .fd = self.forwarder.pipe, .events = POLLIN },
		};

		wait_for_any(files, ARRAY_SIZE(files), due - now);
		if (files[0].revents)
			attempt->renew_at = 0;
		/* In this order, the last round reads all that the job has written. */
		alive = job_is_alive(&attempt->job);
		attempt->wrote_too_much = !collect_output(&self.forwarder);
	} while (alive);
	close_output(&self.forwarder);
}

static void report_attempt(const struct attempt *attempt, const char *outcome, const char *detail)
{
	const struct sqsq_message *message = &attempt->message;
	int status = attempt->job.status;
	char id[SQSQ_ID_TEXT_SIZE], *end;

	if (attempt->ending != ENDED_BY_ITSELF)
		end = format_text(attempt->ending == TIMED_OUT ? "timed out" : "was stopped");
	else if (WIFSIGNALED(status))
		end = format_text("died of signal %d (%s)", WTERMSIG(status),
				  strsignal(WTERMSIG(status)));
	else
		end = format_text("exited with %d", WEXITSTATUS(status));
	report("%s: message %s%s%s, delivery %" PRIu32 ": the job %s; %s%s", attempt->queue.name,
	       sqsq_format_id(id, &message->id), *message->group ? " of group " : "",
	       message->group, message->receive_count, end, outcome, detail);
	free(end);
}

static uint64_t back_off_after(uint32_t deliveries)
{
	const struct back_off *rule = &self.order->back_off;
	uint64_t wait_ns = rule->first_ns;

	while (--deliveries && wait_ns < rule->max_ns)
		wait_ns *= 2;
	wait_ns = MIN(wait_ns, rule->max_ns);
	if (rule->jitter)
		wait_ns -= arc4random_uniform(wait_ns / 2 / SQSQ_MSEC + 1) * SQSQ_MSEC;
	return wait_ns;
}

/*
 * The message stays leased during its back-off, which keeps its FIFO group waiting too.
 * That lease no longer belongs to our descriptor, so it outlasts the worker.
 */
static int retry(const struct attempt *attempt)
{
	const struct sqsq_message *message = &attempt->message;
	bool last = message->flags & SQSQ_MSG_LAST_DELIVERY;
	uint64_t wait_ns = MIN(back_off_after(message->receive_count), lease_time_left(attempt));
	int result = last ? sqsq_change_visibility(attempt->queue.handle, &message->handle, 0) :
			    sqsq_back_off(attempt->queue.handle, &message->handle, wait_ns);
	char text[VALUE_TEXT_SIZE];

	if (result >= 0 && last)
		report_attempt(attempt, "that was its last delivery", "");
	else if (result >= 0)
		report_attempt(attempt, "retry in ", format_value(&duration_type, wait_ns, text));
	return result;
}

/*
 * Hands the message back uncounted. Under max-receives 1 the delivery counts all the same,
 * because the job may have done its work, and that setting promises that it is not done twice.
 */
static int excuse(const struct attempt *attempt)
{
	struct sqsq_stat stat;
	int result = sqsq_get_stat(attempt->queue.handle, &stat);

	if (result >= 0 && stat.settings.max_receives == 1)
		return retry(attempt);
	result = sqsq_hand_back(attempt->queue.handle, &attempt->message.handle);
	if (result >= 0)
		report_attempt(attempt, "released, and the delivery does not count", "");
	return result;
}

static bool exited_with(const struct attempt *attempt, int code)
{
	int status = attempt->job.status;

	return attempt->ending == ENDED_BY_ITSELF && WIFEXITED(status) &&
	       WEXITSTATUS(status) == code;
}

/* A service manager may send its SIGTERM to every process, in any order. */
static bool was_ended_by_shutdown(const struct attempt *attempt)
{
	int status = attempt->job.status;
	bool terminated = (WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM) ||
			  exited_with(attempt, 128 + SIGTERM);

	if (attempt->ending != ENDED_BY_ITSELF)
		return attempt->ending == STOPPED;
	wait_for_drain(terminated ? SHUTDOWN_LAG : 0);
	return told.shutting_down || (told.draining && terminated);
}

static int reject(const struct attempt *attempt, const char *detail)
{
	int result = sqsq_reject(attempt->queue.handle, &attempt->message.handle);

	if (result >= 0)
		report_attempt(attempt, "rejected", detail);
	return result;
}

/* A retry would most likely write as much again, so the message is set aside for an operator. */
static int reject_for_size(const struct attempt *attempt, const struct queue *target, int error)
{
	const char *setting = error == -SQSQ_E_TOO_BIG ? "max-message" : "max-bytes";
	char *detail = format_text(", as its output is too large for %s; raise its --%s",
				   target->name, setting);
	int result = reject(attempt, detail);

	free(detail);
	return result;
}

static bool is_temporary(int error)
{
	return error == -SQSQ_E_FULL || error == -SQSQ_E_USER_QUOTA || error == -ENOMEM ||
	       error == -SQSQ_E_MODULE_QUOTA || error == -SQSQ_E_NO_KEEPER;
}

/* Repeats the exchange, and keeps the lease, for as long as there is no room for the output. */
static int forward_when_possible(struct attempt *attempt, const struct queue **refuser)
{
	uint64_t report_at = now_ns(CLOCK_MONOTONIC) + SILENT_WAIT;

	for (;;) {
		int error = forward_output(&self.forwarder, &attempt->queue, &attempt->message,
					   refuser);
		uint64_t now = now_ns(CLOCK_MONOTONIC);

		if (!is_temporary(error) || told.draining)
			return error;
		tend_lease(attempt, now);
		if (attempt->lease_error)
			return error;
		if (now >= report_at) {
			report("%s: %s; the output of a job is waiting",
			       (*refuser ?: &attempt->queue)->name, sqsq_strerror(error));
			report_at = SQSQ_FOREVER;
		}
		wait_for(error == -SQSQ_E_FULL && *refuser ? sqsq_fd((*refuser)->handle) : -1,
			 POLLOUT, attempt->renew_at - now);
	}
}

static int forward(struct attempt *attempt)
{
	const struct queue *refuser;
	int error = forward_when_possible(attempt, &refuser), result;

	if (error == -SQSQ_E_UNSAVED) {
		report_attempt(attempt, "forwarded, but the keeper has not confirmed that", "");
		return 0;
	}
	if (!refuser)
		return is_temporary(error) ? excuse(attempt) : error;
	if (error == -SQSQ_E_TOO_BIG || error == -SQSQ_E_NEVER_FITS)
		return reject_for_size(attempt, refuser, error);
	report("%s: cannot forward a job's output: %s", refuser->name, sqsq_strerror(error));
	result = excuse(attempt);
	if (result >= 0 && !is_temporary(error))
		exit(means_unbound(error) ? EXIT_UNBOUND : EXIT_FAILURE);
	return result;
}

static int settle(struct attempt *attempt, bool output_failed)
{
	int result;

	if (attempt->wrote_too_much)
		return reject_for_size(attempt, self.forwarder.strictest, -SQSQ_E_TOO_BIG);
	if (exited_with(attempt, EX_OK) && self.forwarder.len)
		return forward(attempt);
	if (exited_with(attempt, EX_OK)) {
		result = sqsq_delete(attempt->queue.handle, &attempt->message.handle);
		if (result == SQSQ_LATE)
			report_attempt(attempt, "deleted late, so it may have run twice", "");
		return result;
	}
	if (exited_with(attempt, EX_DATAERR) && !output_failed)
		return reject(attempt, "");
	if (attempt->lease_error)
		return attempt->lease_error;
	return output_failed || was_ended_by_shutdown(attempt) ? excuse(attempt) : retry(attempt);
}

/* A reader that takes nothing, such as a pager, may start to read again. */
static void wait_for_reader(struct output_fault fault)
{
	char *text = describe_output_fault(fault);

	report("%s; waiting for it", text);
	free(text);
	while (!told.draining && !wait_for(fault.stream, POLLOUT, SQSQ_FOREVER))
		;
}

static void finish_attempt(struct attempt *attempt)
{
	struct output_fault fault = {};
	int result;

	if (!exited_with(attempt, EX_OK) && attempt->ending != STOPPED)
		fault = find_output_fault(self.forwarder.count);
	result = settle(attempt, fault.error);
	if (result < 0)
		report_attempt(attempt, "its lease is lost: ", sqsq_strerror(result));
	if (means_unbound(result))
		exit(EXIT_UNBOUND);
	if (fault.error == EAGAIN)
		wait_for_reader(fault);
	else if (fault.error)
		fail_for_output(attempt, fault);
}

void consume(bool watches)
{
	catch_work_signals(sqsq_fd(self.sources.list[0].queue.handle));
	become_parent_of_jobs();
	if (atexit(hand_back_unstarted) != 0)
		fail("cannot prepare to run jobs: out of memory");
	for (;;) {
		struct attempt attempt = {};

		if (!next_message(&attempt, watches))
			exit(EXIT_SUCCESS);
		if (!start_attempt(&attempt))
			continue;
		wait_for_job(&attempt);
		finish_attempt(&attempt);
	}
}
