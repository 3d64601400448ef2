// SPDX-License-Identifier: GPL-2.0
/*
 * work. This process holds no descriptor and runs no job. It keeps a consumer, with
 * its guard, for each unit of concurrency, passes signals on to them, and starts
 * them again when their queue has been away. They outlive a SIGKILL of this one
 * just long enough to kill their jobs.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/queue.h"
#include "common/report.h"
#include "guard.h"

#define CONCURRENCY_MAX 1024
#define REBIND_PERIOD (500 * SQSQ_MSEC)

enum { OPT_CONCURRENCY, OPT_TIMEOUT, OPT_UNTIL_EMPTY };

static const struct option_spec options[] = {
	[OPT_CONCURRENCY] = { "concurrency", &count_type,
			      .help = "jobs at a time, up to 1024 (1)" },
	[OPT_TIMEOUT] = { "timeout", &duration_type,
			  .help = "stop a job after this long, and retry it (none)" },
	[OPT_UNTIL_EMPTY] = { "until-empty", .help = "end when no message is left to work on" },
	{}
};

struct worker {
	struct work_order order;
	pid_t consumers[CONCURRENCY_MAX];	/* their guards' pids; 0 if not running */
	unsigned int concurrency, running;
	sigset_t signals;	/* blocked, and waited for */
	uid_t owner;		/* of the queue, when we first found it */
	int absence;		/* why the queue was last found missing, or 0 */
	uint64_t rebind_at;
	bool draining, signalled, failed;
};

static void block_signals(struct worker *worker)
{
	static const int unless_ignored[] = { SIGINT, SIGHUP, SIGTSTP };
	struct sigaction inherited;
	sigset_t blocked;

	sigemptyset(&worker->signals);
	sigaddset(&worker->signals, SIGTERM);
	sigaddset(&worker->signals, SIGCHLD);
	for (size_t i = 0; i < ARRAY_SIZE(unless_ignored); i++) {
		sigaction(unless_ignored[i], NULL, &inherited);
		if (inherited.sa_handler != SIG_IGN)
			sigaddset(&worker->signals, unless_ignored[i]);
	}
	blocked = worker->signals;
	add_orders(&blocked);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
}

static void tell_consumers(const struct worker *worker, int signal_number)
{
	for (unsigned int i = 0; i < worker->concurrency; i++)
		if (worker->consumers[i])
			kill(worker->consumers[i], signal_number);
}

static void drain(struct worker *worker)
{
	if (!worker->draining)
		tell_consumers(worker, SIGNAL_DRAIN);
	worker->draining = true;
}

static void start_consumer(struct worker *worker, unsigned int index)
{
	pid_t child = start_guard(&worker->order, index == 0);

	if (child < 0) {
		report("cannot start a consumer: %m; lower --concurrency");
		worker->failed = true;
		drain(worker);
		return;
	}
	worker->consumers[index] = child;
	worker->running++;
}

/* Returns 0 or an error. The descriptor is not kept, since it would pin the module. */
static int find_queue(struct worker *worker)
{
	struct sqsq_stat stat;
	int error = stat_by_name(worker->order.queue, SQSQ_READ, &stat);

	if (error)
		return error;
	/* Anyone may take a name that is free, and must not get to feed our jobs. */
	if (worker->order.queue_id && stat.info.uid != worker->owner)
		return -SQSQ_E_OTHER_OWNER;
	worker->owner = stat.info.uid;
	worker->order.queue_id = stat.info.id;
	return 0;
}

static void start_consumers(struct worker *worker)
{
	const char *name = worker->order.queue;
	int absence = find_queue(worker);

	/* At the start it is more likely a mistake, unless the queue is plainly on its way. */
	if (!worker->order.queue_id && !worker->absence && absence != -SQSQ_E_STOPPED)
		check(absence, name);
	if (absence && absence != worker->absence)
		report("%s: %s; waiting for the queue to come back", name, sqsq_strerror(absence));
	else if (!absence && worker->absence)
		report("%s is back", name);
	worker->absence = absence;
	worker->rebind_at = now_ns(CLOCK_MONOTONIC) + REBIND_PERIOD;

	for (unsigned int i = 0; i < worker->concurrency && !absence && !worker->draining; i++)
		if (!worker->consumers[i])
			start_consumer(worker, i);
}

