// SPDX-License-Identifier: GPL-2.0
#include <libsmartcols/libsmartcols.h>
#include <stdlib.h>
#include <string.h>

#include "output.h"
#include "report.h"
#include "table.h"
#include "text.h"

static char *join_names(const json_t *names)
{
	char *joined = format_text("%s", json_string_value(json_array_get(names, 0)));

	for (size_t i = 1; i < json_array_size(names); i++) {
		char *before = joined;

		joined = format_text("%s,%s", before, json_string_value(json_array_get(names, i)));
		free(before);
	}
	return joined;
}

char *cell_text(const json_t *value, const struct value_type *type)
{
	char number[VALUE_TEXT_SIZE];
	const char *text = "-";

	if (json_array_size(value))
		return join_names(value);
	if (json_string_length(value))
		return escape(json_string_value(value), json_string_length(value));
	if (json_is_integer(value))
		text = format_value(type ? type : &count_type, json_integer_value(value), number);
	else if (json_is_boolean(value))
		text = json_is_true(value) ? "yes" : "no";
	return must(strdup(text));
}

static void start_page(struct table *table)
{
	table->page = must(scols_new_table());
	/* No cell is cut to fit a terminal, and cell_text() has done the escaping. */
	scols_table_set_termforce(table->page, SCOLS_TERMFORCE_NEVER);
	scols_table_enable_noencoding(table->page, true);
	scols_table_set_column_separator(table->page, "  ");
	for (const struct column *column = table->columns; column->heading; column++)
		must(scols_table_new_column(table->page, column->heading,
					    (double)strlen(column->heading),
					    column->type ? SCOLS_FL_RIGHT : 0));
}

static void add_cells(struct table *table, const json_t *row)
{
	struct libscols_line *line = must(scols_table_new_line(table->page, NULL));

	for (size_t i = 0; table->columns[i].heading; i++) {
		struct libscols_column *column = scols_table_get_column(table->page, i);
		char *text = cell_text(json_object_get(row, table->columns[i].key),
				       table->columns[i].type);
		double width = (double)strlen(text);

		/* A column never narrows again, so that the pages line up. */
		if (width > scols_column_get_whint(column))
			scols_column_set_whint(column, width);
		scols_line_refer_data(line, i, text);
	}
}

void add_row(struct table *table, json_t *row)
{
	if (table->json) {
		print_json(row);
		return;
	}
	if (!table->page)
		start_page(table);
	add_cells(table, row);
	json_decref(row);
}

void print_page(struct table *table)
{
	if (table->page && !scols_table_is_empty(table->page)) {
		scols_table_enable_noheadings(table->page, table->headless);
		check(scols_print_table(table->page), "");
		scols_table_remove_lines(table->page);
		table->headless = true;
	}
	finish_output();
}
