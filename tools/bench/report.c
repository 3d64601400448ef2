// SPDX-License-Identifier: GPL-2.0
/* Results, as one table a suite or as one JSON object a row. */
#include <err.h>
#include <libsmartcols/libsmartcols.h>
#include <stdio.h>
#include <sys/utsname.h>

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

static struct {
	bool json;
	enum machine_kind machine;
	struct utsname system;
	const struct suite *suite;
	json_t *options;	/* of the current workload */
	json_t *rivals;		/* its rows so far, by name */
	json_t *rows;		/* of the whole suite */
} report;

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
	report.rows = json_array();
}

void report_begin_workload(json_t *options)
{
	json_decref(report.options);
	json_decref(report.rivals);
	report.options = options;
	report.rivals = json_object();
}

static void add_ratios(json_t *row)
{
	for (const struct column *column = report.suite->columns; column->key; column++) {
		double theirs, ours;
		json_t *peer;

		if (!column->peer)
			continue;
		peer = json_object_get(report.rivals, column->peer);
		theirs = json_real_value(json_object_get(peer, column->ratio_of));
		ours = json_real_value(json_object_get(row, column->ratio_of));
		if (theirs > 0 && ours > 0)
			json_object_set_new(row, column->key, json_real(theirs / ours));
	}
}

void report_row(const char *name, json_t *figures)
{
	json_t *row = json_pack("{ss ss}", "suite", report.suite->name, "case", name);

	json_object_update(row, report.options);
	json_object_update_new(row, figures);
	add_ratios(row);
	json_object_set(report.rivals, name, row);
	json_object_update_new(row, json_pack("{ss ss ss si}",
					      "unit", machines[report.machine].unit,
					      "machine", machines[report.machine].name,
					      "kernel", report.system.release,
					      "cpus", cpu_count()));
	if (json_array_append_new(report.rows, row))
		errx(1, "out of memory");
	if (report.json) {
		json_dumpf(row, stdout, JSON_COMPACT | JSON_REAL_PRECISION(6));
		putchar('\n');
		fflush(stdout);
	}
}

void report_skipped(const char *name, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	report_row(name, json_pack("{so}", "skipped", json_vsprintf(format, arguments)));
	va_end(arguments);
}

static bool differs_between_rows(const char *key)
{
	json_t *first = json_object_get(json_array_get(report.rows, 0), key), *row;
	size_t i;

	json_array_foreach(report.rows, i, row) {
		json_t *value = json_object_get(row, key);

		if (value != first && !json_equal(value, first))
			return true;
	}
	return false;
}

static bool any_row_has(const char *key)
{
	return differs_between_rows(key) || json_object_get(json_array_get(report.rows, 0), key);
}

static void add_column(struct libscols_table *table, const struct column *column, int flags)
{
	struct libscols_column *cells = scols_table_new_column(table, column->heading, 0, flags);
	char number[32];
	json_t *row;
	size_t i;

	json_array_foreach(report.rows, i, row) {
		json_t *value = json_object_get(row, column->key);
		const char *text = json_is_number(value) ? number : json_string_value(value);

		snprintf(number, sizeof(number), "%.*f%s", column->decimals,
			 json_number_value(value), column->peer ? "x" : "");
		scols_line_set_column_data(scols_table_get_line(table, i), cells, text);
	}
}

/* An option with one value goes above the table, and one with several gets a column. */
static void add_options(struct libscols_table *table)
{
	const char *key, *separator = "";
	json_t *value;

	json_object_foreach(report.options, key, value) {
		if (differs_between_rows(key)) {
			add_column(table, &(struct column){ .key = key, .heading = key },
				   SCOLS_FL_RIGHT);
		} else {
			printf("%s--%s %lld", separator, key, json_integer_value(value));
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
	for (size_t i = 0; i < json_array_size(report.rows); i++)
		scols_table_new_line(table, NULL);
	add_column(table, &(struct column){ .key = "case", .heading = "case" }, 0);
	add_options(table);
	for (const struct column *column = report.suite->columns; column->key; column++)
		if (any_row_has(column->key))
			add_column(table, column, SCOLS_FL_RIGHT);
	if (any_row_has("skipped"))
		add_column(table, &(struct column){ .key = "skipped", .heading = "skipped" }, 0);
	if (scols_print_table(table))
		errx(1, "cannot print the table");
	scols_unref_table(table);
}

size_t report_end_suite(void)
{
	size_t rows = json_array_size(report.rows);

	if (rows && !report.json)
		print_table();
	json_decref(report.rows);
	if (fflush(stdout) || ferror(stdout))
		errx(1, "cannot write the results");
	return rows;
}
