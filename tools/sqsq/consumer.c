// SPDX-License-Identifier: GPL-2.0
/*
 * Receive one message, run its job, settle it. The descriptor releases its leases
 * when it closes, and it closes only after the job's last process has gone. So a
 * message is never given back while something is still at work on it.
 *
 * A delivery counts towards max-receives only if the message may be to blame. After
 * trouble of the worker's own, the message is handed back.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/queue.h"
#include "common/report.h"
#include "consumer.h"
#include "job_output.h"
#include "variables.h"

/* A renewal is also how we learn that an operator has taken the message away. */
#define RENEWAL_PERIOD	SQSQ_SEC
/* A shorter lease would gain nothing, since our death ends it, and load could lose it. */
#define LEASE_MIN	(10 * SQSQ_SEC)
#define BACK_OFF_MIN	SQSQ_SEC
#define BACK_OFF_MAX	(5 * SQSQ_MINUTE)
#define WATCH_PERIOD	SQSQ_SEC
/* From SIGTERM to SIGKILL. It is short once another consumer may have the message. */
#define GRACE		(5 * SQSQ_SEC)
#define SHORT_GRACE	SQSQ_SEC
/* Between tries to start a job while the system is short of something. */
#define SHORTAGE_PAUSE	SQSQ_SEC
/* How much later than its job the worker may get the SIGTERM of a shutdown. */
#define SHUTDOWN_LAG	SQSQ_SEC

/* Not a local, because the signal and exit handlers need it. */
static struct {
	const struct work_order *order;
	struct sqsq *queue;
	uint64_t lease_ns;
	sigset_t orders;	/* the signals that consumer.h names */
	int signals;		/* a signalfd for those and SIGCHLD */
	volatile sig_atomic_t draining, shutting_down, aborting, orphaned;
	const struct sqsq_handle *unstarted;	/* of a message whose job has not started */
	int shortage;		/* the errno for which the last job could not start, or 0 */
} self;

enum ending { ENDED_BY_ITSELF, TIMED_OUT, STOPPED };

/* One delivery of a message. Times are monotonic. */
struct attempt {
	struct sqsq_message message;
	struct job job;
	uint64_t received_at, renew_at;
	uint64_t stop_at;	/* when the job gets SIGTERM */
	uint64_t kill_at;	/* and SIGKILL; SQSQ_FOREVER until it is being stopped */
	int lease_error;	/* why the lease is lost, or 0 */
	enum ending ending;	/* of the program's own process */
};

static bool means_unbound(int error)
{
	return error == -SQSQ_E_DESTROYED || error == -SQSQ_E_STOPPED;
}

static int check_bound(int result)
{
	if (means_unbound(result))
		exit(EXIT_UNBOUND);
	return check(result, self.order->queue);
}

/* No receive waits on a non-blocking descriptor, so an order just before one is not missed. */
static void take_order(int signal_number)
{
	int saved_errno = errno;

	self.draining = true;
	self.shutting_down |= signal_number == SIGNAL_SHUTDOWN;
	self.aborting |= signal_number == SIGNAL_ABORT;
	self.orphaned |= signal_number == SIGNAL_ORPHANED;
	fcntl(sqsq_fd(self.queue), F_SETFL, O_NONBLOCK);
	errno = saved_errno;
}

void add_orders(sigset_t *signals)
{
	sigaddset(signals, SIGNAL_DRAIN);
	sigaddset(signals, SIGNAL_SHUTDOWN);
	sigaddset(signals, SIGNAL_ABORT);
	sigaddset(signals, SIGNAL_ORPHANED);
}

static void listen_for_orders(void)
{
	struct sigaction action = { .sa_handler = take_order };
	sigset_t all;

	sigemptyset(&self.orders);
	add_orders(&self.orders);
	action.sa_mask = self.orders;
	for (int signal_number = 1; signal_number < NSIG; signal_number++)
		if (sigismember(&self.orders, signal_number) > 0)
			sigaction(signal_number, &action, NULL);
	all = self.orders;
	sigaddset(&all, SIGCHLD);
	self.signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
	if (self.signals < 0)
		fail("cannot prepare to run jobs: %m");
}

/* Waits for a signal, or for @events of @file, and returns whether the file has any. */
static bool wait_for(int file, short events, uint64_t wait_ns)
{
	struct timespec limit = to_timespec(wait_ns);
	struct signalfd_siginfo signal;
	struct pollfd sources[] = {
		{ .fd = self.signals, .events = POLLIN },
		{ .fd = file, .events = events },
	};

	ppoll(sources, ARRAY_SIZE(sources), wait_ns == SQSQ_FOREVER ? NULL : &limit, NULL);
	while (sources[0].revents && read(self.signals, &signal, sizeof(signal)) > 0)
		if (signal.ssi_signo != SIGCHLD)
			take_order((int)signal.ssi_signo);
	return sources[1].revents;
}

