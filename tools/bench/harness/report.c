// SPDX-License-Identifier: GPL-2.0
/* Results, as one table a suite or as one JSON object a row. */
#include <err.h>
#include <libsmartcols/libsmartcols.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "common/json/write.h"
#include "report.h"

static const struct {
	const char *name, *unit, *caveat;
} machines[] = {
	[MACHINE_REAL] = { "host", "ns", "Times are nanoseconds." },
	[MACHINE_GUEST] = { "qemu", "ns",
		"Times are nanoseconds in a QEMU guest. Without KVM they are emulated,\n"
		"and good only for rough ratios." },
	[MACHINE_COUNTING_GUEST] = { "qemu", "instructions",
		"Times are emulated instruction counts, user and kernel together.\n"
		"They show no cache misses and no contention." },
};

struct row {
	const char *name;
	char *skipped;		/* why, or NULL */
	struct figures options, figures;
};

static struct {
	bool json;
	enum machine_kind machine;
	struct utsname system;
	const struct suite *suite;
	struct figures options;		/* of the current workload */
	struct row *rows;		/* of the whole suite */
	size_t count, first_rival;	/* the rivals are the rows of the current workload */
} report;

#define for_each_figure(each, figures) \
	for (const struct figure *(each) = (figures)->list; \
	     (each) < (figures)->list + FIGURES_MAX && (each)->key; (each)++)

void add_figure(struct figures *figures, const char *key, double value)
{
	size_t count = 0;

	for_each_figure(figure, figures)
		count++;
	if (count == FIGURES_MAX)
		errx(1, "a row has more than %d figures", FIGURES_MAX);
	figures->list[count] = (struct figure){ key, value };
}

/* Returns NaN if there is none. */
static double value_of(const struct figures *figures, const char *key)
{
	for_each_figure(figure, figures)
		if (strcmp(figure->key, key) == 0)
			return figure->value;
	return NAN;
}

/* A figure that has the name of an option stands in its place. */
static double value_in(const struct row *row, const char *key)
{
	double value = value_of(&row->figures, key);

	return isnan(value) ? value_of(&row->options, key) : value;
}

void report_start(bool json)
{
	report.json = json;
	report.machine = machine_kind();
	uname(&report.system);
	if (!json)
		printf("Linux %s, %u CPU%s.\n%s\n", report.system.release, cpu_count(),
		       cpu_count() == 1 ? "" : "s", machines[report.machine].caveat);
	fflush(stdout);
}

void report_begin_suite(const struct suite *suite)
{
	report.suite = suite;
	report.count = 0;
}

void report_begin_workload(struct figures options)
{
	report.options = options;
	report.first_rival = report.count;
}

static void add_ratios(struct row *row)
{
	for (const struct column *column = report.suite->columns; column->key; column++) {
		double theirs = 0, ours;

		if (!column->peer)
			continue;
		for (struct row *rival = report.rows + report.first_rival; rival < row; rival++)
			if (strcmp(rival->name, column->peer) == 0)
				theirs = value_in(rival, column->ratio_of);
		ours = value_in(row, column->ratio_of);
		if (theirs > 0 && ours > 0)
			add_figure(&row->figures, column->key, theirs / ours);
	}
}

/* A whole number is exact, and any other has six digits. */
static void put_figure(struct buffer *out, const struct figure *figure)
{
	char text[32];

	snprintf(text, sizeof(text), "%.*g", figure->value == floor(figure->value) ? 17 : 6,
		 figure->value);
	if (isfinite(figure->value))
		put_literal(out, figure->key, text);
}

