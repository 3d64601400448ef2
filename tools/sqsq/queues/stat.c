// SPDX-License-Identifier: GPL-2.0
/* stat and list. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/figures.h"
#include "common/keeper_state.h"
#include "common/queue.h"
#include "common/report.h"
#include "common/table.h"
#include "settings.h"

_Static_assert((sizeof(struct sqsq_gauges) + sizeof(struct sqsq_counters)) / sizeof(__u64) +
	       OPTIONS_MAX + 16 <= CELLS_MAX, "a row has room for all that stat shows");

/* Each of these fills in cells from @cell on, and returns where the next one goes. */

static struct cell *add_identity(struct cell *cell, const struct sqsq_queue_info *info)
{
	char id[VALUE_TEXT_SIZE];

	snprintf(id, sizeof(id), "%016" PRIx64, (uint64_t)info->id);
	*cell++ = text_cell("name", info->name);
	*cell++ = word_cell("id", id);
	*cell++ = text_cell("kind", kind_name(info));
	*cell++ = flags_cell("flags", queue_flags, info->flags);
	*cell++ = number_cell("uid", info->uid);
	return cell;
}

static struct cell *add_history(struct cell *cell, const struct sqsq_stat *stat)
{
	struct sqsq_keeper_stat keeper;

	*cell++ = number_cell("created_ns", stat->created_ns);
	*cell++ = number_cell("modified_ns", stat->modified_ns);
	/* Whoever has only a published device cannot ask. */
	if (!sqsq_get_keeper_stat(&keeper)) {
		*cell++ = text_cell("keeper", keeper_state_name(&keeper));
		*cell++ = number_cell("unrestored", keeper.unrestored);
	}
	return cell;
}

static struct cell *add_settings(struct cell *cell, const struct sqsq_settings *settings)
{
	for (const struct option_spec *setting = setting_options; setting->name; setting++)
		*cell++ = setting_cell(setting, settings);
	return cell;
}

/* A person reads a setting under the name of its option, and a time with its unit. */
static void print_field(const struct cell *cell)
{
	static const struct column renamed[] = {
		{ "owner", "uid", &uid_type }, { "oldest_age", "oldest_age_ns", &age_type },
		{ "created", "created_ns", &time_type }, { "modified", "modified_ns", &time_type },
		{ "save_age", "save_age_ns", &age_type }, {}
	};
	const char *key = cell->key;
	struct column shown = { .heading = key };
	char *text;

	for (const struct column *column = renamed; column->heading; column++)
		if (strcmp(column->key, key) == 0)
			shown = *column;
	for (const struct option_spec *setting = setting_options; setting->name; setting++)
		if (strcmp(setting->field, key) == 0)
			shown = (struct column){ setting->name, key, setting->type };
	text = cell_text(cell, shown.type);
	printf("  %-18s %s\n", shown.heading, text);
	free(text);
}

static void print_section(const char *heading, const struct cell *cell, const struct cell *end)
{
	printf("%s:\n", heading);
	for (; cell < end; cell++)
		print_field(cell);
}

static int run_stat(const struct invocation *call)
{
	struct queue queue = open_queue(call, 0);
	struct sqsq_stat stat = stat_queue(&queue);
	struct cell row[CELLS_MAX] = {};
	struct cell *gauges = add_history(add_identity(row, &stat.info), &stat);
	struct cell *settings = add_figures(gauges, gauge_figures, &stat);
	struct cell *counters = add_settings(settings, &stat.settings);
	struct cell *end = add_figures(counters, counter_figures, &stat);

	if (call->json) {
		print_json(row);
		return EXIT_SUCCESS;
	}
	print_section("Queue", row, gauges);
	print_section("\nNow", gauges, settings);
	print_section("\nSettings", settings, counters);
	print_section("\nSince it was created", counters, end);
	return EXIT_SUCCESS;
}

static void list_queue(const struct sqsq_queue_info *info, void *table)
{
	struct cell row[CELLS_MAX], *cell = add_identity(row, info);
	char mode[VALUE_TEXT_SIZE];
	struct sqsq_stat stat;

	*cell++ = number_cell("gid", info->gid);
	*cell++ = text_cell("mode", format_value(&mode_type, info->mode, mode));
	if (try_stat(info->name, &stat))
		cell = add_figures(cell, gauge_figures, &stat);
	*cell = (struct cell){};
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
