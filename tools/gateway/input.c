// SPDX-License-Identifier: GPL-2.0
/* A request's parameters, as a tree of cJSON's. */
#include <stdlib.h>
#include <sys/param.h>

/* clang has this header only where its sanitizers are installed. */
#if __has_include(<sanitizer/asan_interface.h>)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, size)
#define ASAN_UNPOISON_MEMORY_REGION(start, size)
#endif

#include "common/sqs/text.h"
#include "input.h"

/* There is room for this many values. The largest proper request has about 700. */
#define VALUES_MAX	4096
/* For its node, and the padding of that, its key and its string. */
#define VALUE_ROOM	(sizeof(cJSON) + 64)
#define MEMBERS_MAX	100
#define ESCAPE_LEN	6

/*
 * What is left of the block that holds the tree being built. One block is much
 * cheaper than a malloc() for each value, and is a bound on memory too.
 */
static struct {
	char *next, *end;
	bool exhausted;
} arena;

/* The gap after each piece lets ASan see an overrun. */
static void *allocate(size_t size)
{
	size_t taken = roundup(size, 8) + 8;
	char *piece = arena.next;

	arena.exhausted |= taken > (size_t)(arena.end - arena.next);
	if (arena.exhausted)
		return NULL;
	arena.next += taken;
	ASAN_UNPOISON_MEMORY_REGION(piece, size);
	return piece;
}

static void keep(void *piece)
{
	(void)piece;
}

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
 * cJSON would silently cut a string at a NUL, at \u0000 or at a \u with bad
 * digits, and would refuse a whole batch for one lone surrogate. Returns false
 * for what is not JSON. The rest becomes U+FFFF, which SQS allows nowhere either.
 */
static bool mend_escapes(char *text, size_t len)
{
	char *at = text;

	while (*(at = strchrnul(at, '\\')) && at[1]) {
		int32_t code = escape_at(at);

		if (code < 0 && at[1] == 'u')
			return false;
		if ((code & ~0x3ff) == 0xd800 && (escape_at(at + ESCAPE_LEN) & ~0x3ff) == 0xdc00)
			at += ESCAPE_LEN;
		else if (!code || (code & ~0x7ff) == 0xd800)
			memset(at + 2, 'f', 4);
		at += 2;
	}
	return at == text + len;
}

cJSON *begin_tree(struct fault *fault, size_t len)
{
	size_t room = len + MIN(len + 1, VALUES_MAX) * VALUE_ROOM;
	cJSON *block = malloc(sizeof(*block) + room);

	if (!block) {
		out_of_memory(fault);
		return NULL;
	}
	arena = (typeof(arena)){ (char *)(block + 1), (char *)(block + 1) + room, false };
	ASAN_POISON_MEMORY_REGION(arena.next, room);
	cJSON_InitHooks(&(cJSON_Hooks){ allocate, keep });
	return block;
}

/* The root is copied to the start of the block, so that freeing it frees all. */
cJSON *end_tree(struct fault *fault, cJSON *block, const cJSON *root)
{
	if (arena.exhausted)
		fail(fault, REQUEST_TOO_LARGE, "The request has more than %d values.", VALUES_MAX);
	else if (!root || root->type != cJSON_Object)
		fail(fault, MALFORMED_INPUT, "That is not a JSON object.");
	else
		return memcpy(block, root, sizeof(*block));
	free(block);
	return NULL;
}

cJSON *parse_object(struct fault *fault, char *text, size_t len)
{
	cJSON *block = begin_tree(fault, len), *root = NULL;

	if (!block)
		return NULL;
	if (mend_escapes(text, len))
		root = cJSON_ParseWithLengthOpts(text, len + 1, NULL, true);
	return end_tree(fault, block, root);
}

cJSON *parse_policy(struct fault *fault, enum fault_kind kind, const char *name, const char *text)
{
	char *copy = strdup(text);
	struct fault why = {};
	cJSON *policy = copy ? parse_object(&why, copy, strlen(copy)) : NULL;

	if (!copy || why.kind == UNAVAILABLE)
		out_of_memory(fault);
	else if (!policy)
		fail(fault, kind, "%s: %.300s", name, why.message);
	free(copy);
	return policy;
}

static const char *name_of_type(int type)
{
	if (type == cJSON_Object || type == cJSON_Array)
		return type == cJSON_Object ? "an object" : "a list";
	return type == cJSON_String ? "a string" : "a number";
}

const cJSON *of_type(struct fault *fault, const cJSON *value, int type, const char *name)
{
	if (value && value->type == type)
		return value;
	fail(fault, MALFORMED_INPUT, "%.100s must be %s.", name, name_of_type(type));
	return NULL;
}

const char *as_string(struct fault *fault, const cJSON *member)
{
	return of_type(fault, member, cJSON_String, member->string) ? member->valuestring : "";
}

/* Most members that are asked for are absent, and the first letter shows it. */
const cJSON *find_member(const cJSON *object, const char *key)
{
	for_each_child(member, object)
		if (*member->string == *key && equal(member->string, key))
			return member;
	return NULL;
}

const cJSON *get_member(struct fault *fault, const cJSON *object, const char *key, int type)
{
	const cJSON *value = find_member(object, key);

	return value && value->type != cJSON_NULL ? of_type(fault, value, type, key) : NULL;
}

const char *get_string(struct fault *fault, const cJSON *object, const char *key)
{
	const cJSON *value = get_member(fault, object, key, cJSON_String);

	return value ? value->valuestring : NULL;
}

const char *need_string(struct fault *fault, const cJSON *object, const char *key)
{
	const char *text = get_string(fault, object, key);

	if (text && *text)
		return text;
	fail(fault, MISSING_PARAMETER, "%s is needed, and may not be empty.", key);
	return NULL;
}

const char *get_label(struct fault *fault, const cJSON *object, const char *key)
{
	const char *text = get_string(fault, object, key);

	if (text && !is_label(text))
		fail(fault, INVALID_PARAMETER,
		     "%s must be 1 to 128 ASCII letters, digits and punctuation marks.", key);
	return text;
}

const cJSON *get_strings(struct fault *fault, const cJSON *object, const char *key)
{
	const cJSON *array = get_member(fault, object, key, cJSON_Array);

	for_each_child(element, array) {
		if (element->type != cJSON_String) {
			fail(fault, MALFORMED_INPUT, "%s must be a list of strings.", key);
			return NULL;
		}
	}
	return array;
}

const cJSON *get_map(struct fault *fault, const cJSON *object, const char *key)
{
	const cJSON *map = get_member(fault, object, key, cJSON_Object);

	if (length_of(map) > MEMBERS_MAX) {
		fail(fault, INVALID_PARAMETER, "%s has too many members.", key);
		return NULL;
	}
	for_each_child(member, map) {
		if (find_member(map, member->string) != member) {
			fail(fault, MALFORMED_INPUT, "%s has '%.100s' twice.", key, member->string);
			return NULL;
		}
	}
	return map;
}

/* SQS takes 5.0 for 5. */
int get_integer(struct fault *fault, const cJSON *object, const char *key, int min, int max)
{
	const cJSON *value = get_member(fault, object, key, cJSON_Number);

	if (!value)
		return ABSENT;
	if (value->valueint >= min && value->valueint <= max &&
	    value->valueint == value->valuedouble)
		return value->valueint;
	fail(fault, INVALID_PARAMETER, "%s must be a whole number from %d to %d.", key, min, max);
	return ABSENT;
}
