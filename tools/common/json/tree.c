// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

/* clang has this header only where its sanitizers are installed. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

#include "tree.h"

/* The first holds a short line, and with it a tree is small enough for malloc()'s cache. */
#define FIRST_BLOCK_SIZE	896
#define BLOCK_SIZE		8192

struct block {
	struct block *older;
	char room[];
};

struct tree {
	struct json root;
	struct block *newest;
	char *next, *end;	/* what is left of a block */
	size_t values_left;
	enum json_failure failure;
	_Alignas(struct json) char first_block[FIRST_BLOCK_SIZE];
};

static void use_block(struct tree *tree, char *room, size_t size)
{
	tree->next = room;
	tree->end = room + size;
	ASAN_POISON_MEMORY_REGION(room, size);
}

static bool add_block(struct tree *tree, size_t size)
{
	struct block *block = malloc(sizeof(*block) + size);

	if (!block) {
		tree->failure = JSON_NO_MEMORY;
		return false;
	}
	block->older = tree->newest;
	tree->newest = block;
	use_block(tree, block->room, size);
	return true;
}

/* The gap after each piece lets ASan see an overrun. */
static inline void *allocate(struct tree *tree, size_t size)
{
	size_t taken = (size + 15) & ~(size_t)7;
	char *piece;

	if (taken > (size_t)(tree->end - tree->next) && !add_block(tree, taken + BLOCK_SIZE))
		return NULL;
	piece = tree->next;
	tree->next += taken;
	ASAN_UNPOISON_MEMORY_REGION(piece, size);
	return piece;
}

struct json *new_json(size_t values_max)
{
	struct tree *tree = malloc(sizeof(*tree));

	if (!tree)
		return NULL;
	tree->root = (struct json){ .type = JSON_OBJECT };
	tree->newest = NULL;
	tree->values_left = values_max;
	tree->failure = JSON_OK;
	use_block(tree, tree->first_block, FIRST_BLOCK_SIZE);
	return &tree->root;
}

void free_json(struct json *root)
{
	struct tree *tree = (struct tree *)root;

	for (struct block *block = tree ? tree->newest : NULL, *older; block; block = older) {
		older = block->older;
		free(block);
	}
	free(tree);
}

enum json_failure json_failure(const struct json *root)
{
	return ((const struct tree *)root)->failure;
}

char *copy_into_json(struct json *root, const void *bytes, size_t len)
{
	char *copy = allocate((struct tree *)root, len + 1);

	if (!copy)
		return NULL;
	copy[len] = '\0';
	return memcpy(copy, bytes, len);
}

struct json *new_json_value(struct json *root, enum json_type type)
{
	struct tree *tree = (struct tree *)root;
	struct json *value;

	if (!tree->values_left) {
		tree->failure = JSON_TOO_MANY;
		return NULL;
	}
	tree->values_left--;
	value = allocate(tree, sizeof(*value));
	if (value)
		*value = (struct json){ .type = type };
	return value;
}

struct json *add_json(struct json *root, struct json *parent, const char *key, enum json_type type,
		      const char *text)
{
	const char *own_key = key ? copy_into_json(root, key, strlen(key)) : NULL;
	char *own_text = text ? copy_into_json(root, text, strlen(text)) : NULL;
	struct json *value = new_json_value(root, type);

	if (json_failure(root))
		return NULL;
	value->text = own_text;
	return append_json(parent, own_key, value);
}

struct json *detach_json(const struct json *value)
{
	struct json *parent = value ? value->parent : NULL, *before = NULL, *found;

	if (!parent)
		return (struct json *)value;
	for (found = parent->first; found != value; found = found->next)
		before = found;
	*(before ? &before->next : &parent->first) = found->next;
	if (parent->last == found)
		parent->last = before;
	found->parent = found->next = NULL;
	return found;
}

size_t length_of(const struct json *parent)
{
	size_t length = 0;

	for_each_child(child, parent)
		length++;
	return length;
}

/* Most members that are asked for are absent, and the first letter shows it. */
const struct json *find_member(const struct json *object, const char *key)
{
	if (!has_json_type(object, JSON_OBJECT))
		return NULL;
	for_each_child(member, object)
		if (*member->key == *key && strcmp(member->key, key) == 0)
			return member;
	return NULL;
}

const char *string_in(const struct json *object, const char *key)
{
	const struct json *member = find_member(object, key);

	return has_json_type(member, JSON_STRING) ? member->text : NULL;
}
