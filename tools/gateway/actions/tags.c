// SPDX-License-Identifier: GPL-2.0
/* TagQueue, UntagQueue and ListQueueTags. */
#include <stdlib.h>
#include <strings.h>

#include "common/sqs/text.h"
#include "request.h"
#include "tags.h"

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

unsigned int read_tags(struct fault *fault, const struct json *map,
		       struct sqsq_tag list[USER_TAGS_MAX])
{
	unsigned int count = 0;

	if (!check_count(fault, length_of(map)))
		return 0;
	for_each_child(member, map) {
		list[count] = (struct sqsq_tag){ member->key, as_string(fault, member) };
		check_key(fault, member->key);
		if (!fits(list[count++].value, VALUE_CHARACTERS_MAX))
			fail(fault, INVALID_PARAMETER,
			     "A tag's value is at most %d characters of text.",
			     VALUE_CHARACTERS_MAX);
	}
	return count;
}

void tag_queue(struct request *request)
{
	struct fault *fault = &request->fault;
	const struct json *map = get_map(fault, request->input, "Tags");
	struct sqsq_tag changes[USER_TAGS_MAX];
	unsigned int count = read_tags(fault, map, changes), total = count;
	struct tags old;

	if (!count)
		fail(fault, MISSING_PARAMETER, "Tags is needed, and may not be empty.");
	if (fault->kind || !load_tags(fault, request->queue, &old))
		return;
	for (int i = 0; i < old.count; i++)
		total += is_user_key(old.list[i].key) && !find_member(map, old.list[i].key);
	free(old.list);
	if (check_count(fault, total))
		succeeded(fault, sqsq_change_tags(request->queue->native, changes, count));
}

void untag_queue(struct request *request)
{
	struct fault *fault = &request->fault;
	const struct json *keys = get_strings(fault, request->input, "TagKeys");
	struct sqsq_tag changes[USER_TAGS_MAX];
	unsigned int count = 0;

	if (!length_of(keys))
		fail(fault, MISSING_PARAMETER, "TagKeys is needed, and may not be empty.");
	if (!check_count(fault, length_of(keys)))
		return;
	for_each_child(key, keys) {
		changes[count++] = (struct sqsq_tag){ key->text, NULL };
		check_key(fault, key->text);
	}
	if (!fault->kind)
		succeeded(fault, sqsq_change_tags(request->queue->native, changes, count));
}

void list_queue_tags(struct request *request)
{
	size_t object = begin_object(&request->reply, "Tags");
	struct tags tags;

	load_tags(&request->fault, request->queue, &tags);
	for (int i = 0; i < tags.count; i++) {
		if (!is_user_key(tags.list[i].key))
			continue;
		put_key(&request->reply, tags.list[i].key);
		put_string(&request->reply, NULL, tags.list[i].value);
	}
	end_object_or_omit(&request->reply, object);
	free(tags.list);
}
