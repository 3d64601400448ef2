// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <yajl/yajl_parse.h>

#include "mend.h"
#include "read.h"

/* Those who walk a tree may use recursion. */
#define DEPTH_MAX	2048
/* A parser's buffer grows with the strings that it reads, so it is not kept after a long text. */
#define KEPT_LEN_MAX	(64 << 10)

static struct {
	/* Making one costs half as much as reading a short line, so it is kept. */
	yajl_handle parser;
	jmp_buf out_of_memory;

	struct json *root, *open;	/* @open takes the next value */
	char *text;			/* the tree's own copy, which is what is parsed */
	size_t len;
	const char *key;
	size_t key_end, depth;
	size_t end;			/* of the root in the text, once it is closed */
	const char *refusal;		/* why a callback has stopped the parser */
} reader;

/* YAJL would use a null pointer. It can still be freed after this jump. */
static void *reallocate(void *context, void *old, size_t size)
{
	void *allocated = realloc(old, size);

	(void)context;
	if (!allocated)
		longjmp(reader.out_of_memory, 1);
	return allocated;
}

static void *allocate(void *context, size_t size)
{
	return reallocate(context, NULL, size);
}

static void release(void *context, void *allocated)
{
	(void)context;
	free(allocated);
}

static inline struct json *add_value(enum json_type type, char *text)
{
	struct json *value = reader.open ? new_json_value(reader.root, type) : NULL;
	const char *key;

	if (!value)
		return NULL;
	key = reader.open->type == JSON_OBJECT ? reader.key : NULL;
	value->key_end = reader.key_end;
	value->text = text;
	return append_json(reader.open, key, value);
}

static int add_scalar(enum json_type type, char *text)
{
	return text && add_value(type, text);
}

/* YAJL gives a string without escapes where it lies. A NUL then replaces its closing quote. */
static char *keep_string(const unsigned char *string, size_t len)
{
	size_t start = (uintptr_t)string - (uintptr_t)reader.text;

	if (start >= reader.len)
		return copy_into_json(reader.root, string, len);
	reader.text[start + len] = '\0';
	return reader.text + start;
}

static int open_container(enum json_type type)
{
	if (reader.depth++ == DEPTH_MAX) {
		reader.refusal = "it is nested too deeply";
		return false;
	}
	reader.open = reader.depth == 1 && !reader.end ? reader.root : add_value(type, NULL);
	return reader.open != NULL;
}

static int on_null(void *context)
{
	(void)context;
	return add_scalar(JSON_NULL, "null");
}

static int on_boolean(void *context, int value)
{
	(void)context;
	return add_scalar(JSON_BOOLEAN, value ? "true" : "false");
}

static int on_number(void *context, const char *text, size_t len)
{
	(void)context;
	return add_scalar(JSON_NUMBER, copy_into_json(reader.root, text, len));
}

static int on_string(void *context, const unsigned char *text, size_t len)
{
	(void)context;
	return add_scalar(JSON_STRING, keep_string(text, len));
}

static int on_key(void *context, const unsigned char *text, size_t len)
{
	(void)context;
	reader.key_end = yajl_get_bytes_consumed(reader.parser);
	reader.key = keep_string(text, len);
	return reader.key != NULL;
}

static int on_object(void *context)
{
	(void)context;
	return open_container(JSON_OBJECT);
}

static int on_array(void *context)
{
	(void)context;
	return open_container(JSON_ARRAY);
}

static int on_close(void *context)
{
	(void)context;
	reader.open = reader.open->parent;
	if (!--reader.depth)
		reader.end = yajl_get_bytes_consumed(reader.parser);
	return true;
}

