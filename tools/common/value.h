/* SPDX-License-Identifier: GPL-2.0 */
/* Durations, sizes and other numbers, as people type and read them. */
#ifndef VALUE_H
#define VALUE_H

#include <stdbool.h>
#include <stdint.h>

#define VALUE_TEXT_SIZE 96

struct named_number {
	const char *name;
	uint64_t number;
};

/* Lists end with a NULL name. A type with neither words nor a parser is plain text. */
struct value_type {
	const char *placeholder;		/* in the help */
	const char *expected;			/* in a complaint */
	const struct named_number *words;	/* that stand for a number */
	const struct named_number *units;	/* the largest first */
	bool (*parse)(const struct value_type *type, const char *text, uint64_t *number);
	void (*format)(const struct value_type *type, uint64_t number, char *text);
};

extern const struct value_type duration_type, endless_duration_type, age_type, time_type;
extern const struct value_type size_type, count_type, optional_count_type;
extern const struct value_type mode_type, gid_type, uid_type;

bool parse_value(const struct value_type *type, const char *text, uint64_t *number);
/* NULL unless a word stands for @number. */
const char *word_for(const struct value_type *type, uint64_t number);
const char *format_value(const struct value_type *type, uint64_t number,
			 char text[VALUE_TEXT_SIZE]);

#endif
