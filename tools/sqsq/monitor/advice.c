// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "common/report.h"
#include "advice.h"

/* A sender chooses the group, and an operator will paste it into a shell. */
static char *quote_for_shell(const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789-_./:,@+";
	char *quoted, *out;

	if (!word[strspn(word, plain)])
		return must(strdup(word));
	out = quoted = must(malloc(strlen(word) * strlen("'\\''") + sizeof("''")));
	*out++ = '\'';
	for (; *word; word++)
		out = *word == '\'' ? stpcpy(out, "'\\''") : mempcpy(out, word, 1);
	memcpy(out, "'", sizeof("'"));
	return quoted;
}

char *command_line(const char *verb, const char *name, const char *option, const char *value)
{
	char *operand = quote_for_shell(name), *quoted = quote_for_shell(value ?: "");
	char *options = format_text("%s%s%s%s", option ? " " : "", option ?: "", value ? " " : "",
				    quoted);
	char *line = *name == '-' ? format_text("sqsq %s%s -- %s", verb, options, operand) :
				    format_text("sqsq %s %s%s", verb, operand, options);

	free(operand);
	free(quoted);
	free(options);
	return line;
}
