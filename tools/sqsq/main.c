// SPDX-License-Identifier: GPL-2.0
/* The sqsq command: finds the subcommand and runs it. */
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common/output.h"
#include "common/report.h"
#include "sqsq/queues/tag.h"

static const struct {
	const char *heading;
	const struct command *commands[16];
} sections[] = {
	{ "Queues", { &create_command, &set_command, &apply_command, &list_command, &stat_command,
		      &purge_command, &destroy_command, &tag_command, &untag_command,
		      &publish_command, &unpublish_command } },
	{ "Messages", { &send_command, &receive_command, &delete_command, &release_command,
			&extend_command, &reject_command, &work_command } },
	{ "Seeing trouble", { &top_command, &doctor_command, &metrics_command } },
	{ "When something is stuck", { &peek_command, &groups_command, &pause_command,
				       &resume_command, &retry_command, &skip_command,
				       &redrive_command } },
	{ "Across a reboot", { &keep_command, &dump_command, &restore_command,
			       &unreserve_command } },
};

static void print_overview(FILE *stream)
{
	fputs("Usage: sqsq COMMAND [OPERAND]... [OPTION]...\n"
	      "Message queues with leases, ordered groups and dead letters, kept by the kernel.\n",
	      stream);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		fprintf(stream, "\n%s:\n", sections[i].heading);
		for (const struct command *const *each = sections[i].commands; *each; each++)
			fprintf(stream, "  %-9s %s\n", (*each)->name, (*each)->summary);
	}
	fputs("\n'sqsq COMMAND --help' tells more.\n"
	      "Durations read 250us, 1.5s, 5m, 4d (a bare number is seconds); sizes 64K, 1GiB.\n"
	      "Exit status: 0 done, 1 failed, 2 usage, 3 nothing to receive, 4 an alarm.\n",
	      stream);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		for (const struct command *const *each = sections[i].commands; *each; each++)
			if (strcmp((*each)->name, name) == 0)
				return *each;
	report("'%s' is not a command%s; see 'sqsq --help'", name,
	       *name == '-' ? ", and options follow the command" : "");
	exit(EXIT_USAGE);
}

static bool asks_for_help(const char *word)
{
	return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

int main(int argc, char **argv)
{
	static struct invocation call;
	int status = EXIT_SUCCESS;

	start_output();
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (strcmp(argv[1], "--version") == 0) {
		puts("sqsq " SQSQ_VERSION);
	} else if (!asks_for_help(argv[1])) {
		parse_command_line(&call, find_command(argv[1]), argc - 1, argv + 1);
		status = call.command->run(&call);
	} else if (argc > 2) {
		print_command_help(find_command(argv[2]));
	} else {
		print_overview(stdout);
	}
	finish_output();
	return status;
}