static void wait_for_drain(uint64_t wait_ns)
{
	/* The SIGCHLD of a child that we have collected would cut the wait short. */
	wait_for(-1, 0, 0);
	if (wait_ns && !self.draining)
		wait_for(-1, 0, wait_ns);
}

static struct sqsq_stat read_stat(void)
{
	struct sqsq_stat stat;

	check_bound(sqsq_get_stat(self.queue, &stat));
	return stat;
}

void bind_consumer(const struct work_order *order)
{
	int error = sqsq_open(&self.queue, order->queue,
			      SQSQ_READ | SQSQ_RELEASE_ON_CLOSE | SQSQ_NO_SPIN, NULL);
	struct sqsq_stat stat;

	self.order = order;
	if (error == -SQSQ_E_NO_QUEUE || error == -ENODEV)
		exit(EXIT_UNBOUND);
	check_bound(error);
	stat = read_stat();
	if (stat.info.id != self.order->queue_id)
		exit(EXIT_UNBOUND);
	self.lease_ns = MAX(stat.settings.visibility_ns, LEASE_MIN);
}

/* Whether all that is left is held, or waits behind a hold. A pause is only for a while. */
static bool is_worked_off(void)
{
	struct sqsq_stat stat = read_stat();
	const struct sqsq_gauges *now = &stat.gauges;

	if (now->in_flight || now->delayed)
		return false;
	return !now->visible || (!now->available_groups && !now->paused_groups);
}

static bool receive_one(struct sqsq_message *message, uint64_t wait_ns)
{
	struct sqsq_receive_options request = {
		.wait_ns = wait_ns,
		.visibility_ns = self.lease_ns,
		.flags = SQSQ_WAIT_GIVEN,
	};
	int count = 0;

	sigprocmask(SIG_UNBLOCK, &self.orders, NULL);
	if (!self.draining)
		count = sqsq_receive(self.queue, message, 1, &request);
	sigprocmask(SIG_BLOCK, &self.orders, NULL);
	return count != -EINTR && count != -SQSQ_E_IN_FLIGHT && check_bound(count) > 0;
}

/* Returns false when it is time to end. */
static bool next_message(struct sqsq_message *message, bool watches)
{
	bool until_empty = self.order->until_empty;
	uint64_t wait_ns = until_empty ? 0 : SQSQ_FOREVER;

	while (!receive_one(message, wait_ns)) {
		if (self.draining || (until_empty && is_worked_off()))
			return false;
		wait_ns = until_empty && watches ? WATCH_PERIOD : SQSQ_FOREVER;
	}
	self.unstarted = &message->handle;
	return !self.aborting && !self.orphaned;
}

