// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "json/write.h"
#include "output.h"
#include "report.h"
#include "streams.h"
#include "text.h"

static bool on_terminal;
static int first_error;

void start_output(void)
{
	start_streams();
	on_terminal = isatty(STDOUT_FILENO);
	/* Our text is UTF-8 whatever the environment says, and ncurses and wcswidth() ask this. */
	setlocale(LC_CTYPE, "C.UTF-8");
	/* These would end the program before it could give messages back or say why. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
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

void add_for_output(struct buffer *out, const void *bytes, size_t len)
{
	char *escaped;

	if (!on_terminal) {
		buffer_add(out, bytes, len);
		return;
	}
	escaped = escape(bytes, len);
	buffer_add_string(out, escaped);
	free(escaped);
}

struct buffer *begin_json_line(void)
{
	static struct buffer line;

	line.len = 0;
	begin_json(&line);
	return &line;
}

void print_json_line(struct buffer *line)
{
	end_json(line);
	puts(must(buffer_string(line)));
}
