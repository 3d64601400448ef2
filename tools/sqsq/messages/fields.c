// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "common/bytes/buffer.h"
#include "common/bytes/utf8.h"
#include "common/json/read.h"
#include "common/report.h"
#include "fields.h"
#include "label.h"

#define NO_RECORD "; give one object a line, in UTF-8"

char **split_field_names(const char *list)
{
	char **names, *rest;

	if (!list)
		return NULL;
	names = must(calloc(strlen(list) + 2, sizeof(*names)));
	rest = must(strdup(list));
	for (char **name = names; rest; name++)
		*name = strsep(&rest, ",");
	return names;
}

char *parse_record(struct json **record, const char *line, size_t len)
{
	size_t sound_len = utf8_span(line, len);
	struct json_error error;

	*record = NULL;
	if (sound_len < len)
		return format_text("not a JSON object: byte %zu is not UTF-8" NO_RECORD,
				   sound_len + 1);
	*record = read_json(line, len, SIZE_MAX, true, &error);
	if (error.failure == JSON_MALFORMED)
		return format_text("not a JSON object: %s" NO_RECORD, error.text);
	must(*record);
	return NULL;
}

/* Returns where @name goes on after @key, if that is all of it or all before a dot; or NULL. */
static inline const char *after_key(const char *name, const char *key)
{
	while (*key && *key == *name) {
		key++;
		name++;
	}
	return !*key && (!*name || *name == '.') ? name : NULL;
}

static bool is_usable(const struct json *value)
{
	return value->type == JSON_STRING || value->type == JSON_NUMBER;
}

/* A string and a number of the same spelling are the same, and so are any two unusable values. */
static bool agree(const struct json *a, const struct json *b)
{
	if (!a || !b)
		return a == b;
	return is_usable(a) && is_usable(b) ? strcmp(a->text, b->text) == 0 :
					      is_usable(a) == is_usable(b);
}

/*
 * Returns the field, or NULL. A dot in @name may be part of a key or lead into an object,
 * and the longest key that fits decides which.
 *
 * Parsers differ in which value of a repeated key they take, so the consumer might see
 * another group. If the values differ, *@ambiguous is set.
 */
static const struct json *find_field(const struct json *object, const char *name, bool *ambiguous)
{
	const struct json *field = NULL;
	const char *longest = NULL;
	bool differs = false;

	if (object->type != JSON_OBJECT)
		return NULL;
	for_each_child(member, object) {
		const char *rest = after_key(name, member->key);
		const struct json *value = member;
		bool differs_within = false;

		if (!rest || (longest && rest < longest))
			continue;
		if (*rest)
			value = find_field(member, rest + 1, &differs_within);
		differs = differs_within || (rest == longest && (differs || !agree(field, value)));
		field = value;
		longest = rest;
	}
	*ambiguous = differs;
	return field;
}

/* The escapes keep "a#b" and "c" from making the same id as "a" and "b#c". */
static void join_value(struct buffer *joined, const char *value)
{
	for (; *value; value++) {
		if (*value == '#' || *value == '\\')
			buffer_add_string(joined, "\\");
		buffer_add(joined, value, 1);
	}
}

char *make_label(const struct json *record, char *const *names, char label[SQSQ_LABEL_SIZE])
{
	static struct buffer joined;

	joined.len = 0;
	for (char *const *name = names; *name; name++) {
		bool ambiguous = false;
		const struct json *field = find_field(record, *name, &ambiguous);

		if (ambiguous || !field || !is_usable(field))
			return format_text("the field \"%s\" %s; correct it, or name another", *name,
					   ambiguous ? "is repeated with another value" :
					   !field ? "is missing" :
					   "is neither a string nor a number");
		if (!names[1]) {
			encode_label(label, field->text);
			return NULL;
		}
		if (name > names)
			buffer_add_string(&joined, "#");
		join_value(&joined, field->text);
	}
	encode_label(label, must(buffer_string(&joined)));
	return NULL;
}
