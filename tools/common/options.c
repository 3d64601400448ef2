// SPDX-License-Identifier: GPL-2.0
/* Parsing a command line, and the help that describes it, from one declaration. */
#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "output.h"
#include "report.h"

#define HELP_COLUMN 28

/* What getopt_long() returns. */
enum { OPERAND = 1, NO_VALUE = ':', HELP = 'h', JSON = 256, FIRST_OPTION };

void usage_error(const struct invocation *call, const char *format, ...)
{
	va_list arguments;
	char *mistake;

	va_start(arguments, format);
	mistake = vformat_text(format, arguments);
	va_end(arguments);
	report("%s; see '%s %s --help'", mistake, program_name, call->command->name);
	exit(EXIT_USAGE);
}

static void print_option(const struct option_spec *option)
{
	const char *placeholder = option->type ? option->type->placeholder : "";
	int width = printf("  --%s %s", option->name, placeholder);

	if (width >= HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
}

void print_command_help(const struct command *command)
{
	static const struct option_spec json = {
		.name = "json", .help = "print results as JSON, one object a line"
	};
	/* No option can follow a --. */
	const char *operands = command->operands;
	const char *tail = strstr(operands, " -- ") ?: strchr(operands, '\0');

	printf("Usage: %s %s %.*s%s[OPTION]...%s\n%s.\n\n%s\nOptions:\n", program_name,
	       command->name, (int)(tail - operands), operands, *operands ? " " : "", tail,
	       command->summary, command->details);
	for (const struct option_spec *option = command->options; option && option->name; option++)
		print_option(option);
	if (!command->no_json)
		print_option(&json);
}

static void take_option(struct invocation *call, int index, const char *text)
{
	const struct option_spec *option = &call->command->options[index];
	struct option_value *value = &call->options[index];

	if (option->type && value->given && !option->repeats)
		usage_error(call, "--%s is given twice", option->name);
	if (option->type && !parse_value(option->type, text, &value->number))
		usage_error(call, "--%s takes %s, not '%s'", option->name, option->type->expected,
			    text);
	if (option->repeats) {
		value->texts = must(reallocarray(value->texts, value->given + 1, sizeof(text)));
		value->texts[value->given] = text;
	}
	value->text = text;
	value->given++;
}

static _Noreturn void refuse_short_option(const struct invocation *call, const char *word)
{
	usage_error(call, "%s is no option; put -- before an operand that starts with -", word);
}

static _Noreturn void refuse_option(const struct invocation *call, const char *word)
{
	if (optopt >= JSON)
		usage_error(call, "%.*s takes no value", (int)strcspn(word, "="), word);
	if (strncmp(word, "--", 2) == 0)
		usage_error(call, "%s has no option %s", call->command->name, word);
	refuse_short_option(call, word);
}

static void check_operand_count(const struct invocation *call)
{
	const struct command *command = call->command;

	if (call->operand_count < command->min_operands)
		usage_error(call, "%s needs %s", command->name, command->operands);
	if (command->max_operands != ANY_NUMBER && call->operand_count > command->max_operands)
		usage_error(call, "'%s' is one operand too many for %s",
			    call->operands[command->max_operands], command->name);
}

void parse_command_line(struct invocation *call, const struct command *command, int argc,
			char **argv)
{
	struct option known[OPTIONS_MAX + 3] = {
		{ "help", no_argument, NULL, HELP },
		{ "json", no_argument, NULL, JSON },
	};
	int found;

	*call = (struct invocation){
		.command = command,
		.argv = argv,
		.operands = must(calloc(argc, sizeof(*call->operands))),
	};
	for (int i = 0; command->options && command->options[i].name; i++)
		known[i + 2] = (struct option){
			.name = command->options[i].name,
			.has_arg = command->options[i].type ? required_argument : no_argument,
			.val = FIRST_OPTION + i,
		};

	/* "-" lets options follow operands whatever the environment says. */
	for (int at = 1; (found = getopt_long(argc, argv, "-:h", known, NULL)) != -1; at = optind) {
		if (found == HELP) {
			/* To getopt_long(), -hello is -h and four more options. */
			if (argv[at][1] == HELP && argv[at][2])
				refuse_short_option(call, argv[at]);
			print_command_help(command);
			finish_output();
			exit(EXIT_SUCCESS);
		}
		if (found == OPERAND)
			call->operands[call->operand_count++] = optarg;
		else if (found == JSON && command->no_json)
			usage_error(call, "%s has no option --json", command->name);
		else if (found == JSON)
			call->json = true;
		else if (found >= FIRST_OPTION)
			take_option(call, found - FIRST_OPTION, optarg);
		else if (found == NO_VALUE)
			usage_error(call, "%s needs a value", argv[at]);
		else
			refuse_option(call, argv[at]);
	}
	call->operands_before_dashes = call->operand_count;
	while (optind < argc)
		call->operands[call->operand_count++] = argv[optind++];
	check_operand_count(call);
}
