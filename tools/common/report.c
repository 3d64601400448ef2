// SPDX-License-Identifier: GPL-2.0
/* The library puts an error's cause into words; the remedies here speak of this command. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "output.h"
#include "report.h"
#include "sqsq.h"
#include "text.h"

#define RAISE_PARAMETER(name) "free some, or raise /sys/module/sqsq/parameters/" name

const char *program_name = "sqsq";

/* A %s stands for the queue's name. */
static const struct {
	int error;
	const char *text;
} remedies[] = {
	{ ENODEV, "load it with 'modprobe sqsq'" },
	{ EACCES, "join the group that owns it" },
	{ ENOMEM, "free some, or raise this cgroup's memory.max" },
	{ SQSQ_E_NAME, "check the spelling" },
	{ SQSQ_E_NO_QUEUE, "see 'sqsq list', or make it with 'sqsq create %s'" },
	{ SQSQ_E_OTHER_OWNER, "choose another name" },
	{ SQSQ_E_DIFFERENT, "change them with 'sqsq set %s'" },
	{ SQSQ_E_DENIED, "only its owner manages it, and can let others in with --mode and --gid" },
	{ SQSQ_E_DESTROYED, "make it again with 'sqsq create %s'" },
	{ SQSQ_E_STOPPED, "try again once it is restored, or see 'sqsq doctor'" },
	{ SQSQ_E_NAMESPACE, "give --durability memory, or see 'sqsq publish --help'" },
	{ SQSQ_E_NO_KEEPER, "start sqsq.service, or see 'sqsq doctor'" },
	{ SQSQ_E_UNSAVED, "see 'sqsq doctor'" },
	{ SQSQ_E_NOT_EMPTY, "drain or destroy it, and restore again" },
	{ SQSQ_E_NEWER_IDS, "let them expire or purge it, and restore again" },
	{ SQSQ_E_RECOVERED, "to restore them all the same, give --keep" },
	{ SQSQ_E_VISIBILITY, "change --visibility" },
	{ SQSQ_E_DELAY, "change --delay, or the queue's --retention" },
	{ SQSQ_E_RETENTION, "change --retention" },
	{ SQSQ_E_DEDUP_WINDOW, "change --dedup-window" },
	{ SQSQ_E_MAX_RECEIVES, "change --max-receives" },
	{ SQSQ_E_MAX_MESSAGE, "change --max-message" },
	{ SQSQ_E_MAX_IN_FLIGHT, "change --max-in-flight" },
	{ SQSQ_E_MAX_BYTES, "change --max-bytes" },
	{ SQSQ_E_MODE, "change --mode" },
	{ SQSQ_E_GID, "give --gid one that 'id' lists" },
	{ SQSQ_E_GROUP, "choose another group" },
	{ SQSQ_E_DEDUP_ID, "choose another dedup id" },
	{ SQSQ_E_FIFO_ONLY, "leave out the options that start with --dedup" },
	{ SQSQ_E_FIFO_DELAY, "use 'sqsq set %s --delay T'" },
	{ SQSQ_E_NEED_GROUP, "%s needs --group, or with --lines --group-field" },
	{ SQSQ_E_NEED_DEDUP_ID, "%s needs --dedup-id, or with --lines --dedup-field" },
	{ SQSQ_E_TOO_BIG, "send less, or raise it with 'sqsq set %s --max-message SIZE'" },
	{ SQSQ_E_NEVER_FITS, "send less, or raise it with 'sqsq set %s --max-bytes SIZE'" },
	{ SQSQ_E_FULL, "delete messages, or raise it with 'sqsq set %s --max-bytes SIZE'" },
	{ SQSQ_E_IN_FLIGHT, "--wait for a lease to end, or use 'sqsq set %s --max-in-flight N'" },
	{ SQSQ_E_USER_QUOTA, RAISE_PARAMETER("user_bytes") },
	{ SQSQ_E_MODULE_QUOTA, RAISE_PARAMETER("total_bytes") },
	{ SQSQ_E_QUEUE_QUOTA, RAISE_PARAMETER("user_queues") },
	{ SQSQ_E_WALKS, "try again when one has ended" },
	{ SQSQ_E_PAUSES, "resume some, or pause the whole queue" },
	{ SQSQ_E_HANDLE, "use one that 'sqsq receive %s' printed" },
	{ SQSQ_E_STALE, "receive the message again, with a longer --visibility" },
	{ SQSQ_E_GONE, "it was deleted, purged, moved or expired, and needs nothing more" },
	{ SQSQ_E_LEASE_CAP, "ask for less, or release the message and receive it again" },
	{ SQSQ_E_TARGET_MISSING, "make it first with 'sqsq create'" },
	{ SQSQ_E_TARGET_KIND, "both names must end in .fifo, or neither" },
	{ SQSQ_E_TARGET_DENIED, "its owner can allow that with --mode and --gid" },
	{ SQSQ_E_TARGET_SELF, "name another queue" },
	{ SQSQ_E_NO_DLQ, "give it one with 'sqsq set %s --dlq NAME', or discard with --drop" },
};

void *must(void *allocated)
{
	if (allocated)
		return allocated;
	/* Not by report(), which allocates. */
	fprintf(stderr, "%s: out of memory; free some, or raise this process's limit\n",
		program_name);
	exit(EXIT_FAILURE);
}

char *vformat_text(const char *format, va_list arguments)
{
	char *text;

	return must(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *format_text(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = vformat_text(format, arguments);
	va_end(arguments);
	return text;
}

static void say(char *text)
{
	char *escaped = escape(text, strlen(text));

	/* Keeps the order where both streams go to one place. */
	flush_output();
	fprintf(stderr, "%s: %s\n", program_name, escaped);
	free(escaped);
	free(text);
}

void report(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(vformat_text(format, arguments));
	va_end(arguments);
}

void fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(vformat_text(format, arguments));
	va_end(arguments);
	exit(EXIT_FAILURE);
}

static bool is_in_other_namespace(void)
{
	struct sqsq_keeper_stat keeper;

	return !sqsq_get_keeper_stat(&keeper) && keeper.state == SQSQ_KEEPER_ELSEWHERE;
}

char *explain(int error, const char *queue)
{
	if (abs(error) == SQSQ_E_NO_QUEUE && *queue != '/' && is_in_other_namespace())
		return format_text("%s in this network namespace, which is not the machine's own; "
				   "see 'sqsq publish --help'", sqsq_strerror(error));
	for (size_t i = 0; i < ARRAY_SIZE(remedies); i++) {
		char *remedy, *text;

		if (remedies[i].error != abs(error))
			continue;
		remedy = format_text(remedies[i].text, queue);
		text = format_text("%s; %s", sqsq_strerror(error), remedy);
		free(remedy);
		return text;
	}
	return format_text("%s", sqsq_strerror(error));
}

int check(int result, const char *queue)
{
	if (result >= 0)
		return result;
	fail("%s%s%s", queue, *queue ? ": " : "", explain(result, queue));
}
