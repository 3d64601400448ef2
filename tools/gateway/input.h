/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading a JSON request. No string in one holds a NUL.
 *
 * A member that is null counts as absent. One of the wrong type is a fault, and
 * then reads as absent too.
 */
#ifndef INPUT_H
#define INPUT_H

#include <json-c/json_object.h>
#include <json-c/linkhash.h>
#include <stdint.h>

#include "fault.h"

#define ABSENT (-1)

/* @text has a NUL after its @len bytes, and is overwritten. Returns an object, or NULL. */
json_object *parse_object(struct fault *fault, char *text, size_t len);

/* Returns @value if it has that type, or else NULL; @name is for the fault. */
json_object *of_type(struct fault *fault, json_object *value, json_type type, const char *name);
/* Returns "" for what is not a string. */
const char *as_string(struct fault *fault, json_object *value, const char *name);

/* These return NULL if there is no such member. @object may be NULL. */
json_object *get_member(struct fault *fault, json_object *object, const char *key, json_type type);
const char *get_string(struct fault *fault, json_object *object, const char *key);
/* It is a fault if this one is absent or empty. */
const char *need_string(struct fault *fault, json_object *object, const char *key);
const char *get_label(struct fault *fault, json_object *object, const char *key);
/* Every element is a string. */
json_object *get_strings(struct fault *fault, json_object *object, const char *key);
/* Returns ABSENT unless there is a number in the range. */
int get_integer(struct fault *fault, json_object *object, const char *key, int min, int max);

/* Both take NULL as empty. */
static inline size_t length_of(json_object *array)
{
	return array ? json_object_array_length(array) : 0;
}

static inline size_t count_members(json_object *object)
{
	return object ? json_object_object_length(object) : 0;
}

static inline const char *string_at(json_object *array, size_t index)
{
	return json_object_get_string(json_object_array_get_idx(array, index));
}

#endif /* INPUT_H */
