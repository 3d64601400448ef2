// SPDX-License-Identifier: GPL-2.0
/* tag and untag. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/cell.h"
#include "common/queue.h"
#include "common/report.h"
#include "common/text.h"
#include "tag.h"

static void print_tag_json(const struct sqsq_tag *tag)
{
	char *key = as_utf8(tag->key), *value = as_utf8(tag->value);

	print_json(ROW(text_cell("key", key), text_cell("value", value)));
	free(key);
	free(value);
}

static void print_tag(const struct sqsq_tag *tag)
{
	char *pair = format_text("%s=%s", tag->key, tag->value);
	char *line = escape(pair, strlen(pair));

	puts(line);
	free(line);
	free(pair);
}

static int list_tags(const struct invocation *call)
{
	struct queue queue = open_queue(call, 0);
	struct sqsq_tag *tags;
	int count = check(sqsq_get_tags(queue.handle, &tags), queue.name);

	for (int i = 0; i < count; i++) {
		if (call->json)
			print_tag_json(&tags[i]);
		else
			print_tag(&tags[i]);
	}
	free(tags);
	return EXIT_SUCCESS;
}

struct sqsq_tag parse_tag(const struct invocation *call, const char *text)
{
	const char *equals = strchr(text, '=');

	if (!equals)
		usage_error(call, "a tag reads KEY=VALUE, not '%s'", text);
	return (struct sqsq_tag){ must(strndup(text, equals - text)), equals + 1 };
}

static int change_tags(const struct invocation *call, bool set)
{
	int count = call->operand_count - 1;
	struct sqsq_tag *changes = must(calloc(count, sizeof(*changes)));
	struct queue queue;

	for (int i = 0; i < count; i++) {
		const char *operand = call->operands[i + 1];

		if (set)
			changes[i] = parse_tag(call, operand);
		else
			changes[i].key = must(strdup(operand));
	}
	queue = open_queue(call, SQSQ_MANAGE);
	check(sqsq_change_tags(queue.handle, changes, count), queue.name);
	while (count--)
		free((char *)changes[count].key);
	free(changes);
	if (call->json)
		print_json(ROW(text_cell("name", queue.name)));
	return EXIT_SUCCESS;
}

static int run_tag(const struct invocation *call)
{
	return call->operand_count == 1 ? list_tags(call) : change_tags(call, true);
}

static int run_untag(const struct invocation *call)
{
	return change_tags(call, false);
}

const struct command tag_command = {
	.name = "tag", .operands = "NAME [KEY=VALUE]...", .min_operands = 1,
	.max_operands = ANY_NUMBER,
	.summary = "Set or list a queue's tags",
	.details = "Tags are notes for people and programs, such as team=billing. All that are\n"
		   "given are set, or none is. Without any, the queue's tags are listed.\n",
	.run = run_tag,
};

const struct command untag_command = {
	.name = "untag", .operands = "NAME KEY...", .min_operands = 2, .max_operands = ANY_NUMBER,
	.summary = "Remove tags from a queue",
	.details = "It is no error if the queue has no such tag.\n",
	.run = run_untag,
};
