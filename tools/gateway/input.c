// SPDX-License-Identifier: GPL-2.0
/* Reading a JSON request, with json-c. */
#include <json-c/json_tokener.h>
#include <json-c/json_util.h>
#include <stdlib.h>

#include "input.h"
#include "text.h"

/* json-c spends up to a kilobyte on each. The largest proper request has about 450. */
#define VALUES_MAX 4096
#define ESCAPE_LEN 6

/* Returns the value of the \uXXXX at @text, or -1 if there is none. */
static int32_t escape_at(const char *text)
{
	int32_t value = 0;

	if (text[0] != '\\' || text[1] != 'u')
		return -1;
	for (int i = 2; i < ESCAPE_LEN; i++) {
		char lower = text[i] | 0x20;

		if (text[i] >= '0' && text[i] <= '9')
			value = value << 4 | (text[i] - '0');
		else if (lower >= 'a' && lower <= 'f')
			value = value << 4 | (lower - 'a' + 10);
		else
			return -1;
	}
	return value;
}

/*
 * json-c silently changes three kinds of escape. It cuts a key at \u0000 and
 * makes U+FFFD of a lone surrogate: both become U+FFFF here, which SQS allows
 * nowhere. It also makes U+FFFD of some proper pairs, such as that of U+1D800,
 * so pairs become UTF-8 here.
 */
static void copy_escape(char **to, const char **from)
{
	int32_t code = escape_at(*from), low;
	size_t len = (*from)[1] ? 2 : 1;

	if (code && (code < 0xd800 || code > 0xdfff)) {
		memmove(*to, *from, len);
		*to += len;
		*from += len;
		return;
	}
	*from += ESCAPE_LEN;
	low = code && code < 0xdc00 ? escape_at(*from) : -1;
	if (low < 0xdc00 || low > 0xdfff) {
		*to = mempcpy(*to, "\xef\xbf\xbf", 3);
		return;
	}
	*from += ESCAPE_LEN;
	code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
	*(*to)++ = 0xf0 | code >> 18;
	for (int shift = 12; shift >= 0; shift -= 6)
		*(*to)++ = 0x80 | (code >> shift & 0x3f);
}

/* Copies a string's contents and its closing quote, if there is one. */
static void copy_string(char **to, const char **from)
{
	for (;;) {
		size_t plain = strcspn(*from, "\"\\");

		if (*to != *from)
			memmove(*to, *from, plain);
		*to += plain;
		*from += plain;
		if (**from != '\\')
			break;
		copy_escape(to, from);
	}
	if (**from)
		*(*to)++ = *(*from)++;
}

/* Makes @text safe for json-c, in place, and returns its new length. */
static size_t prepare(struct fault *fault, char *text, size_t len)
{
	unsigned int values = 0;
	const char *from = text;
	char *to = text, c;

	/* json-c would take a single quote as the start of a key. */
	while ((c = *from) && c != '\'') {
		*to++ = *from++;
		if (c == '"')
			copy_string(&to, &from);
		else if (c == ',' || c == '{' || c == '[')
			values++;
	}
	if (from != text + len)
		fail(fault, MALFORMED_INPUT, "The JSON has a stray character at byte %td.",
		     from - text);
	if (values > VALUES_MAX)
		fail(fault, REQUEST_TOO_LARGE, "The JSON has more than %d values.", VALUES_MAX);
	*to = '\0';
	return to - text;
}

json_object *parse_object(struct fault *fault, char *text, size_t len)
{
	json_object *object;
	json_tokener *parser;

	len = prepare(fault, text, len);
	if (fault->kind)
		return NULL;
	parser = json_tokener_new();
	if (!parser) {
		out_of_memory(fault);
		return NULL;
	}
	json_tokener_set_flags(parser, JSON_TOKENER_STRICT);
	object = json_tokener_parse_ex(parser, text, len + 1);
	if (json_tokener_get_error(parser))
		fail(fault, MALFORMED_INPUT, "The JSON is malformed: %s.",
		     json_tokener_error_desc(json_tokener_get_error(parser)));
	json_tokener_free(parser);
	if (of_type(fault, object, json_type_object, "The JSON"))
		return object;
	json_object_put(object);
	return NULL;
}

json_object *of_type(struct fault *fault, json_object *value, json_type type, const char *name)
{
	if (json_object_is_type(value, type))
		return value;
	fail(fault, MALFORMED_INPUT, "%.100s must be of type %s.", name, json_type_to_name(type));
	return NULL;
}

const char *as_string(struct fault *fault, json_object *value, const char *name)
{
	return of_type(fault, value, json_type_string, name) ? json_object_get_string(value) : "";
}

/* Most members are absent, and objects are small: comparing keys costs less than hashing. */
static json_object *find(json_object *object, const char *key)
{
	struct lh_table *table = json_object_get_object(object);

	for (struct lh_entry *entry = table ? lh_table_head(table) : NULL; entry;
	     entry = lh_entry_next(entry)) {
		const char *name = lh_entry_k(entry);

		if (*name == *key && equal(name, key))
			return lh_entry_v(entry);
	}
	return NULL;
}

json_object *get_member(struct fault *fault, json_object *object, const char *key, json_type type)
{
	json_object *value = find(object, key);

	return value ? of_type(fault, value, type, key) : NULL;
}

const char *get_string(struct fault *fault, json_object *object, const char *key)
{
	json_object *value = get_member(fault, object, key, json_type_string);

	return value ? json_object_get_string(value) : NULL;
}

const char *need_string(struct fault *fault, json_object *object, const char *key)
{
	const char *text = get_string(fault, object, key);

	if (text && *text)
		return text;
	fail(fault, MISSING_PARAMETER, "%s is needed, and may not be empty.", key);
	return NULL;
}

const char *get_label(struct fault *fault, json_object *object, const char *key)
{
	const char *text = get_string(fault, object, key);

	if (text && !is_label(text))
		fail(fault, INVALID_PARAMETER,
		     "%s must be 1 to 128 ASCII letters, digits and punctuation marks.", key);
	return text;
}

json_object *get_strings(struct fault *fault, json_object *object, const char *key)
{
	json_object *array = get_member(fault, object, key, json_type_array);

	for (size_t i = 0; i < length_of(array); i++) {
		if (!json_object_is_type(json_object_array_get_idx(array, i), json_type_string)) {
			fail(fault, MALFORMED_INPUT, "%s must be a list of strings.", key);
			return NULL;
		}
	}
	return array;
}

int get_integer(struct fault *fault, json_object *object, const char *key, int min, int max)
{
	json_object *value = find(object, key);
	double number;

	/* SQS takes 5.0 for 5. */
	if (!value || !(json_object_is_type(value, json_type_double) ||
			of_type(fault, value, json_type_int, key)))
		return ABSENT;
	number = json_object_get_double(value);
	if (number >= min && number <= max && number == (int)number)
		return (int)number;
	fail(fault, INVALID_PARAMETER, "%s must be a whole number from %d to %d.", key, min, max);
	return ABSENT;
}
