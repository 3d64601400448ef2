// SPDX-License-Identifier: GPL-2.0
/* A request's parameters, as a tree. */
#include <stdlib.h>

#include "common/json/read.h"
#include "common/sqs/text.h"
#include "input.h"

/* The largest valid request has about 700 values. */
#define VALUES_MAX	4096
#define MEMBERS_MAX	100

static bool check_failure(struct fault *fault, enum json_failure failure)
{
	switch (failure) {
	case JSON_OK:
		return true;
	case JSON_NO_MEMORY:
		return out_of_memory(fault);
	case JSON_TOO_MANY:
		return fail(fault, REQUEST_TOO_LARGE, "The request has more than %d values.",
			    VALUES_MAX);
	default:
		return fail(fault, MALFORMED_INPUT, "That is not a JSON object.");
	}
}

struct json *begin_tree(struct fault *fault)
{
	struct json *root = new_json(VALUES_MAX);

	if (!root)
		out_of_memory(fault);
	return root;
}

bool check_tree(struct fault *fault, const struct json *root)
{
	return check_failure(fault, json_failure(root));
}

struct json *parse_object(struct fault *fault, const char *text, size_t len)
{
	struct json_error error;
	struct json *root = read_json(text, len, VALUES_MAX, false, &error);

	check_failure(fault, error.failure);
	return root;
}

struct json *parse_policy(struct fault *fault, enum fault_kind kind, const char *name,
			  const char *text)
{
	struct fault why = {};
	struct json *policy = parse_object(&why, text, strlen(text));

	if (why.kind == UNAVAILABLE)
		out_of_memory(fault);
	else if (!policy)
		fail(fault, kind, "%s: %.300s", name, why.message);
	return policy;
}

static const char *name_of_type(enum json_type type)
{
	if (type == JSON_OBJECT || type == JSON_ARRAY)
		return type == JSON_OBJECT ? "an object" : "a list";
	return type == JSON_STRING ? "a string" : "a number";
}

const struct json *of_type(struct fault *fault, const struct json *value, enum json_type type,
			   const char *name)
{
	if (has_json_type(value, type))
		return value;
	fail(fault, MALFORMED_INPUT, "%.100s must be %s.", name, name_of_type(type));
	return NULL;
}

const char *as_string(struct fault *fault, const struct json *member)
{
	return of_type(fault, member, JSON_STRING, member->key) ? member->text : "";
}

const struct json *get_member(struct fault *fault, const struct json *object, const char *key,
			      enum json_type type)
{
	const struct json *value = find_member(object, key);

	return value && value->type != JSON_NULL ? of_type(fault, value, type, key) : NULL;
}

const char *get_string(struct fault *fault, const struct json *object, const char *key)
{
	const struct json *value = get_member(fault, object, key, JSON_STRING);

	return value ? value->text : NULL;
}

const char *need_string(struct fault *fault, const struct json *object, const char *key)
{
	const char *text = get_string(fault, object, key);

	if (text && *text)
		return text;
	fail(fault, MISSING_PARAMETER, "%s is needed, and may not be empty.", key);
	return NULL;
}

const char *get_label(struct fault *fault, const struct json *object, const char *key)
{
	const char *text = get_string(fault, object, key);

	if (text && !is_label(text))
		fail(fault, INVALID_PARAMETER,
		     "%s must be 1 to 128 ASCII letters, digits and punctuation marks.", key);
	return text;
}

const struct json *get_strings(struct fault *fault, const struct json *object, const char *key)
{
	const struct json *array = get_member(fault, object, key, JSON_ARRAY);

	for_each_child(element, array) {
		if (element->type != JSON_STRING) {
			fail(fault, MALFORMED_INPUT, "%s must be a list of strings.", key);
			return NULL;
		}
	}
	return array;
}

const struct json *get_map(struct fault *fault, const struct json *object, const char *key)
{
	const struct json *map = get_member(fault, object, key, JSON_OBJECT);

	if (length_of(map) > MEMBERS_MAX) {
		fail(fault, INVALID_PARAMETER, "%s has too many members.", key);
		return NULL;
	}
	for_each_child(member, map) {
		if (find_member(map, member->key) != member) {
			fail(fault, MALFORMED_INPUT, "%s has '%.100s' twice.", key, member->key);
			return NULL;
		}
	}
	return map;
}

/* SQS takes 5.0 for 5. */
int get_integer(struct fault *fault, const struct json *object, const char *key, int min, int max)
{
	const struct json *value = get_member(fault, object, key, JSON_NUMBER);
	double number;

	if (!value)
		return ABSENT;
	number = strtod(value->text, NULL);
	if (number >= min && number <= max && number == (int)number)
		return (int)number;
	fail(fault, INVALID_PARAMETER, "%s must be a whole number from %d to %d.", key, min, max);
	return ABSENT;
}
