// SPDX-License-Identifier: GPL-2.0
/* What a round did last, and the report of its failure. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checker.h"

#define LINES_KEPT 30UL
#define MESSAGES_SHOWN 30

static struct line {
	const char *format;
	long values[TRACE_VALUES];
} lines[LINES_KEPT];
static unsigned long line_count, lines_shown;
static struct queue *queue_in_focus;
static const struct message *message_in_focus;

static void show_lines(void)
{
	if (line_count - lines_shown > LINES_KEPT)
		lines_shown = line_count - LINES_KEPT;
	while (lines_shown < line_count) {
		const struct line *line = &lines[lines_shown++ % LINES_KEPT];
		const long *values = line->values;

		printf("# ");
		printf(line->format, values[0], values[1], values[2], values[3], values[4],
		       values[5], values[6], values[7]);
		printf("\n");
	}
}

void add_to_trace(const char *format, const long values[TRACE_VALUES])
{
	struct line *line = &lines[line_count++ % LINES_KEPT];

	line->format = format;
	memcpy(line->values, values, sizeof(line->values));
	if (replaying)
		show_lines();
}

void focus_on(struct queue *queue, const struct message *message)
{
	queue_in_focus = queue;
	message_in_focus = message;
}

static void show_queue(struct queue *queue)
{
	static const char *const states[] = { "ready", "leased", "delayed", "held" };
	unsigned int shown = 0;

	printf("# The model of %s: depth %u, max_receives %u, max_in_flight %llu, dlq \"%s\"%s\n",
	       queue->name, queue->depth, max_receives(queue), queue->settings.max_in_flight,
	       queue->settings.dlq, queue->paused ? ", paused" : "");
	for_each_message(message, queue) {
		if (message_in_focus && message->group != message_in_focus->group)
			continue;
		if (shown++ == MESSAGES_SHOWN)
			break;
		printf("# %c m%ld: group %d, sequence %llu, %s, deliveries %u, flags %#x\n",
		       message == message_in_focus ? '>' : ' ', message->number, message->group,
		       (unsigned long long)message->sequence, states[message->state],
		       message->deliveries, message->flags);
	}
}

void disagree(const char *file, int line, const char *format, ...)
{
	va_list arguments;

	leave_if_overrun();
	show_lines();
	if (queue_in_focus)
		show_queue(queue_in_focus);
	printf("# %s:%d: ", file, line);
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	printf("\n");
	exit(EXIT_FAILURE);
}
