// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "fields.h"
#include "report.h"

#define PARSE_FLAGS (JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL)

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

/*
 * jansson rounds 0.10 and 1e3, and refuses integers above 2^63. An id must stay
 * as it is spelled, so each number is given to it in quotes.
 */
static size_t quote_numbers(char *quoted, const char *text, const char *end)
{
	char *out = quoted;

	while (text < end) {
		const char *next = *text == '"' ? skip_string(text, end) : skip_number(text, end);

		if (next == text) {
			*out++ = *text++;
			continue;
		}
		if (*text == '"' || (next < end && *next == ':')) {
			out = mempcpy(out, text, next - text);
		} else {
			*out++ = '"';
			out = mempcpy(out, text, next - text);
			*out++ = '"';
		}
		text = next;
	}
	return out - quoted;
}

json_t *parse_json_line(const char *line, size_t len, char **problem)
{
	char *quoted = must(malloc(3 * len));
	size_t quoted_len = quote_numbers(quoted, line, line + len);
	json_t *value = json_loadb(quoted, quoted_len, PARSE_FLAGS, NULL);
	json_error_t error;

	free(quoted);
	if (json_is_object(value))
		return value;
	json_decref(value);
	/* The complaint should quote the line as it was written. */
	value = json_loadb(line, len, PARSE_FLAGS | JSON_DECODE_INT_AS_REAL, &error);
	*problem = format_text("not a JSON object%s%s; give one object a line, in UTF-8",
			       value ? "" : ": ", value ? "" : error.text);
	json_decref(value);
	return NULL;
}

/* What does not fit is left out: the label is too long by then, and the module will say so. */
static void append(char label[SQSQ_LABEL_SIZE], size_t *len, char character)
{
	if (*len < SQSQ_LABEL_SIZE - 1)
		label[(*len)++] = character;
}

static const char *fault_of(const json_t *value)
{
	if (!value)
		return "is missing";
	if (!json_is_string(value))
		return "is neither a string nor a number";
	if (strlen(json_string_value(value)) != json_string_length(value))
		return "holds a NUL";
	return NULL;
}

bool join_fields(const json_t *object, const char *names, char label[SQSQ_LABEL_SIZE],
		 char **problem)
{
	bool several = strchr(names, ',');
	size_t len = 0;

	for (const char *name = names, *end;; name = end + 1) {
		const json_t *value;

		end = strchrnul(name, ',');
		value = json_object_getn(object, name, end - name);
		if (fault_of(value)) {
			*problem = format_text("the field \"%.*s\" %s; correct it, or name another",
					       (int)(end - name), name, fault_of(value));
			return false;
		}
		for (const char *text = json_string_value(value); *text; text++) {
			/* Or else "a#b" and "c" would make the same id as "a" and "b#c". */
			if (several && (*text == '#' || *text == '\\'))
				append(label, &len, '\\');
			append(label, &len, *text);
		}
		if (!*end)
			break;
		append(label, &len, '#');
	}
	label[len] = '\0';
	return true;
}
