// SPDX-License-Identifier: GPL-2.0
/*
 * Receive one message, run its job, settle it. The descriptor releases its leases
 * when it closes, and it closes only after the job's last process has gone. So a
 * message is never given back while something is still at work on it.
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

#include "clock.h"
#include "consumer.h"
#include "queue.h"
#include "report.h"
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
#define KILL_PERIOD	(50 * SQSQ_MSEC)

/* Not a local, because the signal handler needs it. */
static struct {
	const struct work_order *order;
	struct sqsq *queue;
	uint64_t lease_ns;
	sigset_t orders;	/* the signals that consumer.h names */
	int signals;		/* a signalfd for those and SIGCHLD */
	volatile sig_atomic_t draining, aborting, orphaned;
} self;

/* One delivery of a message. Times are monotonic. */
struct attempt {
	struct sqsq_message message;
	struct job job;
	uint64_t received_at, renew_at;
	uint64_t stop_at;	/* when the job gets SIGTERM */
	uint64_t kill_at;	/* and SIGKILL; SQSQ_FOREVER until it is being stopped */
	int lease_error;	/* why the lease is lost, or 0 */
	bool cut_short;		/* the program did not end by itself */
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
	self.aborting |= signal_number == SIGNAL_ABORT;
	self.orphaned |= signal_number == SIGNAL_ORPHANED;
	fcntl(sqsq_fd(self.queue), F_SETFL, O_NONBLOCK);
	errno = saved_errno;
}

static void listen_for_orders(void)
{
	static const int orders[] = { SIGNAL_DRAIN, SIGNAL_ABORT, SIGNAL_ORPHANED };
	sigset_t all;

	sigemptyset(&self.orders);
	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		sigaddset(&self.orders, orders[i]);
		sigaction(orders[i], &(struct sigaction){ .sa_handler = take_order }, NULL);
	}
	all = self.orders;
	sigaddset(&all, SIGCHLD);
	self.signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
	if (self.signals < 0)
		fail("cannot prepare to run jobs: %m");
}

static struct sqsq_stat read_stat(void)
{
	struct sqsq_stat stat;

	check_bound(sqsq_get_stat(self.queue, &stat));
	return stat;
}

static void bind_queue(void)
{
	int error = sqsq_open(&self.queue, self.order->queue,
			      SQSQ_READ | SQSQ_RELEASE_ON_CLOSE | SQSQ_NO_SPIN, NULL);
	struct sqsq_stat stat;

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
	return !self.aborting && !self.orphaned;
}

/* No lease outlasts SQSQ_VISIBILITY_MAX, so we give up while there is time to stop the job. */
static int extend_lease(const struct attempt *attempt, uint64_t wanted_ns)
{
	uint64_t end = attempt->received_at + SQSQ_VISIBILITY_MAX - RENEWAL_PERIOD;
	uint64_t now = now_ns(CLOCK_MONOTONIC);

	if (now + LEASE_MIN > end)
		return -SQSQ_E_LEASE_CAP;
	return sqsq_change_visibility(self.queue, &attempt->message.handle,
				      MIN(wanted_ns, end - now));
}

static void stop_job(struct attempt *attempt, uint64_t now, uint64_t grace_ns)
{
	if (attempt->kill_at == SQSQ_FOREVER) {
		attempt->cut_short = attempt->job.leader;
		if (grace_ns)
			signal_job(&attempt->job, SIGTERM);
	}
	attempt->kill_at = MIN(attempt->kill_at, now + grace_ns);
}