static void print_row(const struct row *row)
{
	struct buffer out = {};

	begin_json(&out);
	put_text(&out, "suite", report.suite->name);
	put_text(&out, "case", row->name);
	for_each_figure(option, &row->options)
		if (isnan(value_of(&row->figures, option->key)))
			put_figure(&out, option);
	for_each_figure(figure, &row->figures)
		put_figure(&out, figure);
	if (row->skipped)
		put_text(&out, "skipped", row->skipped);
	put_text(&out, "unit", machines[report.machine].unit);
	put_text(&out, "machine", machines[report.machine].name);
	put_text(&out, "kernel", report.system.release);
	put_number(&out, "cpus", cpu_count());
	end_json(&out);
	if (!buffer_string(&out))
		errx(1, "out of memory");
	puts(out.bytes);
	fflush(stdout);
	buffer_free(&out);
}

static void add_row(struct row row)
{
	report.rows = reallocarray(report.rows, report.count + 1, sizeof(row));
	if (!report.rows)
		errx(1, "out of memory");
	row.options = report.options;
	report.rows[report.count] = row;
	add_ratios(&report.rows[report.count]);
	if (report.json)
		print_row(&report.rows[report.count]);
	report.count++;
}

void report_row(const char *name, struct figures figures)
{
	add_row((struct row){ .name = name, .figures = figures });
}

void report_skipped(const char *name, const char *format, ...)
{
	struct row row = { .name = name };
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&row.skipped, format, arguments) < 0)
		errx(1, "out of memory");
	va_end(arguments);
	add_row(row);
}

static bool differs_between_rows(const char *key)
{
	for (size_t i = 1; i < report.count; i++)
		if (value_in(&report.rows[i], key) != value_in(report.rows, key))
			return true;
	return false;
}

static void add_numbers(struct libscols_table *table, const struct column *column)
{
	struct libscols_column *cells = NULL;
	char number[32];

	for (size_t i = 0; i < report.count; i++) {
		double value = value_in(&report.rows[i], column->key);

		if (!isfinite(value))
			continue;
		cells = cells ?: scols_table_new_column(table, column->heading, 0, SCOLS_FL_RIGHT);
		snprintf(number, sizeof(number), "%.*f%s", column->decimals, value,
			 column->peer ? "x" : "");
		scols_line_set_column_data(scols_table_get_line(table, i), cells, number);
	}
}

static void add_reasons_for_skipping(struct libscols_table *table)
{
	struct libscols_column *cells = NULL;

	for (size_t i = 0; i < report.count; i++) {
		if (!report.rows[i].skipped)
			continue;
		cells = cells ?: scols_table_new_column(table, "skipped", 0, 0);
		scols_line_set_column_data(scols_table_get_line(table, i), cells,
					   report.rows[i].skipped);
	}
}

/* An option with one value goes above the table, and one with several gets a column. */
static void add_options(struct libscols_table *table)
{
	const char *separator = "";

	for_each_figure(option, &report.options) {
		const char *key = option->key;

		if (differs_between_rows(key)) {
			add_numbers(table, &(struct column){ .key = key, .heading = key });
		} else {
			printf("%s--%s %.0f", separator, key, option->value);
			separator = " ";
		}
	}
	printf("\n\n");
}

static void print_table(void)
{
	struct libscols_table *table = scols_new_table();

	printf("\n%s: %s\n", report.suite->name, report.suite->title);
	scols_table_set_column_separator(table, "  ");
	scols_table_new_column(table, "case", 0, 0);
	for (size_t i = 0; i < report.count; i++)
		scols_line_set_data(scols_table_new_line(table, NULL), 0, report.rows[i].name);
	add_options(table);
	for (const struct column *column = report.suite->columns; column->key; column++)
		add_numbers(table, column);
	add_reasons_for_skipping(table);
	if (scols_print_table(table))
		errx(1, "cannot print the table");
	scols_unref_table(table);
}

size_t report_end_suite(void)
{
	if (report.count && !report.json)
		print_table();
	for (size_t i = 0; i < report.count; i++)
		free(report.rows[i].skipped);
	if (fflush(stdout) || ferror(stdout))
		errx(1, "cannot write the results");
	return report.count;
}
