// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output.h"
#include "report.h"
#include "text.h"

static bool on_terminal;

static void *allocate(size_t size)
{
	return must(malloc(size));
}

void start_output(void)
{
	static char buffer[64 * 1024];

	on_terminal = isatty(STDOUT_FILENO);
	setvbuf(stdout, buffer, _IOFBF, sizeof(buffer));
	/* There is one thread, and jansson writes a few bytes at a time. */
	__fsetlocking(stdout, FSETLOCKING_BYCALLER);
	/* These would end the program before it could give messages back or say why. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* So a NULL from jansson always means bad input, never a lack of memory. */
	json_set_alloc_funcs(allocate, free);
}

int flush_output(void)
{
	static int first_error;

	if (!first_error && (fflush(stdout) != 0 || ferror(stdout)))
		first_error = errno ? errno : EIO;
	return first_error;
}

void finish_output(void)
{
	int error = flush_output();

	if (error == EPIPE)
		fail("cannot write to standard output: the reader has closed the pipe");
	if (error)
		fail("cannot write to standard output: %s; make room, or redirect it elsewhere",
		     strerror(error));
}

void print_bytes(const void *bytes, size_t len)
{
	char *escaped;

	if (!on_terminal) {
		fwrite(bytes, 1, len, stdout);
		return;
	}
	escaped = escape(bytes, len);
	fputs(escaped, stdout);
	free(escaped);
}

void print_json_value(json_t *value)
{
	/* JSON lets the controls from U+0080 up pass as they are. */
	size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | (on_terminal ? JSON_ENSURE_ASCII : 0);

	json_dumpf(value, stdout, flags);
	json_decref(value);
}

void print_json(json_t *object)
{
	print_json_value(object);
	putchar('\n');
}

json_t *json_u64(uint64_t number)
{
	return json_integer(number < INT64_MAX ? (json_int_t)number : INT64_MAX);
}

json_t *json_flags(const struct named_number *names, uint64_t flags)
{
	json_t *list = json_array();

	for (; names->name; names++)
		if (flags & names->number)
			json_array_append_new(list, json_string(names->name));
	return list;
}
