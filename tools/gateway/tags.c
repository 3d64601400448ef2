// SPDX-License-Identifier: GPL-2.0
/* TagQueue, UntagQueue and ListQueueTags. */
#include <stdlib.h>
#include <strings.h>

#include "request.h"
#include "tags.h"
#include "text.h"

#define KEY_CHARACTERS_MAX	128
#define VALUE_CHARACTERS_MAX	256

bool load_tags(struct fault *fault, struct queue *queue, struct tags *tags)
{
	tags->count = sqsq_get_tags(queue->native, &tags->list);
	if (succeeded(fault, tags->count))
		return true;
	*tags = (struct tags){};
	return false;
}

const char *find_tag(const struct tags *tags, const char *key)
{
	for (int i = 0; i < tags->count; i++)
		if (equal(tags->list[i].key, key))
			return tags->list[i].value;
	return NULL;
}

static bool fits(const char *text, size_t characters)
{
	return is_text(text, strlen(text)) && count_characters(text) <= characters;
}

static bool is_user_key(const char *key)
{
	return *key && fits(key, KEY_CHARACTERS_MAX) && strncasecmp(key, "aws:", 4) != 0;
}

static void check_key(struct fault *fault, const char *key)
{
	if (!is_user_key(key))
		fail(fault, INVALID_PARAMETER,
		     "A tag's key is 1 to %d characters of text, and does not start with aws:.",
		     KEY_CHARACTERS_MAX);
}

static bool check_count(struct fault *fault, size_t count)
{
	return count <= USER_TAGS_MAX ||
	       fail(fault, INVALID_PARAMETER, "A queue has at most %d tags.", USER_TAGS_MAX);
}

unsigned int read_tags(struct fault *fault, json_object *map, struct sqsq_tag list[USER_TAGS_MAX])
{
	unsigned int count = 0;

	if (!map || !check_count(fault, count_members(map)))
		return 0;
	json_object_object_foreach(map, key, value) {
		list[count] = (struct sqsq_tag){ key, as_string(fault, value, key) };
		check_key(fault, key);
		if (!fits(list[count++].value, VALUE_CHARACTERS_MAX))
			fail(fault, INVALID_PARAMETER, "A tag's value is at most %d characters of text.",
			     VALUE_CHARACTERS_MAX);
	}
	return count;
}

void tag_queue(struct request *request)
{
	struct fault *fault = &request->fault;
	json_object *map = get_member(fault, request->input, "Tags", json_type_object);
	struct sqsq_tag changes[USER_TAGS_MAX];
	unsigned int count = read_tags(fault, map, changes), total = count;
	struct tags old;

	if (!count)
		fail(fault, MISSING_PARAMETER, "Tags is needed, and may not be empty.");
	if (fault->kind || !load_tags(fault, request->queue, &old))
		return;
	for (int i = 0; i < old.count; i++)
		total += is_user_key(old.list[i].key) &&
			 !json_object_object_get_ex(map, old.list[i].key, NULL);
	free(old.list);
	if (check_count(fault, total))
		succeeded(fault, sqsq_change_tags(request->queue->native, changes, count));
}

void untag_queue(struct request *request)
{
	struct fault *fault = &request->fault;
	json_object *keys = get_strings(fault, request->input, "TagKeys");
	struct sqsq_tag changes[USER_TAGS_MAX];
	size_t count = length_of(keys);

	if (!count)
		fail(fault, MISSING_PARAMETER, "TagKeys is needed, and may not be empty.");
	if (!check_count(fault, count))
		return;
	for (size_t i = 0; i < count; i++) {
		changes[i] = (struct sqsq_tag){ string_at(keys, i), NULL };
		check_key(fault, changes[i].key);
	}
	if (!fault->kind)
		succeeded(fault, sqsq_change_tags(request->queue->native, changes, count));
}

void list_queue_tags(struct request *request)
{
	size_t object = begin_object(&request->reply, "Tags");
	struct tags tags;

	load_tags(&request->fault, request->queue, &tags);
	for (int i = 0; i < tags.count; i++)
		if (is_user_key(tags.list[i].key))
			put_string(&request->reply, tags.list[i].key, tags.list[i].value);
	end_object(&request->reply, object);
	free(tags.list);
}