/* It also runs at exit, which covers every way to fail before a job starts. */
static void hand_back_unstarted(void)
{
	if (self.unstarted)
		sqsq_hand_back(self.queue, self.unstarted);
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
	return sqsq_change_visibility(self.queue, &attempt->message.handle,
				      MIN(self.lease_ns, left_ns));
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

/* Does what is due, and returns when something next will be. */
static uint64_t tend_job(struct attempt *attempt, uint64_t now)
{
	if (!attempt->lease_error && now >= attempt->renew_at) {
		attempt->lease_error = MIN(renew_lease(attempt), 0);
		attempt->renew_at = attempt->lease_error ? SQSQ_FOREVER : now + RENEWAL_PERIOD;
	}
	/* What the program left behind, such as a logger, gets a moment to finish. */
	if (!attempt->job.leader)
		attempt->stop_at = MIN(attempt->stop_at, now + SHORT_GRACE);

	if (self.orphaned)
		stop_job(attempt, now, 0);
	else if (attempt->lease_error)
		stop_job(attempt, now, SHORT_GRACE);
	else if (self.aborting || now >= attempt->stop_at)
		stop_job(attempt, now, GRACE);

	if (attempt->kill_at == SQSQ_FOREVER)
		return MIN(attempt->renew_at, attempt->stop_at);
	if (now < attempt->kill_at)
		return MIN(attempt->renew_at, attempt->kill_at);
	signal_job(&attempt->job, SIGKILL);
	return now + KILL_PERIOD;
}

/* Waits out what may pass by itself. Anything else would fail every job, and ends the worker. */
static void give_up_start(int error)
{
	const char *command = self.order->program.argv[0], *queue = self.order->queue;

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

static _Noreturn void fail_for_output(struct output_fault fault)
{
	hand_back_unstarted();
	fail("%s; the other messages stay in %s", describe_output_fault(fault), self.order->queue);
}

/* Returns whether the job has started. If not, the message has been handed back. */
static bool start_attempt(struct attempt *attempt)
{
	const struct work_order *order = self.order;
	const struct sqsq_message *message = &attempt->message;
	struct output_fault fault = find_closed_output();
	uint64_t now = now_ns(CLOCK_MONOTONIC);
	int error;

	if (fault.error)
		fail_for_output(fault);
	attempt->received_at = now;
	attempt->renew_at = now + RENEWAL_PERIOD;
	attempt->stop_at = order->timeout_ns ? now + order->timeout_ns : SQSQ_FOREVER;
	attempt->kill_at = SQSQ_FOREVER;
	error = start_job(&attempt->job, &order->program, job_environment(order->queue, message),
			  message->body, message->body_len);
	if (error) {
		give_up_start(error);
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
	do {
		uint64_t now = now_ns(CLOCK_MONOTONIC), due = tend_job(attempt, now);

		/* With no events the descriptor tells only of the queue's end. */
		if (wait_for(attempt->lease_error ? -1 : sqsq_fd(self.queue), 0, due - now))
			attempt->renew_at = 0;
	} while (job_is_alive(&attempt->job));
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
	report("%s: message %s%s%s, delivery %" PRIu32 ": the job %s; %s%s", self.order->queue,
	       sqsq_format_id(id, &message->id), *message->group ? " of group " : "",
	       message->group, message->receive_count, end, outcome, detail);
	free(end);
}

static uint64_t back_off_after(uint32_t deliveries)
{
	uint64_t wait_ns = BACK_OFF_MIN;

	while (--deliveries && wait_ns < BACK_OFF_MAX)
		wait_ns *= 2;
	return MIN(wait_ns, BACK_OFF_MAX);
}

/*
 * The message waits out its back-off as a lease, which keeps its FIFO group waiting
 * too. That lease is no longer ours, so it outlasts the worker.
 */
static int retry(const struct attempt *attempt)
{
	const struct sqsq_message *message = &attempt->message;
	bool last = message->flags & SQSQ_MSG_LAST_DELIVERY;
	uint64_t wait_ns = MIN(back_off_after(message->receive_count), lease_time_left(attempt));
	int result = last ? sqsq_change_visibility(self.queue, &message->handle, 0) :
			    sqsq_back_off(self.queue, &message->handle, wait_ns);
	char text[VALUE_TEXT_SIZE];

	if (result >= 0 && last)
		report_attempt(attempt, "that was its last delivery", "");
	else if (result >= 0)
		report_attempt(attempt, "retry in ", format_value(&duration_type, wait_ns, text));
	return result;
}

/* The job may have done its work, and max-receives 1 promises that it is not done twice. */
static int excuse(const struct attempt *attempt)
{
	struct sqsq_stat stat;
	int result = sqsq_get_stat(self.queue, &stat);

	if (result >= 0 && stat.settings.max_receives == 1)
		return retry(attempt);
	result = sqsq_hand_back(self.queue, &attempt->message.handle);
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
	return self.shutting_down || (self.draining && terminated);
}

static int settle(const struct attempt *attempt, bool output_failed)
{
	const struct sqsq_handle *handle = &attempt->message.handle;
	int result;

	if (exited_with(attempt, EX_OK)) {
		result = sqsq_delete(self.queue, handle);
		if (result == SQSQ_LATE)
			report_attempt(attempt, "deleted late, so it may have run twice", "");
		return result;
	}
	if (exited_with(attempt, EX_DATAERR) && !output_failed) {
		result = sqsq_reject(self.queue, handle);
		if (result >= 0)
			report_attempt(attempt, "rejected", "");
		return result;
	}
	if (attempt->lease_error)
		return attempt->lease_error;
	return output_failed || was_ended_by_shutdown(attempt) ? excuse(attempt) : retry(attempt);
}

/* A reader that has stopped, as a pager does, may go on. */
static void wait_for_reader(struct output_fault fault)
{
	char *text = describe_output_fault(fault);

	report("%s; waiting for it", text);
	free(text);
	while (!self.draining && !wait_for(fault.stream, POLLOUT, SQSQ_FOREVER))
		;
}

static void finish_attempt(const struct attempt *attempt)
{
	struct output_fault fault = {};
	int result;

	if (!exited_with(attempt, EX_OK) && attempt->ending != STOPPED)
		fault = find_output_fault();
	result = settle(attempt, fault.error);
	if (result < 0)
		report_attempt(attempt, "its lease is lost: ", sqsq_strerror(result));
	if (means_unbound(result))
		exit(EXIT_UNBOUND);
	if (fault.error == EAGAIN)
		wait_for_reader(fault);
	else if (fault.error)
		fail_for_output(fault);
}

void consume(bool watches)
{
	listen_for_orders();
	become_parent_of_jobs();
	if (atexit(hand_back_unstarted) != 0)
		fail("cannot prepare to run jobs: out of memory");
	for (;;) {
		struct attempt attempt = {};

		if (!next_message(&attempt.message, watches))
			exit(EXIT_SUCCESS);
		if (!start_attempt(&attempt))
			continue;
		wait_for_job(&attempt);
		finish_attempt(&attempt);
	}
}
