/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A JSON object in memory. Its values lie in a few blocks that the root owns, so they cost
 * little to make, and are all freed with it.
 */
#ifndef JSON_TREE_H
#define JSON_TREE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum json_type { JSON_NULL, JSON_BOOLEAN, JSON_NUMBER, JSON_STRING, JSON_ARRAY, JSON_OBJECT };

struct json {
	enum json_type type;
	uint32_t key_end;	/* how many bytes of the text had been read after its key */
	const char *key;	/* NULL unless it is a member of an object */
	char *text;		/* a string's value, any other scalar's spelling, or NULL */
	struct json *parent, *next;
	struct json *first, *last;	/* of its children; a key may occur more than once */
};

/* An array's elements or an object's members. NULL has none. */
#define for_each_child(each, parent) \
	for (const struct json *(each) = (parent) ? (parent)->first : NULL; (each); \
	     (each) = (each)->next)

static inline bool has_json_type(const struct json *value, enum json_type type)
{
	return value && value->type == type;
}

size_t length_of(const struct json *parent);
/* Both take any value or NULL for @object, and return the first match or NULL. */
const struct json *find_member(const struct json *object, const char *key);
const char *string_in(const struct json *object, const char *key);

enum json_failure { JSON_OK, JSON_NO_MEMORY, JSON_TOO_MANY, JSON_MALFORMED };

/* Returns an empty object that can come to hold @values_max values, or NULL. */
struct json *new_json(size_t values_max);
/* Takes a root or NULL. */
void free_json(struct json *root);
/* Why an addition to the tree has failed, if one has. A caller may add much and look once. */
enum json_failure json_failure(const struct json *root);

/* Both make something that lasts as long as @root, or return NULL. */
char *copy_into_json(struct json *root, const void *bytes, size_t len);
struct json *new_json_value(struct json *root, enum json_type type);

/* Returns @child. Either may be NULL, and then nothing happens. @key is not copied. */
static inline struct json *append_json(struct json *parent, const char *key, struct json *child)
{
	if (!parent || !child)
		return child;
	child->key = key;
	child->parent = parent;
	*(parent->last ? &parent->last->next : &parent->first) = child;
	parent->last = child;
	return child;
}

/* Makes a value and appends it, with copies of @key and @text, either of which may be NULL. */
struct json *add_json(struct json *root, struct json *parent, const char *key, enum json_type type,
		      const char *text);
/* Takes @value, which may be NULL, out of its parent, and returns it. */
struct json *detach_json(const struct json *value);

#endif
