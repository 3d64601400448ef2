/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A cell is a named value, which can be shown to a person or written as JSON. A row is an
 * array of cells that ends with one without a key.
 */
#ifndef CELL_H
#define CELL_H

#include "common/bytes/buffer.h"
#include "value.h"

/* Enough for all that stat shows. */
#define CELLS_MAX 128
#define ROW(...) ((const struct cell[]){ __VA_ARGS__, {} })

struct cell {
	const char *key;
	enum { CELL_NULL, CELL_BOOLEAN, CELL_NUMBER, CELL_FLAGS, CELL_TEXT, CELL_WORD } kind;
	uint64_t number;	/* or the flags, or the length of the text */
	union {
		const struct named_number *flag_names;
		const char *text;
		char word[VALUE_TEXT_SIZE];
	};
};

struct cell null_cell(const char *key);
struct cell boolean_cell(const char *key, bool value);
struct cell number_cell(const char *key, uint64_t number);
/* A list of the names of the bits that are set in @flags. */
struct cell flags_cell(const char *key, const struct named_number *names, uint64_t flags);
/* These two do not copy their text, so it has to outlive the cell. NULL gives a null cell. */
struct cell bytes_cell(const char *key, const void *bytes, size_t len);
struct cell text_cell(const char *key, const char *text);
/* This one keeps a copy of a short text. */
struct cell word_cell(const char *key, const char *word);

/* Returns a null cell if the row has none of that key. */
const struct cell *find_cell(const struct cell *row, const char *key);
/* Whatever their keys are. */
bool same_value(const struct cell *a, const struct cell *b);
/* The value as a table shows it. @type, which may be NULL, is a number's. The caller frees it. */
char *cell_text(const struct cell *cell, const struct value_type *type);

void put_flags(struct buffer *out, const char *key, const struct named_number *names,
	       uint64_t flags);
void put_cell(struct buffer *out, const struct cell *cell);
/* Prints the row on standard output, as one line of JSON. */
void print_json(const struct cell *row);

#endif
