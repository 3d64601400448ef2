// SPDX-License-Identifier: GPL-2.0
/*
 * work: the first process of a worker, which holds no descriptor and runs no job. It starts
 * a consumer and its guard for each unit of concurrency, passes signals on to them, and starts
 * them again after a queue has been away. If this process gets SIGKILL, they outlive it just
 * long enough to kill their jobs.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/queue.h"
#include "common/report.h"
#include "guard.h"
#include "work_signals.h"

#define CONCURRENCY_MAX 1024
#define REBIND_PERIOD (500 * SQSQ_MSEC)
#define DEFAULT_BACK_OFF SQSQ_SEC
#define DEFAULT_MAX_BACK_OFF (5 * SQSQ_MINUTE)

enum {
	OPT_FORWARD, OPT_CONCURRENCY, OPT_TIMEOUT, OPT_BACK_OFF, OPT_MAX_BACK_OFF, OPT_JITTER,
	OPT_DRAIN_TIMEOUT, OPT_UNTIL_EMPTY,
};

static const struct value_type names_type = {
	.placeholder = "NAME[,NAME]...", .expected = "the names of queues, with commas between them"
};

static const struct option_spec options[] = {
	[OPT_FORWARD] = { "forward", &names_type,
			  .help = "send each job's output to all these queues" },
	[OPT_CONCURRENCY] = { "concurrency", &count_type,
			      .help = "jobs at a time, up to 1024 (1)" },
	[OPT_TIMEOUT] = { "timeout", &duration_type,
			  .help = "stop a job after this long, and retry it (none)" },
	[OPT_BACK_OFF] = { "back-off", &duration_type,
			   .help = "the wait before the first retry (1s)" },
	[OPT_MAX_BACK_OFF] = { "max-back-off", &duration_type,
			       .help = "the longest wait before a retry (5m)" },
	[OPT_JITTER] = { "jitter", .help = "shorten each wait at random, by up to half" },
	[OPT_DRAIN_TIMEOUT] = { "drain-timeout", &duration_type,
				.help = "stop jobs this long after SIGTERM (none)" },
	[OPT_UNTIL_EMPTY] = { "until-empty", .help = "end when no message is left to work on" },
	{}
};

struct worker {
	struct work_order order;
	pid_t consumers[CONCURRENCY_MAX];	/* their guards' pids; 0 if not running */
	unsigned int concurrency, running;
	sigset_t signals;	/* blocked, and waited for */
	const char *absent;	/* the queue that was last found missing */
	int absence;		/* why it is missing, or 0 if all are there */
	uint64_t rebind_at;	/* when to look for the queues again; 0 before the first look */
	uint64_t drain_timeout_ns, abort_at;	/* or SQSQ_FOREVER */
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
	add_work_signals(&blocked);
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

/* Returns 0 or an error. The descriptor is not kept, since it would keep the module loaded. */
static int find_queue(struct known_queue *queue, unsigned int right)
{
	struct sqsq_stat stat;
	int error = stat_by_name(queue->name, right, &stat);

	if (error)
		return error;
	/* Anyone may take a free name, and must not get to feed our jobs or read their output. */
	if (queue->id && stat.info.uid != queue->owner)
		return -SQSQ_E_OTHER_OWNER;
	queue->owner = stat.info.uid;
	queue->id = stat.info.id;
	return 0;
}

/* Returns 0, or the error of the first queue that is not there, whose name goes to *@name. */
static int find_queues(struct known_queues *list, unsigned int right, const char **name)
{
	for (unsigned int i = 0; i < list->count; i++) {
		int error = find_queue(&list->queues[i], right);

		if (error) {
			*name = list->queues[i].name;
			return error;
		}
	}
	return 0;
}

