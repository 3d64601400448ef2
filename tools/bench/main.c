// SPDX-License-Identifier: GPL-2.0
/* sqsq-bench: reads the options, and runs each suite over every combination of them. */
#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>

#include "bench/harness/channel.h"
#include "bench/harness/disk.h"
#include "bench/harness/report.h"

#define EXIT_USAGE 2
/* Keeps a run's serial numbers within the 32 bits that a dedup id is made from. */
#define COUNT_MAX 50000000
#define PAUSE_MAX_US 1000000
#define PATIENCE_MAX_S 3600

enum parameter {
	MESSAGES, SIZE, GROUPS, DEPTH, PAIRS, QUEUES, PAUSE, RATE, CPU_MAX, BATCH, PARAMETERS
};

struct range {
	const char *name;
	unsigned long min, max;
};

static const struct range patience = { "patience", 2, PATIENCE_MAX_S };
static const struct range parameters[PARAMETERS] = {
	[MESSAGES] = { "messages", 1, COUNT_MAX },
	[SIZE] = { "size", PAYLOAD_MIN, 1 << 20 },
	[GROUPS] = { "groups", 1, COUNT_MAX },
	[DEPTH] = { "depth", 0, COUNT_MAX },
	[PAIRS] = { "pairs", 1, WORKERS_MAX / 2 },
	[QUEUES] = { "queues", 1, WORKERS_MAX },
	[PAUSE] = { "pause", 0, PAUSE_MAX_US },
	[RATE] = { "rate", 1, COUNT_MAX },
	[CPU_MAX] = { "cpu-max", 1, 100 },
	[BATCH] = { "batch", 1, SQSQ_BATCH_MAX },
};

static const struct suite *const suites[] = {
	&ipc_suite, &mixed_suite, &mix_suite, &round_trip_suite, &steady_suite, &throughput_suite,
	&parallel_suite, &lease_suite, &dedup_suite, &scale_suite, &lateness_suite, &memory_suite,
	&idle_suite, &command_suite, &operator_suite, &post_suite, &stage_suite, &clients_suite,
	&gateway_suite, &lazy_suite, &backlog_suite,
	&sync_suite, &hold_up_suite,
};

static const char options_help[] =
	"Each N may be a list, such as 1,10,64. The output shows the defaults.\n"
	"\n"
	"  --messages N    messages to time for a row; a server or a slow step gets fewer\n"
	"  --size N        bytes in a message\n"
	"  --batch N       messages in a call, where a call can take several\n"
	"  --groups N      groups, taken in turn\n"
	"  --depth N       the backlog, leases, ids or waiters; each suite's title says which\n"
	"  --pairs N       producers, and as many consumers\n"
	"  --queues N      queues, with a process each\n"
	"  --pause N       microseconds that a producer sleeps before each batch\n"
	"  --rate N        messages a second\n"
	"  --cpu-max N     percent of a CPU that a cgroup allows the receiver; under 100 needs root\n"
	"  --case REGEX    only the rows whose name matches\n"
	"  --patience SEC  fail when nothing has arrived for this long (30)\n"
	"  --disk DIR      a folder for the suites that save, which need root\n"
	"  --json          one object a row\n"
	"\n"
	"A peer that cannot take a workload is skipped. Root can give the peers more room.\n"
	"beanstalkd, redis-server, sqsq-gateway and moto_server join in if they are on PATH.\n";

static regex_t wanted_cases;

static void print_help(void)
{
	printf("Usage: sqsq-bench [OPTION]... [SUITE]...\n\n"
	       "Measures sqsq beside other message queues. The suites are:\n\n");
	for (size_t i = 0; i < ARRAY_SIZE(suites); i++)
		printf("  %-11s %s\n", suites[i]->name, suites[i]->summary);
	printf("\n%s", options_help);
}

/* Returns the first number of *@list and moves past it, to NULL after the last. */
static unsigned int take_value(const struct range *range, const char **list)
{
	char *end;
	unsigned long value = strtoul(*list, &end, 10);

	if (!isdigit((unsigned char)**list) || (*end && *end != ',') || value < range->min ||
	    value > range->max)
		errx(EXIT_USAGE, "--%s takes numbers from %lu to %lu, not '%s'", range->name,
		     range->min, range->max, *list);
	*list = *end ? end + 1 : NULL;
	return value;
}

