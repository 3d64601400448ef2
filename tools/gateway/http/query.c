// SPDX-License-Identifier: GPL-2.0
/*
 * The Query protocol names each value by its path, and gives them in any order:
 *
 *	Attribute.1.Name=DelaySeconds&Attribute.1.Value=5&TagKey.1=a
 *
 * stands for {"Attributes": {"DelaySeconds": "5"}, "TagKeys": ["a"]}. Once the
 * parameters are sorted by path, each value of that tree is a run of neighbours.
 */
#include <stdlib.h>

#include "common/sqs/text.h"
#include "form.h"
#include "query.h"

/* No parameter of SQS has a longer path. */
#define PARTS_MAX 7

/* A list or a map. The protocol numbers its elements, and gives them a name of their own. */
static const struct collection {
	const char *element;
	const char *member;	/* its name in JSON */
	const char *key;	/* the part of an element that is its key; NULL for a list */
} collections[] = {
	{ "Attribute", "Attributes", "Name" },
	{ "MessageAttribute", "MessageAttributes", "Name" },
	{ "MessageSystemAttribute", "MessageSystemAttributes", "Name" },
	{ "Tag", "Tags", "Key" },
	{ "SendMessageBatchRequestEntry", "Entries", NULL },
	{ "DeleteMessageBatchRequestEntry", "Entries", NULL },
	{ "ChangeMessageVisibilityBatchRequestEntry", "Entries", NULL },
	{ "AttributeName", "AttributeNames", NULL },
	{ "MessageAttributeName", "MessageAttributeNames", NULL },
	{ "MessageSystemAttributeName", "MessageSystemAttributeNames", NULL },
	{ "StringListValue", "StringListValues", NULL },
	{ "BinaryListValue", "BinaryListValues", NULL },
	{ "TagKey", "TagKeys", NULL },
	{ "AWSAccountId", "AWSAccountIds", NULL },
	{ "ActionName", "Actions", NULL },
};

static const char *const integers[] = {
	"DelaySeconds", "MaxNumberOfMessages", "MaxNumberOfMessagesPerSecond",
	"MaxResults", "VisibilityTimeout", "WaitTimeSeconds",
};

struct parameter {
	const char *parts[PARTS_MAX + 1];	/* of its path, and then NULL */
	const char *value;
};

/* Neighbours whose paths agree in their first @depth parts. */
struct run {
	const struct parameter *first, *end;
	unsigned int depth;
};

struct builder {
	struct fault *fault;
	struct json *root;
};

/*
 * A NUL would cut the string short, so it becomes 0xff. That is not UTF-8, so the actions
 * refuse it just as SQS refuses a NUL.
 */
static char *without_nuls(char *text, size_t len)
{
	for (char *nul = text; (nul = memchr(nul, '\0', text + len - nul));)
		*nul = '\xff';
	return text;
}

/* The last part keeps the rest of a path that is too long, and so matches no name. */
static void read_parameter(struct parameter *parameter, const struct field *field)
{
	char *rest = without_nuls(field->name, field->name_len);

	*parameter = (struct parameter){ .value = without_nuls(field->value, field->value_len) };
	for (unsigned int i = 0; rest && i < PARTS_MAX; i++)
		parameter->parts[i] = strsep(&rest, i < PARTS_MAX - 1 ? "." : "");
}

/* The shorter part sorts first, which puts numbers in numeric order. */
static int compare_parts(const char *a, const char *b)
{
	size_t a_len = a ? strlen(a) + 1 : 0, b_len = b ? strlen(b) + 1 : 0;

	if (a_len != b_len)
		return a_len < b_len ? -1 : 1;
	return a && b ? strcmp(a, b) : 0;
}

static int compare_paths(const void *a, const void *b)
{
	const struct parameter *first = a, *second = b;
	int order = 0;

	for (unsigned int i = 0; !order && i < PARTS_MAX; i++)
		order = compare_parts(first->parts[i], second->parts[i]);
	return order;
}

/* Returns NULL if the path of the run's first parameter ends here. */
static const char *next_part(const struct run *run)
{
	return run->first->parts[run->depth];
}

/* Splits off the parameters at the start of @run that agree in one part more. */
static struct run take_branch(struct run *run)
{
	struct run branch = { run->first, run->first, run->depth + !!next_part(run) };
	const char *part = next_part(run);

