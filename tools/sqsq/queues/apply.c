// SPDX-License-Identifier: GPL-2.0
/* apply: brings queues into line with a file. */
#include <stdlib.h>
#include <string.h>

#include "common/bytes/utf8.h"
#include "common/json/write.h"
#include "common/output.h"
#include "common/queue.h"
#include "common/report.h"
#include "common/text.h"
#include "declaration.h"
#include "settings.h"
#include "tag.h"

enum { DRY_RUN, TAG };

static const struct value_type tag_type = { .placeholder = "KEY=VALUE", .expected = "KEY=VALUE" };

static const struct option_spec options[] = {
	[DRY_RUN] = { .name = "dry-run", .help = "check the file and say what would change" },
	[TAG] = { .name = "tag", .type = &tag_type, .repeats = true,
		  .help = "add this tag to every queue of the file; may be repeated" },
	{}
};

/* The list ends with a tag that has no key. */
static struct sqsq_tag *common_tags(const struct invocation *call)
{
	const struct option_value *given = &call->options[TAG];
	struct sqsq_tag *tags = must(calloc(given->given + 1, sizeof(*tags)));

	for (unsigned int i = 0; i < given->given; i++) {
		tags[i] = parse_tag(call, given->texts[i]);
		if (!is_utf8(given->texts[i]))
			usage_error(call, "the tag '%s' is not UTF-8", given->texts[i]);
	}
	return tags;
}

/* The link to the dlq waits until all queues exist, so that their order does not matter. */
static int create(const struct declaration *queue)
{
	struct sqsq_settings settings = pick_settings(&queue->settings,
						      queue->settings.given & ~SQSQ_SET_DLQ);
	struct sqsq *handle;
	int err = sqsq_open(&handle, queue->name, SQSQ_CREATE, &settings);

	sqsq_close(handle);
	return err;
}

/* Returns 0, an error, or how many messages the change would have removed. */
static int update(const struct declaration *declared)
{
	struct queue queue = { .name = declared->name };
	int result = sqsq_open(&queue.handle, queue.name, SQSQ_MANAGE, NULL);

	/* All are set, since one that holds only by default might change along with another. */
	if (!result && declared->changed_settings)
		result = sqsq_set_keeping(queue.handle, &declared->settings);
	if (!result && declared->tags_differ)
		result = sqsq_change_tags(queue.handle, declared->tags, declared->tag_count);
	sqsq_close(queue.handle);
	return result;
}

/* The plan was sound, so another program has got in between, or a quota is used up. */
static void check_step(const struct queue_file *file, const struct declaration *queue, int result)
{
	if (!result)
		return;
	fail("%s: queue \"%s\": %s. Earlier changes stay, and applying the file again makes the rest",
	     file->path, queue->name,
	     result < 0 ? explain(result, queue->name) : "its retention would remove messages");
}

static void print_change(const struct change *change)
{
	const struct cell *sides[] = { &change->from, &change->to };
	const struct value_type *type = change->type;
	char *shown = escape(change->name, strlen(change->name));

	printf("  %s%s: ", type ? "" : "tag ", shown);
	free(shown);
	for (int i = change->from.kind == CELL_NULL; i < 2; i++) {
		if (sides[i]->kind == CELL_NULL)
			shown = must(strdup(type ? word_for(type, 0) : "removed"));
		else if (type)
			shown = cell_text(sides[i], type);
		else
			shown = escape(sides[i]->text, strlen(sides[i]->text));
		printf("%s%s", shown, i ? "\n" : " -> ");
		free(shown);
	}
}

static void put_changes(struct buffer *out, const struct declaration *queue, bool of_tags)
{
	begin_object(out, of_tags ? "tags" : "settings");
	for (unsigned int i = 0; i < queue->change_count; i++) {
		const struct change *change = &queue->changes[i];

		if (of_tags != !change->type)
			continue;
		put_key(out, change->name);
		begin_object(out, NULL);
		put_cell(out, &change->from);
		put_cell(out, &change->to);
		end_object(out);
	}
	end_object(out);
}

static void print_outcome(const struct invocation *call, const struct declaration *queue)
{
	bool dry_run = call->options[DRY_RUN].given, differs = queue->change_count;
	const char *outcome = !queue->exists ? "created" : differs ? "updated" : "unchanged";

	if (call->json) {
		struct buffer *line = begin_json_line();

		put_text(line, "name", queue->name);
		put_plain(line, "outcome", outcome);
		put_boolean(line, "dry_run", dry_run);
		put_changes(line, queue, false);
		put_changes(line, queue, true);
		print_json_line(line);
		return;
	}
	printf("%s: %s%s\n", queue->name, dry_run && (differs || !queue->exists) ? "would be " : "",
	       outcome);
	for (unsigned int i = 0; i < queue->change_count; i++)
		print_change(&queue->changes[i]);
}

/* This looks at the dlq's retention too, so it comes after all changes. */
static void warn_of_retention(const struct declaration *declared)
{
	struct queue queue = { .name = declared->name };

	if (declared->changed_settings &&
	    sqsq_open(&queue.handle, queue.name, 0, NULL) == 0)
		warn_of_short_dlq_retention(&queue);
	sqsq_close(queue.handle);
}

static int run_apply(const struct invocation *call)
{
	bool for_real = !call->options[DRY_RUN].given;
	struct sqsq_tag *tags = common_tags(call);
	struct declaration *queue, *end;
	static struct queue_file file;

	read_queue_file(&file, call->operands[0]);
	end = file.queues + file.count;
	for (queue = file.queues; queue < end; queue++) {
		for (const struct sqsq_tag *tag = tags; tag->key; tag++)
			declare_tag(queue, *tag);
		plan_changes(&file, queue);
	}
	free(tags);
	if (file.mistakes)
		fail(COUNT_FORMAT ", so nothing was changed", COUNT_OF(file.mistakes, "mistake"));

	for (queue = file.queues; for_real && queue < end; queue++)
		if (!queue->exists)
			check_step(&file, queue, create(queue));
	for (queue = file.queues; queue < end; queue++) {
		if (for_real)
			check_step(&file, queue, update(queue));
		print_outcome(call, queue);
	}
	for (queue = file.queues; for_real && queue < end; queue++)
		warn_of_retention(queue);
	return EXIT_SUCCESS;
}

const struct command apply_command = {
	.name = "apply", .operands = "FILE", .min_operands = 1, .max_operands = 1,
	.summary = "Create and update the queues that a file declares",
	.details = "FILE, or - for standard input, is JSON with the settings of 'sqsq create':\n"
		   "  {\"queues\": {\"jobs\": {\"dlq\": \"dead\", \"tags\": {\"team\": \"web\"}}, "
		   "\"dead\": {}}}\n"
		   "What it does not name stays as it is, and no queue or message is ever removed.\n"
		   "If it has a mistake, nothing changes.\n",
	.options = options, .run = run_apply,
};
