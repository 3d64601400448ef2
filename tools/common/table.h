/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A listing of any length. Each row is printed whole under --json, and otherwise the
 * columns choose among its cells.
 */
#ifndef TABLE_H
#define TABLE_H

#include "cell.h"

#define COLUMNS_MAX 16

struct column {
	const char *heading;		/* NULL ends a list */
	const char *key;
	const struct value_type *type;	/* of a number, which is aligned to the right */
};

struct table {
	const struct column *columns;
	bool json;
	bool headed;			/* the headings are on a page already */
	struct buffer page;		/* the text of each cell so far, with its NUL */
	size_t widths[COLUMNS_MAX];	/* they only grow, so that the pages line up */
};

void add_row(struct table *table, const struct cell *row);
/* Prints the rows so far, and forgets them. */
void print_page(struct table *table);

#endif
