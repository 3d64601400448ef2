// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "output.h"
#include "report.h"
#include "streams.h"
#include "text.h"

static bool on_terminal;
static int first_error;

static void *allocate(size_t size)
{
	return must(malloc(size));
}

void start_output(void)
{
	start_streams();
	on_terminal = isatty(STDOUT_FILENO);
	/* Our text is UTF-8 whatever the environment says, and libsmartcols and ncurses ask this. */
	setlocale(LC_CTYPE, "C.UTF-8");
	/* These would end the program before it could give messages back or say why. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	/* So a NULL from jansson always means bad input, never a lack of memory. */
	json_set_alloc_funcs(allocate, free);
}

int flush_output(void)
{
	if (!first_error && (fflush(stdout) != 0 || ferror(stdout)))
		first_error = errno ? errno : EIO;
	return first_error;
}

static char *describe_failure(int error)
{
	const char *cause = error == EPIPE ? "the reader has closed the pipe" :
			    error == EBADF ? "it is not open for writing" : strerror(error);
	bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;

	return format_text("cannot write to standard output: %s%s", cause,
			   full ? "; make room, or redirect it elsewhere" : "");
}

void fail_to_write(int error)
{
	fail("%s", describe_failure(error));
}

void finish_output(void)
{
	if (flush_output())
		fail_to_write(first_error);
}

void excuse_output(void)
{
	char *failure;

	if (!flush_output())
		return;
	failure = describe_failure(first_error);
	report("warning: %s", failure);
	free(failure);
	clearerr(stdout);
	first_error = 0;
}

void print_bytes(FILE *stream, const void *bytes, size_t len)
{
	char *escaped;

	if (!on_terminal) {
		fwrite(bytes, 1, len, stream);
		return;
	}
	escaped = escape(bytes, len);
	fputs(escaped, stream);
	free(escaped);
}

void print_json_value(FILE *stream, json_t *value)
{
	/* JSON lets the controls from U+0080 up pass as they are. */
	size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | (on_terminal ? JSON_ENSURE_ASCII : 0);

	json_dumpf(value, stream, flags);
	json_decref(value);
}

void print_json(json_t *object)
{
	print_json_value(stdout, object);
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
