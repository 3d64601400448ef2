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

/* A NUL would cut it short. This byte is not UTF-8, so SQS allows it nowhere either. */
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

/* The shorter comes first, which puts numbers in their order. */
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

/* What should be a number and is none stays a string, for the action to refuse. */
static cJSON *read_scalar(struct fault *fault, struct run run, const char *name)
{
	const char *value = run.first->value;

	for (const struct parameter *other = run.first + 1; other < run.end; other++)
		if (!equal(other->value, value))
			fail(fault, MALFORMED_INPUT, "%.100s is given twice.", name);
	for (size_t i = 0; i < ARRAY_SIZE(integers); i++)
		if (equal(name, integers[i]) &&
		    is_made_of(value + (*value == '-'), DIGITS, 1, SIZE_MAX))
			return cJSON_CreateNumber(strtod(value, NULL));
	return cJSON_CreateString(value);
}

static cJSON *read_value(struct fault *fault, struct run run, const char *name);

static void add_pair(struct fault *fault, cJSON *map, const struct collection *kind, cJSON *pair)
{
	const char *key = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(pair, kind->key));
	cJSON *value = cJSON_DetachItemFromObjectCaseSensitive(pair, "Value");

	if (key && value)
		cJSON_AddItemToObject(map, key, value);
	else if (pair)
		fail(fault, MISSING_PARAMETER, "Each %s needs a %s and a Value.", kind->element,
		     kind->key);
}

static cJSON *read_collection(struct fault *fault, struct run run, const struct collection *kind)
{
	cJSON *all = kind->key ? cJSON_CreateObject() : cJSON_CreateArray();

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
			add_pair(fault, all, kind, read_value(fault, element, kind->element));
		else
			cJSON_AddItemToArray(all, read_value(fault, element, kind->element));
	}
	return all;
}

static cJSON *read_structure(struct fault *fault, struct run run)
{
	cJSON *object = cJSON_CreateObject();

	while (run.first < run.end) {
		const char *name = next_part(&run);
		const struct collection *kind = find_collection(name);
		struct run member = take_branch(&run);

		cJSON_AddItemToObject(object, kind ? kind->member : name,
				      kind ? read_collection(fault, member, kind) :
					     read_value(fault, member, name));
	}
	return object;
}

static cJSON *read_value(struct fault *fault, struct run run, const char *name)
{
	return next_part(&run) ? read_structure(fault, run) : read_scalar(fault, run, name);
}

/* CreateQueue alone has its tags in lower case. */
static void rename_tags(cJSON *root)
{
	const char *action = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(root, "Action"));

	if (action && equal(action, "CreateQueue"))
		cJSON_AddItemToObject(root, "tags",
				      cJSON_DetachItemFromObjectCaseSensitive(root, "Tags"));
}

/* @len is the size of the form as it came. */
static cJSON *build_tree(struct fault *fault, const struct form *form, size_t len)
{
	struct parameter parameters[FIELDS_MAX];
	/* The key of a map's element is stored twice. */
	cJSON *block = begin_tree(fault, 2 * len), *root;

	if (!block)
		return NULL;
	for (size_t i = 0; i < form->count; i++)
		read_parameter(&parameters[i], &form->fields[i]);
	qsort(parameters, form->count, sizeof(*parameters), compare_paths);
	root = read_structure(fault, (struct run){ parameters, parameters + form->count, 0 });
	rename_tags(root);
	return end_tree(fault, block, root);
}

cJSON *parse_query(struct fault *fault, const char *query, const char *body, size_t len)
{
	struct form form = {};
	cJSON *tree = NULL;

	if (read_form(fault, &form, query, strlen(query)) && read_form(fault, &form, body, len))
		tree = build_tree(fault, &form, strlen(query) + len);
	free_form(&form);
	return tree;
}
