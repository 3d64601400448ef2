// SPDX-License-Identifier: GPL-2.0
/* libsmartcols would lay this out too, but takes several times as long as all the rest. */
#include <ctype.h>
#include <stdlib.h>
#include <sys/param.h>
#include <wchar.h>

#include "common/bytes/utf8.h"
#include "output.h"
#include "report.h"
#include "table.h"

#define GAP 2

/* How many columns of a terminal @text takes. It has been escaped, and so is UTF-8. */
static size_t width_of(const char *text)
{
	size_t width = 0;

	for (; *text; text++) {
		uint32_t code;

		if (isascii(*text))
			width++;
		else if (decode_utf8((const uint8_t *)text, 4, &code))
			width += MAX(wcwidth((wchar_t)code), 0);
	}
	return width;
}

/* Nothing follows a text at the end of a line, however long it is. */
static bool is_padded(const struct column *column)
{
	return column->type || column[1].heading;
}

static void add_text(struct table *table, size_t index, const char *text)
{
	size_t width = is_padded(&table->columns[index]) ? width_of(text) : 0;

	table->widths[index] = MAX(table->widths[index], width);
	buffer_add(&table->page, text, strlen(text) + 1);
}

void add_row(struct table *table, const struct cell *row)
{
	const struct column *columns = table->columns;

	if (table->json) {
		print_json(row);
		return;
	}
	for (size_t i = 0; !table->headed && columns[i].heading; i++)
		add_text(table, i, columns[i].heading);
	table->headed = true;
	for (size_t i = 0; columns[i].heading; i++) {
		char *text = cell_text(find_cell(row, columns[i].key), columns[i].type);

		add_text(table, i, text);
		free(text);
	}
}

static void print_spaces(size_t count)
{
	while (count--)
		putchar_unlocked(' ');
}

/* Returns the text of the next row. */
static const char *print_row(const struct table *table, const char *text)
{
	for (size_t i = 0; table->columns[i].heading; i++, text += strlen(text) + 1) {
		const struct column *column = &table->columns[i];
		size_t spare = is_padded(column) ? table->widths[i] - width_of(text) : 0;

		print_spaces((i ? GAP : 0) + (column->type ? spare : 0));
		fputs(text, stdout);
		print_spaces(column->type ? 0 : spare);
	}
	putchar('\n');
	return text;
}

void print_page(struct table *table)
{
	const char *text = must(buffer_string(&table->page)), *end = text + table->page.len;

	while (text < end)
		text = print_row(table, text);
	buffer_free(&table->page);
	finish_output();
}
