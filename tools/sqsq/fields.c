// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "common/command.h"
#include "common/report.h"
#include "fields.h"
#include "label.h"

/* \uXXXX */
#define ESCAPE_LEN 6

/* What rewrite() does to a line besides marking escapes. */
enum rewriting { KEEP_NUMBERS, QUOTE_NUMBERS, OBJECTS_AS_ARRAYS };

static const char *skip_digits(const char *text, const char *end)
{
	while (text < end && isdigit((unsigned char)*text))
		text++;
	return text;
}

/* Returns the end of the JSON number at @start, or @start if there is none. */
static const char *skip_number(const char *start, const char *end)
{
	const char *digits = start + (*start == '-'), *next = skip_digits(digits, end);

	if (next == digits || (*digits == '0' && next > digits + 1))
		return start;
	if (end - next > 1 && *next == '.' && isdigit((unsigned char)next[1]))
		next = skip_digits(next + 1, end);
	if (end - next > 1 && (*next == 'e' || *next == 'E')) {
		digits = next + 1 + (next[1] == '+' || next[1] == '-');
		if (skip_digits(digits, end) > digits)
			next = skip_digits(digits, end);
	}
	return next;
}

static const char *skip_string(const char *text, const char *end)
{
	for (text++; text < end && *text != '"'; text++)
		text += *text == '\\' && text + 1 < end;
	return text + (text < end);
}

/* Returns the number in the \uXXXX at @text, or -1 if there is no such escape. */
static long code_unit(const char *text, const char *end)
{
	char digits[ESCAPE_LEN - 1] = "";

	if (end - text < ESCAPE_LEN || text[0] != '\\' || text[1] != 'u')
		return -1;
	memcpy(digits, text + 2, sizeof(digits) - 1);
	return digits[strspn(digits, "0123456789abcdefABCDEF")] ? -1 : strtol(digits, NULL, 16);
}

/* JSON allows half a surrogate pair, and NUL in a key, but jansson does not. See label.h. */
static char *copy_string(char *out, const char *text, const char *end)
{
	for (const char *escape; (escape = memchr(text, '\\', end - text));) {
		long unit = code_unit(escape, end);
		size_t len = escape + 1 < end ? 2 : 1;

		if (unit >> 10 == 0xd800 >> 10 &&
		    code_unit(escape + ESCAPE_LEN, end) >> 10 == 0xdc00 >> 10) {
			len = 2 * ESCAPE_LEN;
		} else if (unit == 0 || unit == UNIT_MARK || (unit >= 0xd800 && unit <= 0xdfff)) {
			out = mempcpy(out, text, escape - text);
			out += sprintf(out, "\\u%04X%04lX", UNIT_MARK, unit);
			text = escape + ESCAPE_LEN;
			continue;
		}
		out = mempcpy(out, text, escape + len - text);
		text = escape + len;
	}
	return mempcpy(out, text, end - text);
}

/* These are not JSON, but Python writes them by default. Returns the end of one, or @text. */
static const char *skip_non_finite(const char *text, const char *end)
{
	static const char *const words[] = { "NaN", "Infinity", "-Infinity" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		size_t len = strlen(words[i]);

		if ((size_t)(end - text) >= len && memcmp(text, words[i], len) == 0)
			return text + len;
	}
	return text;
}

static char as_array_punctuation(char character)
{
	return character == '{' ? '[' : character == '}' ? ']' : character == ':' ? ',' : character;
}

/*
 * jansson rounds 0.10 and 1e3, and refuses integers above 2^63. An id must stay
 * as it is spelled, so each number is given to it in quotes.
 */
