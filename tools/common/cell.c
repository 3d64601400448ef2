// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "cell.h"
#include "json/write.h"
#include "output.h"
#include "report.h"
#include "text.h"

struct cell null_cell(const char *key)
{
	return (struct cell){ .key = key };
}

struct cell boolean_cell(const char *key, bool value)
{
	return (struct cell){ .key = key, .kind = CELL_BOOLEAN, .number = value };
}

struct cell number_cell(const char *key, uint64_t number)
{
	return (struct cell){ .key = key, .kind = CELL_NUMBER, .number = number };
}

struct cell flags_cell(const char *key, const struct named_number *names, uint64_t flags)
{
	return (struct cell){
		.key = key, .kind = CELL_FLAGS, .number = flags, .flag_names = names,
	};
}

struct cell bytes_cell(const char *key, const void *bytes, size_t len)
{
	return (struct cell){ .key = key, .kind = CELL_TEXT, .number = len, .text = bytes };
}

struct cell text_cell(const char *key, const char *text)
{
	return text ? bytes_cell(key, text, strlen(text)) : null_cell(key);
}

struct cell word_cell(const char *key, const char *word)
{
	struct cell cell = { .key = key, .kind = CELL_WORD };

	cell.number = strnlen(word, sizeof(cell.word));
	memcpy(cell.word, word, cell.number);
	return cell;
}

const struct cell *find_cell(const struct cell *row, const char *key)
{
	while (row->key && (*row->key != *key || strcmp(row->key, key) != 0))
		row++;
	return row;
}

/* NULL unless it has a text, which is @cell->number bytes long. */
static const char *text_of(const struct cell *cell)
{
	return cell->kind == CELL_WORD ? cell->word : cell->kind == CELL_TEXT ? cell->text : NULL;
}

bool same_value(const struct cell *a, const struct cell *b)
{
	if (a->number != b->number)
		return false;
	if (text_of(a) && text_of(b))
		return memcmp(text_of(a), text_of(b), a->number) == 0;
	return a->kind == b->kind;
}

static char *join_flags(const struct named_number *names, uint64_t flags)
{
	char *joined = NULL;

	for (; names->name; names++) {
		char *before = joined;

		if (!(flags & names->number))
			continue;
		joined = format_text("%s%s%s", before ?: "", before ? "," : "", names->name);
		free(before);
	}
	return joined;
}

char *cell_text(const struct cell *cell, const struct value_type *type)
{
	char number[VALUE_TEXT_SIZE];
	const char *text = "-";

	if (text_of(cell) && cell->number)
		return escape(text_of(cell), cell->number);
	if (cell->kind == CELL_FLAGS)
		return join_flags(cell->flag_names, cell->number) ?: must(strdup(text));
	if (cell->kind == CELL_NUMBER)
		text = format_value(type ?: &count_type, cell->number, number);
	else if (cell->kind == CELL_BOOLEAN)
		text = cell->number ? "yes" : "no";
	return must(strdup(text));
}

void put_flags(struct buffer *out, const char *key, const struct named_number *names,
	       uint64_t flags)
{
	begin_array(out, key);
	for (; flags && names->name; names++)
		if (flags & names->number)
			put_plain(out, NULL, names->name);
	end_array(out);
}

void put_cell(struct buffer *out, const struct cell *cell)
{
	if (text_of(cell))
		put_bytes(out, cell->key, text_of(cell), cell->number);
	else if (cell->kind == CELL_FLAGS)
		put_flags(out, cell->key, cell->flag_names, cell->number);
	else if (cell->kind == CELL_NUMBER)
		put_number(out, cell->key, cell->number);
	else if (cell->kind == CELL_BOOLEAN)
		put_boolean(out, cell->key, cell->number);
	else
		put_literal(out, cell->key, "null");
}

void print_json(const struct cell *row)
{
	struct buffer *out = begin_json_line();

	for (; row->key; row++)
		put_cell(out, row);
	print_json_line(out);
}