	while (run->first < run->end && !compare_parts(next_part(run), part))
		branch.end = ++run->first;
	return branch;
}

static const struct collection *find_collection(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(collections); i++)
		if (equal(name, collections[i].element) || equal(name, collections[i].member))
			return &collections[i];
	return NULL;
}

/* A value that should be a number but is not stays a string, for the action to refuse. */
static struct json *read_scalar(const struct builder *builder, struct run run, const char *name)
{
	const char *value = run.first->value;
	enum json_type type = JSON_STRING;

	for (const struct parameter *other = run.first + 1; other < run.end; other++)
		if (!equal(other->value, value))
			fail(builder->fault, MALFORMED_INPUT, "%.100s is given twice.", name);
	for (size_t i = 0; i < ARRAY_SIZE(integers); i++)
		if (equal(name, integers[i]) &&
		    is_made_of(value + (*value == '-'), DIGITS, 1, SIZE_MAX))
			type = JSON_NUMBER;
	return add_json(builder->root, NULL, NULL, type, value);
}

static struct json *read_value(const struct builder *builder, struct run run, const char *name);

static void add_pair(struct fault *fault, struct json *map, const struct collection *kind,
		     const struct json *pair)
{
	const char *key = string_in(pair, kind->key);
	struct json *value = detach_json(find_member(pair, "Value"));

	if (key && value)
		append_json(map, key, value);
	else if (pair)
		fail(fault, MISSING_PARAMETER, "Each %s needs a %s and a Value.", kind->element,
		     kind->key);
}

static struct json *read_collection(const struct builder *builder, struct run run,
				    const struct collection *kind)
{
	struct json *all = new_json_value(builder->root, kind->key ? JSON_OBJECT : JSON_ARRAY);

	while (run.first < run.end) {
		const char *number = next_part(&run);
		struct run element = run;

		/* SQS lets a lone element go without its number. */
		if (number && !is_made_of(number, DIGITS, 1, SIZE_MAX))
			run.first = run.end;
		else
			element = take_branch(&run);
		/* That is how SDKs write an empty list. */
		if (!number && !*element.first->value)
			continue;
		if (kind->key)
			add_pair(builder->fault, all, kind,
				 read_value(builder, element, kind->element));
		else
			append_json(all, NULL, read_value(builder, element, kind->element));
	}
	return all;
}

/* Returns @object. */
static struct json *read_members(const struct builder *builder, struct run run, struct json *object)
{
	while (run.first < run.end) {
		const char *name = next_part(&run);
		const struct collection *kind = find_collection(name);
		const char *key = kind ? kind->member :
					 copy_into_json(builder->root, name, strlen(name));
		struct run member = take_branch(&run);

		if (key)
			append_json(object, key, kind ? read_collection(builder, member, kind) :
							read_value(builder, member, name));
	}
	return object;
}

static struct json *read_value(const struct builder *builder, struct run run, const char *name)
{
	if (!next_part(&run))
		return read_scalar(builder, run, name);
	return read_members(builder, run, new_json_value(builder->root, JSON_OBJECT));
}

/* In the JSON protocol, only CreateQueue spells this member "tags", in lower case. */
static void rename_tags(struct json *root)
{
	if (equal(string_in(root, "Action") ?: "", "CreateQueue"))
		append_json(root, "tags", detach_json(find_member(root, "Tags")));
}

static struct json *build_tree(struct fault *fault, const struct form *form)
{
	struct parameter parameters[FIELDS_MAX];
	struct json *root = begin_tree(fault);

	if (!root)
		return NULL;
	for (size_t i = 0; i < form->count; i++)
		read_parameter(&parameters[i], &form->fields[i]);
	qsort(parameters, form->count, sizeof(*parameters), compare_paths);
	read_members(&(struct builder){ fault, root },
		     (struct run){ parameters, parameters + form->count, 0 }, root);
	rename_tags(root);
	if (check_tree(fault, root))
		return root;
	free_json(root);
	return NULL;
}

struct json *parse_query(struct fault *fault, const char *query, const char *body, size_t len)
{
	struct form form = {};
	struct json *tree = NULL;

	if (read_form(fault, &form, query, strlen(query)) && read_form(fault, &form, body, len))
		tree = build_tree(fault, &form);
	free_form(&form);
	return tree;
}
