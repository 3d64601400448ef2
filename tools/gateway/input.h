/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A request's parameters, as a tree. Both protocols are read into the one that
 * the JSON protocol has. No string in it holds a NUL.
 *
 * A member that is null counts as absent. One of the wrong type is a fault, and
 * then reads as absent too.
 */
#ifndef INPUT_H
#define INPUT_H

#include <cjson/cJSON.h>
#include <stdint.h>

#include "fault.h"

#define ABSENT (-1)

/* An array's elements or an object's members. NULL has none. */
#define for_each_child(each, parent) \
	for (const cJSON *(each) = (parent) ? (parent)->child : NULL; (each); (each) = (each)->next)

static inline size_t length_of(const cJSON *parent)
{
	return parent ? cJSON_GetArraySize(parent) : 0;
}

/*
 * @text has a NUL after its @len bytes, and may be changed. Returns an object,
 * which is for free() and not for cJSON_Delete(), or else NULL.
 */
cJSON *parse_object(struct fault *fault, char *text, size_t len);
/* Likewise for the attribute @name, whose value is JSON. If it is not, the fault is of @kind. */
cJSON *parse_policy(struct fault *fault, enum fault_kind kind, const char *name, const char *text);

/*
 * Between these two, all that cJSON allocates comes from one block, which has room for a
 * tree with @len bytes of text. end_tree() takes the block over, and returns as parse_object().
 */
cJSON *begin_tree(struct fault *fault, size_t len);
cJSON *end_tree(struct fault *fault, cJSON *block, const cJSON *root);

/* Returns @value if it has that type, or else NULL; @name is for the fault. */
const cJSON *of_type(struct fault *fault, const cJSON *value, int type, const char *name);
/* Returns "" for what is not a string. */
const char *as_string(struct fault *fault, const cJSON *member);

/* These return NULL if there is no such member. @object may be NULL. */
const cJSON *find_member(const cJSON *object, const char *key);
const cJSON *get_member(struct fault *fault, const cJSON *object, const char *key, int type);
const char *get_string(struct fault *fault, const cJSON *object, const char *key);
/* It is a fault if this one is absent or empty. */
const char *need_string(struct fault *fault, const cJSON *object, const char *key);
const char *get_label(struct fault *fault, const cJSON *object, const char *key);
/* An array of strings. */
const cJSON *get_strings(struct fault *fault, const cJSON *object, const char *key);
/* An object whose keys are the client's to choose. No two are the same. */
const cJSON *get_map(struct fault *fault, const cJSON *object, const char *key);
/* Returns ABSENT unless there is a number in the range. */
int get_integer(struct fault *fault, const cJSON *object, const char *key, int min, int max);

#endif /* INPUT_H */
