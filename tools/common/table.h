/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A listing of any length. Each row is a JSON object, which is printed whole
 * under --json, and otherwise supplies the cells of a table.
 */
#ifndef TABLE_H
#define TABLE_H

#include <jansson.h>

#include "value.h"

struct column {
	const char *heading;		/* NULL ends a list */
	const char *key;
	const struct value_type *type;	/* of a number, which is aligned to the right */
};

struct table {
	const struct column *columns;
	bool json;
	bool headless;			/* the headings are unwanted, or printed already */
	struct libscols_table *page;
};

/* Frees @row. */
void add_row(struct table *table, json_t *row);
/* Prints the rows so far, and forgets them. */
void print_page(struct table *table);
/* @value as a table shows it. @type may be NULL. The caller frees the text. */
char *cell_text(const json_t *value, const struct value_type *type);

#endif