static size_t rewrite(char *rewritten, const char *text, const char *end, enum rewriting how)
{
	char *out = rewritten;

	while (text < end) {
		const char *next = *text == '"' ? skip_string(text, end) : skip_number(text, end);
		const char *word_end = next == text ? skip_non_finite(text, end) : text;

		if (word_end > text) {
			out = stpcpy(out, "null");
			next = word_end;
		} else if (next == text) {
			*out++ = how == OBJECTS_AS_ARRAYS ? as_array_punctuation(*text) : *text;
			next++;
		} else if (*text == '"') {
			out = copy_string(out, text, next);
		} else if (how == KEEP_NUMBERS || (next < end && *next == ':')) {
			out = mempcpy(out, text, next - text);
		} else {
			*out++ = '"';
			out = mempcpy(out, text, next - text);
			*out++ = '"';
		}
		text = next;
	}
	return out - rewritten;
}

static json_t *load(const char *line, size_t len, enum rewriting how, size_t flags,
		    json_error_t *error)
{
	/* A number of one digit grows the most. */
	char *text = must(malloc(3 * len));
	json_t *value = json_loadb(text, rewrite(text, line, line + len, how), flags, error);

	free(text);
	return value;
}

char *parse_record(struct record *record, const char *line, size_t len)
{
	json_error_t error;
	json_t *value;
	char *problem;

	*record = (struct record){
		.object = load(line, len, QUOTE_NUMBERS, JSON_REJECT_DUPLICATES, &error),
	};
	/* An object keeps only the last value of a repeated key, and an array keeps them all. */
	if (!record->object && json_error_code(&error) == json_error_duplicate_key) {
		record->object = load(line, len, QUOTE_NUMBERS, 0, NULL);
		record->members = load(line, len, OBJECTS_AS_ARRAYS, 0, NULL);
	}
	if (json_is_object(record->object))
		return NULL;
	/* The complaint should quote numbers as they were written. */
	value = load(line, len, KEEP_NUMBERS, JSON_DECODE_INT_AS_REAL, &error);
	problem = format_text("not a JSON object%s%s; give one object a line, in UTF-8",
			      value ? "" : ": ", value ? "" : error.text);
	json_decref(value);
	return problem;
}

void free_record(struct record *record)
{
	json_decref(record->object);
	json_decref(record->members);
}

static const char *fault_of(const struct record *record, const char *name, size_t name_len)
{
	const json_t *value = json_object_getn(record->object, name, name_len);

	if (!value)
		return "is missing";
	if (!json_is_string(value))
		return "is neither a string nor a number";
	/* Parsers differ in which value they take, so the consumer might see another group. */
	for (size_t i = 0; i < json_array_size(record->members); i += 2) {
		const json_t *key = json_array_get(record->members, i);

		if (json_string_length(key) == name_len &&
		    memcmp(json_string_value(key), name, name_len) == 0 &&
		    !json_equal(json_array_get(record->members, i + 1), value))
			return "is repeated with another value";
	}
	return NULL;
}

/* Returns the new length of *@joined, which it allocates with room for a separator. */
static size_t append_value(char **joined, size_t len, const char *value, bool several)
{
	*joined = must(realloc(*joined, len + 2 * strlen(value) + 1));
	for (; *value; value++) {
		/* Or else "a#b" and "c" would make the same id as "a" and "b#c". */
		if (several && (*value == '#' || *value == '\\'))
			(*joined)[len++] = '\\';
		(*joined)[len++] = *value;
	}
	return len;
}

char *make_label(const struct record *record, const char *names, char label[SQSQ_LABEL_SIZE])
{
	bool several = strchr(names, ',');
	char *joined = NULL;
	size_t len = 0;

	for (const char *name = names, *end;; name = end + 1) {
		const char *fault, *value;

		end = strchrnul(name, ',');
		fault = fault_of(record, name, end - name);
		if (fault) {
			free(joined);
			return format_text("the field \"%.*s\" %s; correct it, or name another",
					   (int)(end - name), name, fault);
		}
		value = json_string_value(json_object_getn(record->object, name, end - name));
		len = append_value(&joined, len, value, several);
		if (!*end)
			break;
		joined[len++] = '#';
	}
	encode_label(label, joined, len);
	free(joined);
	return NULL;
}
