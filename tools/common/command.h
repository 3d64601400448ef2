/* SPDX-License-Identifier: GPL-2.0 */
/* A command declares its operands and options; options.c parses them and writes its help. */
#ifndef COMMAND_H
#define COMMAND_H

#include <stddef.h>

#include "value.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define OPTIONS_MAX 24
#define ANY_NUMBER (-1)

struct option_spec {
	const char *name;		/* NULL ends a list */
	const struct value_type *type;	/* NULL for a switch */
	const char *help;
	bool repeats;
	/* For a setting of a queue: its field of struct sqsq_settings and SQSQ_SET_* bit */
	const char *field;
	size_t offset;
	uint64_t bit;
};

struct option_value {
	unsigned int given;	/* how many times */
	const char *text;	/* the last one, or NULL */
	uint64_t number;	/* what that stands for, or 0 */
	const char **texts;	/* all of them, if the option repeats */
};

struct invocation {
	const struct command *command;
	char **argv;			/* from the command's name on */
	const char **operands;		/* the queue's name comes first; NULL ends them */
	int operand_count;
	int operands_before_dashes;	/* all of them, if there is no -- */
	bool json;
	struct option_value options[OPTIONS_MAX];	/* in the order of the command's */
};

struct command {
	const char *name;
	const char *operands;
	int min_operands, max_operands;
	const char *summary;
	const char *details;
	const struct option_spec *options;
	bool no_json;			/* its output has no such form */
	/* Returns the exit status. */
	int (*run)(const struct invocation *call);
};

/* @argv starts with the command's name. Exits after --help or a mistake. */
void parse_command_line(struct invocation *call, const struct command *command, int argc,
			char **argv);
void print_command_help(const struct command *command);
_Noreturn void usage_error(const struct invocation *call, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