/* Does what is due, and returns when something next will be. */
static uint64_t tend_job(struct attempt *attempt, uint64_t now)
{
	if (!attempt->lease_error && now >= attempt->renew_at) {
		attempt->lease_error = MIN(extend_lease(attempt, self.lease_ns), 0);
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

static void wait_for_news(struct attempt *attempt, uint64_t wait_ns)
{
	struct timespec limit = to_timespec(wait_ns);
	struct signalfd_siginfo signal;
	struct pollfd sources[] = {
		{ .fd = self.signals, .events = POLLIN },
		/* With no events it tells only of the queue's end. */
		{ .fd = attempt->lease_error ? -1 : sqsq_fd(self.queue) },
	};

	ppoll(sources, ARRAY_SIZE(sources), &limit, NULL);
	if (sources[1].revents)
		attempt->renew_at = 0;
	if (sources[0].revents && read(self.signals, &signal, sizeof(signal)) > 0 &&
	    signal.ssi_signo != SIGCHLD)
		take_order((int)signal.ssi_signo);
}

static void run_job(struct attempt *attempt)
{
	const struct work_order *order = self.order;
	const struct sqsq_message *message = &attempt->message;
	uint64_t now = now_ns(CLOCK_MONOTONIC);
	int error;

	attempt->received_at = now;
	attempt->renew_at = now + RENEWAL_PERIOD;
	attempt->stop_at = order->timeout_ns ? now + order->timeout_ns : SQSQ_FOREVER;
	attempt->kill_at = SQSQ_FOREVER;
	error = start_job(&attempt->job, &order->program, job_environment(order->queue, message),
			  message->body, message->body_len);
	/* To go on would use up the receives of one message after another. */
	if (error)
		fail("cannot run '%s' any more: %s; the message goes back to %s",
		     order->program.argv[0], strerror(error), order->queue);
	do {
		now = now_ns(CLOCK_MONOTONIC);
		wait_for_news(attempt, tend_job(attempt, now) - now);
	} while (job_is_alive(&attempt->job));
}

static void report_attempt(const struct attempt *attempt, const char *outcome, const char *detail)
{
	const struct sqsq_message *message = &attempt->message;
	bool timed_out = !attempt->lease_error && !self.aborting;
	int status = attempt->job.status;
	char id[SQSQ_ID_TEXT_SIZE], *end;

	if (attempt->cut_short)
		end = format_text(timed_out ? "timed out" : "was stopped");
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

/* A dead letter's count includes deliveries from its source, which do not count here. */
static bool was_last_delivery(const struct sqsq_message *message)
{
	struct sqsq_stat stat;

	return !(message->flags & SQSQ_MSG_DEAD_LETTER) && sqsq_get_stat(self.queue, &stat) == 0 &&
	       stat.settings.max_receives && message->receive_count >= stat.settings.max_receives;
}

/* The message waits out its back-off as a lease, which keeps its FIFO group waiting too. */
static int retry(const struct attempt *attempt)
{
	const struct sqsq_message *message = &attempt->message;
	bool last = was_last_delivery(message);
	uint64_t wait_ns = last ? 0 : back_off_after(message->receive_count);
	int result = extend_lease(attempt, wait_ns);
	char text[VALUE_TEXT_SIZE];

	if (result >= 0 && last)
		report_attempt(attempt, "that was its last delivery", "");
	else if (result >= 0)
		report_attempt(attempt, "retry in ", format_value(&duration_type, wait_ns, text));
	return result;
}

static bool exited_with(const struct attempt *attempt, int code)
{
	int status = attempt->job.status;

	return !attempt->cut_short && WIFEXITED(status) && WEXITSTATUS(status) == code;
}

static void settle(const struct attempt *attempt)
{
	const struct sqsq_handle *handle = &attempt->message.handle;
	int result = attempt->lease_error;

	if (exited_with(attempt, EX_OK)) {
		result = sqsq_delete(self.queue, handle);
		if (result == SQSQ_LATE)
			report_attempt(attempt, "deleted late, so it may have run twice", "");
	} else if (exited_with(attempt, EX_DATAERR)) {
		result = sqsq_reject(self.queue, handle);
		if (result >= 0)
			report_attempt(attempt, "rejected", "");
	} else if (self.orphaned) {
		return;
	} else if (!result && self.aborting) {
		report_attempt(attempt, "released", "");
	} else if (!result) {
		result = retry(attempt);
	}
	if (result < 0)
		report_attempt(attempt, "its lease is lost: ", sqsq_strerror(result));
	if (means_unbound(result))
		exit(EXIT_UNBOUND);
}

void consume(const struct work_order *order, bool watches)
{
	self.order = order;
	bind_queue();
	listen_for_orders();
	become_parent_of_jobs();
	for (;;) {
		struct attempt attempt = {};

		if (!next_message(&attempt.message, watches))
			exit(EXIT_SUCCESS);
		run_job(&attempt);
		settle(&attempt);
	}
}
