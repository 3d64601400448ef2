// SPDX-License-Identifier: GPL-2.0
/* sqsq-bench: reads the options, and runs each suite over every combination of them. */
#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "channel.h"
#include "report.h"

#define EXIT_USAGE 2
/* Keeps a run's serial numbers within the 32 bits that a dedup id is made from. */
#define COUNT_MAX 50000000
#define PAIRS_MAX 32

enum parameter { MESSAGES, SIZE, GROUPS, DEPTH, PAIRS, BATCH, PARAMETERS };

static const struct {
	const char *name;
	unsigned long min, max;
} parameters[PARAMETERS] = {
	[MESSAGES] = { "messages", 1, COUNT_MAX },
	[SIZE] = { "size", PAYLOAD_MIN, 1 << 20 },
	[GROUPS] = { "groups", 1, COUNT_MAX },
	[DEPTH] = { "depth", 0, COUNT_MAX },
	[PAIRS] = { "pairs", 1, PAIRS_MAX },
	[BATCH] = { "batch", 1, SQSQ_BATCH_MAX },
};

static const struct suite *const suites[] = {
	&ipc_suite, &round_trip_suite, &throughput_suite, &lease_suite, &dedup_suite,
};

static const char usage[] =
	"Usage: sqsq-bench [OPTION]... [SUITE]...\n"
	"\n"
	"Measures sqsq beside the kernel's other message queues. The suites are:\n"
	"\n"
	"  ipc         send, receive and delete in one process (the default)\n"
	"  round-trip  request and reply between two processes\n"
	"  throughput  producers to consumers, across CPUs\n"
	"  lease       receive, extend, release and delete, one by one\n"
	"  dedup       new messages and duplicates, by id and by body\n"
	"\n"
	"Each N may be a list, such as 1,10,64. The output shows the defaults.\n"
	"\n"
	"  --messages N  messages to time for a row; round-trip makes a fifth as many trips\n"
	"  --size N      bytes in a message\n"
	"  --batch N     messages in a call, where a call can take several\n"
	"  --groups N    FIFO groups, taken in turn\n"
	"  --depth N     ipc: the backlog that builds up and drains; throughput: the room\n"
	"                in a peer; lease: leases held; dedup: ids remembered at the start\n"
	"  --pairs N     throughput: producers, and as many consumers\n"
	"  --json        one object a row\n"
	"\n"
	"A peer that cannot take a workload is skipped. Root can give the peers more room.\n";

/* Returns the first number of *@list and moves past it, to NULL after the last. */
static unsigned int take_value(enum parameter which, const char **list)
{
	char *end;
	unsigned long value = strtoul(*list, &end, 10);

	if (!isdigit((unsigned char)**list) || (*end && *end != ',') ||
	    value < parameters[which].min || value > parameters[which].max)
		errx(EXIT_USAGE, "--%s takes numbers from %lu to %lu, not '%s'",
		     parameters[which].name, parameters[which].min, parameters[which].max, *list);
	*list = *end ? end + 1 : NULL;
	return value;
}

static void run_workload(const struct suite *suite, const char *const lists[],
			 const unsigned int values[])
{
	json_t *options = json_object();

	for (int i = 0; i < PARAMETERS; i++)
		if (lists[i])
			json_object_set_new(options, parameters[i].name, json_integer(values[i]));
	report_begin_workload(options);
	suite->run(&(struct workload){
		.size = values[SIZE],
		.groups = values[GROUPS],
		.depth = values[DEPTH],
		.pairs = values[PAIRS],
		.batch = values[BATCH],
		.messages = round_up(values[MESSAGES], values[BATCH]),
	});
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
		values[which] = take_value(which, &rest);
		sweep(suite, lists, values, which + 1);
	}
}

static void run_suite(const struct suite *suite, const char *const given[])
{
	const char *lists[PARAMETERS] = {
		[MESSAGES] = machine_kind() == MACHINE_REAL ? "500000" : "20000",
		[SIZE] = "64",
		[GROUPS] = suite->groups,
		[DEPTH] = suite->depth,
		[PAIRS] = suite->pairs,
		[BATCH] = suite->batch,
	};
	unsigned int values[PARAMETERS];

	for (int i = 0; i < PARAMETERS; i++)
		if (lists[i] && given[i])
			lists[i] = given[i];
	report_begin_suite(suite);
	sweep(suite, lists, values, 0);
	report_end_suite();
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
	struct option options[PARAMETERS + 3] = {
		[PARAMETERS] = { "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
	};
	const char *given[PARAMETERS] = {};
	bool json = false;
	int option;

	for (int i = 0; i < PARAMETERS; i++)
		options[i] = (struct option){ parameters[i].name, required_argument, NULL, i };
	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		switch (option) {
		case 'j':
			json = true;
			break;
		case 'h':
			fputs(usage, stdout);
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
			take_value(i, &rest);
	for (int i = optind; i < argc; i++)
		find_suite(argv[i]);

	report_start(json);
	if (optind == argc)
		run_suite(&ipc_suite, given);
	for (int i = optind; i < argc; i++)
		run_suite(find_suite(argv[i]), given);
	return 0;
}
