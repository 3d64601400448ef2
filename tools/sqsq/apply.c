// SPDX-License-Identifier: GPL-2.0
/* apply: brings queues into line with a file. */
#include <stdlib.h>
#include <string.h>

#include "common/output.h"
#include "common/queue.h"
#include "common/report.h"
#include "common/table.h"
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

static json_t *common_tags(const struct invocation *call)
{
	json_t *tags = json_object();

	for (unsigned int i = 0; i < call->options[TAG].given; i++) {
		struct sqsq_tag tag = parse_tag(call, call->options[TAG].texts[i]);

		if (json_object_set_new(tags, tag.key, json_string(tag.value)))
			usage_error(call, "the tag '%s' is not UTF-8", call->options[TAG].texts[i]);
		free((char *)tag.key);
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

static int change_tags(const struct declaration *queue, struct sqsq *handle)
{
	struct sqsq_tag *changes = must(calloc(json_object_size(queue->tags), sizeof(*changes)));
	unsigned int count = 0;
	const char *key;
	json_t *value;
	int err;

	json_object_foreach(queue->tags, key, value)
		changes[count++] = (struct sqsq_tag){ key, json_string_value(value) };
	err = sqsq_change_tags(handle, changes, count);
	free(changes);
	return err;
}

/* Returns 0, an error, or how many messages the change would have removed. */
static int update(const struct declaration *declared)
{
	struct queue queue = { .name = declared->name };
	int result = sqsq_open(&queue.handle, queue.name, SQSQ_MANAGE, NULL);

	/* All are set, since one that holds only by default might change along with another. */
	if (!result && json_object_size(declared->changed_settings))
		result = sqsq_set_keeping(queue.handle, &declared->settings);
	if (!result && json_object_size(declared->changed_tags))
		result = change_tags(declared, queue.handle);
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

static void print_change(const char *name, const struct value_type *type, const json_t *change)
{
	json_t *sides[] = { json_object_get(change, "from"), json_object_get(change, "to") };
	char *shown = escape(name, strlen(name));

	printf("  %s%s: ", type ? "" : "tag ", shown);
	free(shown);
	for (int i = json_is_null(sides[0]); i < 2; i++) {
		if (json_is_null(sides[i]))
			shown = must(strdup(type ? word_for(type, 0) : "removed"));
		else if (type)
			shown = cell_text(sides[i], type);
		else
			shown = escape(json_string_value(sides[i]), json_string_length(sides[i]));
		printf("%s%s", shown, i ? "\n" : " -> ");
		free(shown);
	}
}

static void print_outcome(const struct invocation *call, const struct declaration *queue)
{
	bool dry_run = call->options[DRY_RUN].given;
	bool differs = json_object_size(queue->changed_settings) +
		       json_object_size(queue->changed_tags);
	const char *outcome = !queue->exists ? "created" : differs ? "updated" : "unchanged", *key;
	json_t *change;

	if (call->json) {
		print_json(json_pack("{ss ss sb sO sO}", "name", queue->name, "outcome", outcome,
				     "dry_run", dry_run, "settings", queue->changed_settings,
				     "tags", queue->changed_tags));
		return;
	}
	printf("%s: %s%s\n", queue->name, dry_run && (differs || !queue->exists) ? "would be " : "",
	       outcome);
	for (const struct option_spec *setting = setting_options; setting->name; setting++) {
		change = json_object_get(queue->changed_settings, setting->name);
		if (change)
			print_change(setting->name, setting->type, change);
	}
	json_object_foreach(queue->changed_tags, key, change)
		print_change(key, NULL, change);
}

/* This looks at the dlq's retention too, so it comes after all changes. */
static void warn_of_retention(const struct declaration *declared)
{
	struct queue queue = { .name = declared->name };

	if (json_object_size(declared->changed_settings) &&
	    sqsq_open(&queue.handle, queue.name, 0, NULL) == 0)
		warn_of_short_dlq_retention(&queue);
	sqsq_close(queue.handle);
}

static int run_apply(const struct invocation *call)
{
	bool for_real = !call->options[DRY_RUN].given;
	json_t *tags = common_tags(call);
	struct declaration *queue, *end;
	static struct queue_file file;

	read_queue_file(&file, call->operands[0]);
	end = file.queues + file.count;
	for (queue = file.queues; queue < end; queue++) {
		json_object_update(queue->tags, tags);
		plan_changes(&file, queue);
	}
	json_decref(tags);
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