static void run_workload(const struct suite *suite, const char *const lists[],
			 const unsigned int values[])
{
	struct figures options = {};

	for (int i = 0; i < PARAMETERS; i++)
		if (lists[i])
			add_figure(&options, parameters[i].name, values[i]);
	report_begin_workload(options);
	for (const struct contender *each = suite->contenders; each->name; each++) {
		unsigned int messages = values[MESSAGES] / (each->slowness ?: 1) ?: 1;

		if (regexec(&wanted_cases, each->name, 0, NULL, 0))
			continue;
		suite->measure(each, &(struct workload){
			.size = values[SIZE],
			.groups = values[GROUPS],
			.depth = values[DEPTH],
			.pairs = values[PAIRS],
			.queues = values[QUEUES],
			.pause_us = values[PAUSE],
			.rate = values[RATE],
			.cpu_max = values[CPU_MAX],
			.batch = values[BATCH],
			.messages = round_up(messages, values[BATCH]),
		});
	}
}

/* Runs every combination of the parameters from @which on. One without a list is 1. */
static void sweep(const struct suite *suite, const char *const lists[], unsigned int values[],
		  enum parameter which)
{
	if (which == PARAMETERS) {
		run_workload(suite, lists, values);
		return;
	}
	for (const char *rest = lists[which] ?: "1"; rest;) {
		values[which] = take_value(&parameters[which], &rest);
		sweep(suite, lists, values, which + 1);
	}
}

static void run_suite(const struct suite *suite, const char *const given[])
{
	const char *lists[PARAMETERS] = {
		[MESSAGES] = machine_kind() == MACHINE_REAL ? "500000" : "20000",
		[SIZE] = suite->size ?: "64",
		[GROUPS] = suite->groups,
		[DEPTH] = suite->depth,
		[PAIRS] = suite->pairs,
		[QUEUES] = suite->queues,
		[PAUSE] = suite->pause,
		[RATE] = suite->rate,
		[CPU_MAX] = suite->cpu_max,
		[BATCH] = suite->batch,
	};
	unsigned int values[PARAMETERS];

	for (int i = 0; i < PARAMETERS; i++)
		if (lists[i] && given[i])
			lists[i] = given[i];
	report_begin_suite(suite);
	sweep(suite, lists, values, 0);
	if (!report_end_suite())
		errx(1, "%s has no case that can run here and matches --case", suite->name);
}

static const struct suite *find_suite(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(suites); i++)
		if (!strcmp(suites[i]->name, name))
			return suites[i];
	errx(EXIT_USAGE, "there is no suite named '%s'; see --help", name);
}

int main(int argc, char **argv)
{
	struct option options[PARAMETERS + 6] = {
		[PARAMETERS] = { "json", no_argument, NULL, 'j' },
		{ "case", required_argument, NULL, 'c' },
		{ "patience", required_argument, NULL, 'p' },
		{ "disk", required_argument, NULL, 'd' },
		{ "help", no_argument, NULL, 'h' },
	};
	const char *given[PARAMETERS] = {}, *cases = "", *seconds = "30";
	bool json = false;
	int option;

	for (int i = 0; i < PARAMETERS; i++)
		options[i] = (struct option){ parameters[i].name, required_argument, NULL, i };
	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		switch (option) {
		case 'j':
			json = true;
			break;
		case 'c':
			cases = optarg;
			break;
		case 'p':
			seconds = optarg;
			break;
		case 'd':
			disk_folder = optarg;
			break;
		case 'h':
			print_help();
			return 0;
		case '?':
			errx(EXIT_USAGE, "see --help");
		default:
			given[option] = optarg;
		}
	}

	/* A mistake should show at once, not after minutes of measuring. */
	for (int i = 0; i < PARAMETERS; i++)
		for (const char *rest = given[i]; rest;)
			take_value(&parameters[i], &rest);
	for (int i = optind; i < argc; i++)
		find_suite(argv[i]);
	if (regcomp(&wanted_cases, cases, REG_EXTENDED | REG_NOSUB))
		errx(EXIT_USAGE, "--case takes a regular expression, not '%s'", cases);
	watchdog_init(take_value(&patience, &seconds));

	report_start(json);
	if (optind == argc)
		run_suite(&ipc_suite, given);
	for (int i = optind; i < argc; i++)
		run_suite(find_suite(argv[i]), given);
	return 0;
}