static void note_end(struct worker *worker, unsigned int index, int status)
{
	if (WIFSIGNALED(status))
		report("guard %d died of signal %d (%s); draining", worker->consumers[index],
		       WTERMSIG(status), strsignal(WTERMSIG(status)));
	worker->consumers[index] = 0;
	worker->running--;
	if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_UNBOUND)
		return;
	worker->failed |= status != 0;
	drain(worker);
}

static void collect_consumers(struct worker *worker)
{
	pid_t ended;
	int status;

	while ((ended = waitpid(-1, &status, WNOHANG)) > 0)
		for (unsigned int i = 0; i < worker->concurrency; i++)
			if (worker->consumers[i] == ended)
				note_end(worker, i, status);
}

/* Only SIGINT means more the second time: timeout(1), for one, sends its SIGTERM twice. */
static void obey(struct worker *worker, int signal_number)
{
	bool again = worker->signalled;

	if (signal_number == SIGTSTP) {
		report("a worker cannot be suspended; use 'sqsq pause %s'", worker->order.queue);
		return;
	}
	worker->signalled = true;
	drain(worker);
	if (signal_number == SIGINT && again)
		tell_consumers(worker, SIGNAL_ABORT);
	else if (signal_number == SIGINT)
		report("letting running jobs finish; interrupt again to stop them");
}

static void supervise(struct worker *worker)
{
	while (worker->running || !worker->draining) {
		bool short_handed = !worker->draining && worker->running < worker->concurrency;
		uint64_t now = now_ns(CLOCK_MONOTONIC);
		struct timespec limit = to_timespec(worker->rebind_at - now);
		int signal_number;

		if (short_handed && now >= worker->rebind_at) {
			start_consumers(worker);
			continue;
		}
		signal_number = sigtimedwait(&worker->signals, NULL, short_handed ? &limit : NULL);
		if (signal_number == SIGCHLD)
			collect_consumers(worker);
		else if (signal_number > 0)
			obey(worker, signal_number);
	}
}

/* Returns whether every message has had its turn. */
static bool report_holds(const char *name)
{
	struct sqsq_stat stat;
	bool stranded;

	if (!try_stat(name, &stat) || !stat.gauges.held)
		return true;
	stranded = stat.gauges.visible && !stat.gauges.available_groups;
	report("%s is left with " COUNT_FORMAT " held%s; see 'sqsq groups %s --stuck'", name,
	       COUNT_OF(stat.gauges.held, "message"),
	       stranded ? ", and others waiting behind" : "", name);
	return !stranded;
}

static int run_work(const struct invocation *call)
{
	const struct option_value *given = call->options;
	struct worker worker = {
		.order = {
			.queue = call->operands[0],
			.timeout_ns = given[OPT_TIMEOUT].number,
			.until_empty = given[OPT_UNTIL_EMPTY].given,
		},
		.concurrency = given[OPT_CONCURRENCY].number ?: 1,
	};

	/* Without the --, an option meant for the command could be taken for one of ours. */
	if (call->operands_before_dashes > 1)
		usage_error(call, "put -- between the queue's name and the command");
	if (given[OPT_CONCURRENCY].number > CONCURRENCY_MAX)
		usage_error(call, "--concurrency is %d at most", CONCURRENCY_MAX);
	if (given[OPT_TIMEOUT].given && !worker.order.timeout_ns)
		usage_error(call, "--timeout must be more than 0; leave it out for none");

	/* If it was inherited as ignored, no child would leave a status. */
	signal(SIGCHLD, SIG_DFL);
	worker.order.program = find_program((char *const *)call->operands + 1);
	block_signals(&worker);
	supervise(&worker);
	if (!worker.failed && !worker.signalled && worker.order.until_empty)
		worker.failed = !report_holds(worker.order.queue);
	return worker.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command work_command = {
	.name = "work", .operands = "NAME -- COMMAND...", .min_operands = 2,
	.max_operands = ANY_NUMBER,
	.summary = "Run a command for each message",
	.details = "The body is on its standard input, and the rest in SQSQ_ID, SQSQ_GROUP,\n"
		   "SQSQ_RECEIVE_COUNT, SQSQ_FLAGS, SQSQ_ATTR_name and more. Exit status 0\n"
		   "deletes the message, 65 rejects it, and any other retries it after 1s,\n"
		   "doubling up to 5m. Leases are renewed and FIFO order is kept. SIGTERM lets\n"
		   "running jobs finish. If the queue is stopped or destroyed, the worker waits\n"
		   "for its return.\n",
	.options = options, .run = run_work, .no_json = true,
};
