// SPDX-License-Identifier: GPL-2.0
/* sqsq-bridge: its command line and its start. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/output.h"
#include "common/report.h"
#include "backoff.h"
#include "bridge.h"
#include "credentials.h"
#include "remote.h"

#define CONCURRENCY_MAX 256

enum { CONCURRENCY, VISIBILITY, TIMEOUT, REGION };

static const struct value_type region_type = { .placeholder = "NAME", .expected = "a region" };

static const struct option_spec options[] = {
	[CONCURRENCY] = { .name = "concurrency", .type = &count_type,
			  .help = "batches of 10 under way at a time, up to 256 (64)" },
	[VISIBILITY] = { .name = "visibility", .type = &duration_type,
			 .help = "length of the bridge's leases, 1s to 1h (30s)" },
	[TIMEOUT] = { .name = "timeout", .type = &duration_type,
		      .help = "how long a request may take, 1s to 1h (30s)" },
	[REGION] = { .name = "region", .type = &region_type,
		     .help = "to sign for (the URL's, or else AWS_REGION)" },
	{}
};

static uint64_t read_duration(const struct invocation *call, int option)
{
	uint64_t ns = call->options[option].given ? call->options[option].number : 30 * SQSQ_SEC;

	if (ns < SQSQ_SEC || ns > SQSQ_HOUR || ns % SQSQ_SEC)
		usage_error(call, "--%s takes whole seconds from 1s to 1h", options[option].name);
	return ns;
}

static void open_local_queue(const struct address *address, struct sqsq_stat *stat)
{
	unsigned int flags = bridge.direction->open_flags | SQSQ_REBIND;

	check(sqsq_open(&bridge.queue, bridge.name, flags, NULL), bridge.name);
	check(sqsq_get_stat(bridge.queue, stat), bridge.name);
	/* While the queue is stopped for a restart, calls must fail and not hold up the loop. */
	fcntl(sqsq_fd(bridge.queue), F_SETFL, O_NONBLOCK);
	bridge.fifo = stat->info.flags & SQSQ_QUEUE_FIFO;
	if (bridge.fifo != address->fifo)
		fail("%s and %s: %s", bridge.name, address->queue_url,
		     explain(SQSQ_E_TARGET_KIND, bridge.name));
}

/* libcurl changes its sockets' events often. A change list tells epoll only the net effect. */
static struct event_base *new_event_base(void)
{
	struct event_config *config = must(event_config_new());
	struct event_base *base;

	event_config_set_flag(config, EVENT_BASE_FLAG_EPOLL_USE_CHANGELIST);
	base = event_base_new_with_config(config);
	if (!base)
		fail("cannot start the event loop: %m");
	event_config_free(config);
	return base;
}

static int run(const struct invocation *call)
{
	bool push = strcmp(call->command->name, "push") == 0;
	static struct address address;
	struct sqsq_stat stat;

	if (call->options[CONCURRENCY].number > CONCURRENCY_MAX)
		usage_error(call, "--concurrency is at most %d", CONCURRENCY_MAX);
	bridge = (struct bridge){
		.direction = push ? &push_direction : &pull_direction,
		.name = call->operands[0],
		.concurrency = call->options[CONCURRENCY].number ?: 64,
		.visibility_ns = read_duration(call, VISIBILITY),
		.timeout_ns = read_duration(call, TIMEOUT),
		.events = new_event_base(),
	};
	address = parse_address(call, call->operands[1], call->options[REGION].text);
	open_local_queue(&address, &stat);
	start_backoff();
	start_remote(&address);
	start_credentials();
	bridge.direction->start(&stat);

	report("forwarding from %s to %s, signed for %s", push ? bridge.name : address.queue_url,
	       push ? address.queue_url : bridge.name, address.region);
	run_bridge();
	report("forwarded " COUNT_FORMAT ", and %s %" PRIu64, COUNT_OF(bridge.forwarded, "message"),
	       push ? "rejected" : "left", bridge.refused);
	return bridge.exit_status;
}

/* One declaration serves both directions, and gets its name from the command line. */
static struct command command = {
	.name = "push|pull", .operands = "NAME QUEUE-URL", .min_operands = 2, .max_operands = 2,
	.summary = "Forward messages between a local queue and Amazon SQS, or a look-alike",
	.details = "push drains the local queue NAME to QUEUE-URL, and pull feeds it from there. Both\n"
		   "run until a signal, and delete a message only when the other side has it.\n"
		   "Credentials come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or else from\n"
		   "the keys or the credential_process of AWS_PROFILE in AWS's shared files.\n",
	.options = options, .no_json = true, .run = run,
};

int main(int argc, char **argv)
{
	static struct invocation call = { .command = &command };
	const char *first = argc > 1 ? argv[1] : "";

	program_name = "sqsq-bridge";
	start_output();
	if (strcmp(first, "push") == 0 || strcmp(first, "pull") == 0) {
		command.name = first;
		parse_command_line(&call, &command, argc - 1, argv + 1);
		return command.run(&call);
	}
	if (strcmp(first, "--version") == 0) {
		puts("sqsq-bridge " SQSQ_VERSION);
	} else if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0) {
		print_command_help(&command);
	} else {
		report("the first word must be push or pull; see 'sqsq-bridge --help'");
		return EXIT_USAGE;
	}
	finish_output();
	return EXIT_SUCCESS;
}