static void make_parser(void)
{
	static const yajl_callbacks callbacks = {
		.yajl_null = on_null, .yajl_boolean = on_boolean, .yajl_number = on_number,
		.yajl_string = on_string, .yajl_map_key = on_key,
		.yajl_start_map = on_object, .yajl_end_map = on_close,
		.yajl_start_array = on_array, .yajl_end_array = on_close,
	};
	static yajl_alloc_funcs allocator = { allocate, reallocate, release, NULL };

	reader.parser = yajl_alloc(&callbacks, &allocator, NULL);
	yajl_config(reader.parser, yajl_allow_multiple_values, 1);
	/* Its check lets overlong forms and surrogates pass, so callers make their own. */
	yajl_config(reader.parser, yajl_dont_validate_strings, 1);
}

static size_t skip_space(const char *text, size_t at, size_t len)
{
	while (at < len &&
	       (text[at] == ' ' || text[at] == '\t' || text[at] == '\n' || text[at] == '\r'))
		at++;
	return at;
}

static enum json_failure malformed(struct json_error *error, size_t offset, const char *text)
{
	error->offset = offset;
	snprintf(error->text, sizeof(error->text), "%.*s", (int)strcspn(text, "\n"), text);
	return JSON_MALFORMED;
}

static enum json_failure describe_refusal(struct json_error *error)
{
	size_t offset = yajl_get_bytes_consumed(reader.parser), len;
	char *text;

	if (reader.refusal)
		return malformed(error, offset, reader.refusal);
	/* It reads "parse error: what is wrong", perhaps with a full stop. */
	text = (char *)yajl_get_error(reader.parser, false, NULL, 0);
	len = strcspn(text, "\n");
	text[len - (text[len - 1] == '.')] = '\0';
	malformed(error, offset, strchr(text, ':') ? strchr(text, ':') + 2 : text);
	yajl_free_error(reader.parser, (unsigned char *)text);
	return JSON_MALFORMED;
}

static enum json_failure parse(const char *text, size_t len, struct json_error *error)
{
	size_t at = skip_space(text, 0, len);
	yajl_status status;

	if (at == len || text[at] != '{')
		return malformed(error, at, "'{' expected");
	if (!reader.parser)
		make_parser();
	reader.text = copy_into_json(reader.root, text, len);
	reader.len = len;
	if (!reader.text)
		return JSON_NO_MEMORY;
	status = yajl_parse(reader.parser, (const unsigned char *)reader.text, len);
	if (json_failure(reader.root))
		return json_failure(reader.root);
	if (!reader.end && status != yajl_status_ok)
		return describe_refusal(error);
	if (!reader.end)
		return malformed(error, len, "it ends too early");
	at = skip_space(text, reader.end, len);
	return at < len ? malformed(error, at, "more follows the object") : JSON_OK;
}

static struct json *build_tree(const char *text, size_t len, size_t values_max,
			       struct json_error *error)
{
	reader.root = new_json(values_max);
	reader.open = NULL;
	reader.depth = reader.end = 0;
	reader.refusal = NULL;
	error->failure = JSON_NO_MEMORY;
	if (!reader.root)
		return NULL;
	if (!setjmp(reader.out_of_memory))
		error->failure = parse(text, len, error);
	if (reader.parser && (error->failure || len > KEPT_LEN_MAX)) {
		yajl_free(reader.parser);
		reader.parser = NULL;
	}
	if (!error->failure)
		return reader.root;
	free_json(reader.root);
	return NULL;
}

static struct json *read_mended(const char *text, size_t len, size_t values_max, bool non_finite,
				struct json_error *error)
{
	char *mended = malloc(MENDED_SIZE(len));
	struct json *root = NULL;

	error->failure = JSON_NO_MEMORY;
	if (mended)
		root = build_tree(mended, mend_json(mended, text, len, non_finite), values_max,
				  error);
	free(mended);
	/* The mended text may be the longer. */
	if (error->failure == JSON_MALFORMED && error->offset > len)
		error->offset = len;
	return root;
}

struct json *read_json(const char *text, size_t len, size_t values_max, bool non_finite,
		       struct json_error *error)
{
	if (!has_odd_escape(text, len)) {
		struct json *root = build_tree(text, len, values_max, error);

		if (error->failure != JSON_MALFORMED || !non_finite)
			return root;
	}
	return read_mended(text, len, values_max, non_finite, error);
}