static void start_consumers(struct worker *worker)
{
	const char *name = worker->absent;
	int absence = find_queues(&worker->order.sources, SQSQ_READ, &name) ?:
		      find_queues(&worker->order.targets, SQSQ_WRITE, &name);

	/* A queue that is missing at the start is probably a mistake, but a stopped one is not. */
	if (!worker->rebind_at && absence && absence != -SQSQ_E_STOPPED)
		check(absence, name);
	if (absence && (absence != worker->absence || name != worker->absent))
		report("%s: %s; waiting for the queue to come back", name, sqsq_strerror(absence));
	else if (!absence && worker->absence)
		report("%s is back", name);
	worker->absence = absence;
	worker->absent = name;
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

/* Only a repeated SIGINT stops the jobs, since programs such as timeout(1) send SIGTERM twice. */
static void obey(struct worker *worker, int signal_number)
{
	bool again = worker->signalled;

	if (signal_number == SIGTSTP) {
		report("a worker cannot be suspended; use 'sqsq pause %s'",
		       worker->order.sources.queues[0].name);
		return;
	}
	if (!again && worker->drain_timeout_ns != SQSQ_FOREVER)
		worker->abort_at = now_ns(CLOCK_MONOTONIC) + worker->drain_timeout_ns;
	worker->signalled = true;
	drain(worker);
	if (signal_number == SIGINT && again)
		tell_consumers(worker, SIGNAL_ABORT);
	else if (signal_number == SIGINT)
		report("letting running jobs finish; interrupt again to stop them");
}

/* Does what is due, and returns the time of the next such step, or SQSQ_FOREVER. */
static uint64_t tend_consumers(struct worker *worker, uint64_t now)
{
	if (now >= worker->abort_at) {
		tell_consumers(worker, SIGNAL_ABORT);
		worker->abort_at = SQSQ_FOREVER;
	}
	if (worker->draining || worker->running == worker->concurrency)
		return worker->abort_at;
	if (now < worker->rebind_at)
		return worker->rebind_at;
	start_consumers(worker);
	return now;
}

static void supervise(struct worker *worker)
{
	while (worker->running || !worker->draining) {
		uint64_t now = now_ns(CLOCK_MONOTONIC), due = tend_consumers(worker, now);
		struct timespec limit = to_timespec(due - now);
		int signal_number = sigtimedwait(&worker->signals, NULL,
						 due == SQSQ_FOREVER ? NULL : &limit);

		if (signal_number == SIGCHLD)
			collect_consumers(worker);
		else if (signal_number > 0)
			obey(worker, signal_number);
	}
}

/* Returns false if messages have not been tried, because they wait behind a held one. */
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

static struct known_queues take_names(const struct invocation *call, const char *text)
{
	struct queue_list list = parse_queue_list(call, text);
	struct known_queues known = { .count = list.count };

	for (unsigned int i = 0; i < list.count; i++)
		known.queues[i].name = list.queues[i].name;
	return known;
}

/* Once such a queue was full, the worker would wait for room that only it could make. */
static void refuse_loop(const struct invocation *call, const struct work_order *order)
{
	for (unsigned int i = 0; i < order->sources.count; i++)
		for (unsigned int j = 0; j < order->targets.count; j++)
			if (!strcmp(order->sources.queues[i].name, order->targets.queues[j].name))
				usage_error(call, "--forward names %s, which the worker reads",
					    order->targets.queues[j].name);
}

static struct back_off take_back_off(const struct invocation *call)
{
	const struct option_value *first = &call->options[OPT_BACK_OFF];
	const struct option_value *max = &call->options[OPT_MAX_BACK_OFF];
	struct back_off rule = { .jitter = call->options[OPT_JITTER].given };

	if (first->given && max->given && first->number > max->number)
		usage_error(call, "--back-off is longer than --max-back-off");
	rule.first_ns = first->given ? first->number : DEFAULT_BACK_OFF;
	rule.max_ns = max->given ? max->number : MAX(DEFAULT_MAX_BACK_OFF, rule.first_ns);
	if (!rule.first_ns || !rule.max_ns || rule.max_ns > SQSQ_VISIBILITY_MAX)
		usage_error(call, "a back-off must be more than 0, and 12h at most");
	return rule;
}

static int run_work(const struct invocation *call)
{
	const struct option_value *given = call->options;
	struct worker worker = {
		.order = {
			.sources = take_names(call, call->operands[0]),
			.timeout_ns = given[OPT_TIMEOUT].number,
			.back_off = take_back_off(call),
			.until_empty = given[OPT_UNTIL_EMPTY].given,
		},
		.concurrency = given[OPT_CONCURRENCY].number ?: 1,
		.drain_timeout_ns = given[OPT_DRAIN_TIMEOUT].given ?
				    given[OPT_DRAIN_TIMEOUT].number : SQSQ_FOREVER,
		.abort_at = SQSQ_FOREVER,
	};

	/* Without the --, an option meant for the command could be taken for one of ours. */
	if (call->operands_before_dashes > 1)
		usage_error(call, "put -- between the queue's name and the command");
	if (given[OPT_CONCURRENCY].number > CONCURRENCY_MAX)
		usage_error(call, "--concurrency is %d at most", CONCURRENCY_MAX);
	if (given[OPT_TIMEOUT].given && !worker.order.timeout_ns)
		usage_error(call, "--timeout must be more than 0; leave it out for none");
	if (given[OPT_FORWARD].given)
		worker.order.targets = take_names(call, given[OPT_FORWARD].text);
	refuse_loop(call, &worker.order);

	/* If SIGCHLD stayed ignored, as a parent may leave it, no child would leave a status. */
	signal(SIGCHLD, SIG_DFL);
	worker.order.program = find_program((char *const *)call->operands + 1);
	block_signals(&worker);
	supervise(&worker);
	if (!worker.failed && !worker.signalled && worker.order.until_empty)
		for (unsigned int i = 0; i < worker.order.sources.count; i++)
			worker.failed |= !report_holds(worker.order.sources.queues[i].name);
	return worker.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command work_command = {
	.name = "work", .operands = "NAME[,NAME]... -- COMMAND...", .min_operands = 2,
	.max_operands = ANY_NUMBER,
	.summary = "Run a command for each message",
	.details = "The body is on its standard input, and the rest in SQSQ_QUEUE, SQSQ_ID,\n"
		   "SQSQ_GROUP, SQSQ_RECEIVE_COUNT, SQSQ_ATTR_name and more. Exit status 0\n"
		   "deletes the message, 65 rejects it, and any other retries it after a back-off\n"
		   "that doubles each time. Leases are renewed and FIFO order is kept. SIGTERM\n"
		   "lets running jobs finish. If a queue is stopped or destroyed, the worker\n"
		   "waits for its return.\n\n"
		   "Several queues are served in order of priority, but every fifth job goes to\n"
		   "one of the later queues, so that none starves.\n\n"
		   "With --forward, a job's standard output becomes a message with the group and\n"
		   "attributes of its input. It is sent in one step with the delete, and so\n"
		   "exactly once. Empty output forwards nothing.\n\n"
		   "  sqsq work orders --forward billing,audit -- ./add-price\n",
	.options = options, .run = run_work, .no_json = true,
};
