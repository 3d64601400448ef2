// SPDX-License-Identifier: GPL-2.0
/* stat and list. */
#include <stdlib.h>
#include <string.h>

#include "common/figures.h"
#include "common/keeper_state.h"
#include "common/output.h"
#include "common/queue.h"
#include "common/report.h"
#include "common/table.h"
#include "settings.h"

static json_t *describe_queue(const struct sqsq_queue_info *info)
{
	return json_pack("{ss so ss so sI}", "name", info->name,
			 "id", json_sprintf("%016" PRIx64, (uint64_t)info->id),
			 "kind", kind_name(info),
			 "flags", json_flags(queue_flags, info->flags),
			 "uid", (json_int_t)info->uid);
}

static json_t *describe_settings(const struct sqsq_settings *settings)
{
	json_t *object = json_object();

	for (const struct option_spec *setting = setting_options; setting->name; setting++)
		json_object_set_new(object, setting->field, setting_to_json(setting, settings));
	return object;
}

/* A person reads a setting under the name of its option, and a time with its unit. */
static void print_field(const char *key, const json_t *value)
{
	static const struct column renamed[] = {
		{ "owner", "uid", &uid_type }, { "oldest_age", "oldest_age_ns", &age_type },
		{ "created", "created_ns", &time_type }, { "modified", "modified_ns", &time_type },
		{ "save_age", "save_age_ns", &age_type }, {}
	};
	struct column shown = { .heading = key };
	char *text;

	for (const struct column *column = renamed; column->heading; column++)
		if (strcmp(column->key, key) == 0)
			shown = *column;
	for (const struct option_spec *setting = setting_options; setting->name; setting++)
		if (strcmp(setting->field, key) == 0)
			shown = (struct column){ setting->name, key, setting->type };
	text = cell_text(value, shown.type);
	printf("  %-18s %s\n", shown.heading, text);
	free(text);
}

static int run_stat(const struct invocation *call)
{
	struct queue queue = open_queue(call, 0);
	struct sqsq_stat stat = stat_queue(&queue);
	json_t *about = describe_queue(&stat.info), *flat = json_object(), *section, *value;
	json_t *sections = json_pack("{so so so so}", "Queue", about,
				     "Now", describe_figures(gauge_figures, &stat),
				     "Settings", describe_settings(&stat.settings),
				     "Since it was created",
				     describe_figures(counter_figures, &stat));
	struct sqsq_keeper_stat keeper;
	const char *heading, *key;

	json_object_set_new(about, "created_ns", json_u64(stat.created_ns));
	json_object_set_new(about, "modified_ns", json_u64(stat.modified_ns));
	/* Whoever has only a published device cannot ask. */
	if (!sqsq_get_keeper_stat(&keeper))
		json_object_update_new(about,
				       json_pack("{ss so}", "keeper", keeper_state_name(&keeper),
						 "unrestored", json_u64(keeper.unrestored)));
	json_object_foreach(sections, heading, section) {
		if (call->json) {
			json_object_update(flat, section);
			continue;
		}
		printf("%s%s:\n", section == about ? "" : "\n", heading);
		json_object_foreach(section, key, value)
			print_field(key, value);
	}
	if (call->json)
		print_json(json_incref(flat));
	json_decref(flat);
	json_decref(sections);
	return EXIT_SUCCESS;
}

static void list_queue(const struct sqsq_queue_info *info, void *table)
{
	json_t *row = describe_queue(info);
	char mode[VALUE_TEXT_SIZE];
	struct sqsq_stat stat;

	json_object_set_new(row, "gid", json_u64(info->gid));
	json_object_set_new(row, "mode", json_string(format_value(&mode_type, info->mode, mode)));
	if (try_stat(info->name, &stat))
		json_object_update_new(row, describe_figures(gauge_figures, &stat));
	add_row(table, row);
}

static int run_list(const struct invocation *call)
{
	static const struct column columns[] = {
		{ "NAME", "name", NULL }, { "VISIBLE", "visible", &count_type },
		{ "IN-FLIGHT", "in_flight", &count_type }, { "DELAYED", "delayed", &count_type },
		{ "HELD", "held", &count_type }, { "OLDEST", "oldest_age_ns", &age_type },
		{ "OWNER", "uid", &uid_type }, { "MODE", "mode", NULL },
		{ "FLAGS", "flags", NULL }, {}
	};
	struct table table = { .columns = columns, .json = call->json };

	for_each_queue(list_queue, &table);
	print_page(&table);
	return EXIT_SUCCESS;
}

const struct command stat_command = {
	.name = "stat", .operands = "NAME", .min_operands = 1, .max_operands = 1,
	.summary = "Show a queue's depth, settings and counters",
	.details = "Each message is visible, in flight (leased), delayed or held. The figures are\n"
		   "exact, and all from one moment.\n",
	.run = run_stat,
};

const struct command list_command = {
	.name = "list", .operands = "",
	.summary = "List the queues",
	.details = "The depth is shown for those that you own, or may send to or receive from.\n",
	.run = run_list,
};
