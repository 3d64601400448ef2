/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A request's parameters, as a tree. Requests of both protocols are read into the tree that
 * the JSON protocol would give. No string in it holds a NUL.
 *
 * A member that is null counts as absent. A member of the wrong type is a fault, and then
 * reads as absent too.
 */
#ifndef INPUT_H
#define INPUT_H

#include <stdint.h>

#include "common/json/tree.h"
#include "fault.h"

#define ABSENT (-1)

/* Returns an object, for free_json(), or else NULL. */
struct json *parse_object(struct fault *fault, const char *text, size_t len);
/* Likewise for the attribute @name, whose value is JSON. If it is not, the fault is of @kind. */
struct json *parse_policy(struct fault *fault, enum fault_kind kind, const char *name,
			  const char *text);

/* An empty object that may grow as far as a request's, or else NULL. */
struct json *begin_tree(struct fault *fault);
/* Returns false if something could not be added to the tree. */
bool check_tree(struct fault *fault, const struct json *root);

/* Returns @value if it has that type, or else NULL; @name is for the fault. */
const struct json *of_type(struct fault *fault, const struct json *value, enum json_type type,
			   const char *name);
/* Returns "" for what is not a string. */
const char *as_string(struct fault *fault, const struct json *member);

/* These return NULL if there is no such member. @object may be NULL. */
const struct json *get_member(struct fault *fault, const struct json *object, const char *key,
			      enum json_type type);
const char *get_string(struct fault *fault, const struct json *object, const char *key);
/* It is a fault if this one is absent or empty. */
const char *need_string(struct fault *fault, const struct json *object, const char *key);
const char *get_label(struct fault *fault, const struct json *object, const char *key);
/* An array of strings. */
const struct json *get_strings(struct fault *fault, const struct json *object, const char *key);
/* An object whose keys are the client's to choose. No two are the same. */
const struct json *get_map(struct fault *fault, const struct json *object, const char *key);
/* Returns ABSENT unless there is a number in the range. */
int get_integer(struct fault *fault, const struct json *object, const char *key, int min, int max);

#endif /* INPUT_H */
