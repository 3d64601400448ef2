// SPDX-License-Identifier: GPL-2.0
/* The actions that make, find, describe, change and remove queues. */
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "common/sqs/attribute.h"
#include "common/sqs/text.h"
#include "change.h"
#include "request.h"

#define LIST_MAX 1000
#define SQS_RETENTION_NS (4 * SQSQ_DAY)

struct creation {
	const struct endpoint *endpoint;
	const char *name;
	const struct json *attributes;
	struct change change;
	struct sqsq_tag tags[USER_TAGS_MAX + KEPT_TAGS_MAX];
	unsigned int tag_count;
};

static void create_afresh(struct fault *fault, struct creation *creation)
{
	struct change *change = &creation->change;
	unsigned int count = creation->tag_count;
	struct sqsq *queue;

	if (!read_change(fault, creation->endpoint, change, creation->attributes,
			 is_fifo_name(creation->name), NULL) ||
	    !check_dlq(fault, creation->endpoint, change, creation->name))
		return;
	if (options.emulator)
		keep_value(&change->kept, EMULATOR_TAG, "true", strlen("true"));
	change->settings.mode = options.mode;
	change->settings.rules = SQSQ_RULES_SQS;
	change->settings.retention_ns = change->settings.retention_ns ?: SQS_RETENTION_NS;
	change->settings.max_message = change->settings.max_message ?: MESSAGE_MAX + SIZE_ALLOWANCE;
	if (!settings_taken(fault, sqsq_open(&queue, creation->name, SQSQ_CREATE | SQSQ_EXCLUSIVE,
					     &change->settings)))
		return;
	memcpy(creation->tags + count, change->kept.list, sizeof(change->kept.list));
	count += change->kept.count;
	if (count && !succeeded(fault, sqsq_change_tags(queue, creation->tags, count)))
		sqsq_destroy(queue);
	sqsq_close(queue);
}

static bool has_wanted(const struct queue *queue, struct description *current,
		       struct change *change, enum queue_attribute which)
{
	const struct sqsq_settings *has = &queue->stat.settings, *wants = &change->settings;

	if (which != QA_REDRIVE)
		return equal(value_of(&change->wanted, which), value_of(current, which));
	/* A dlq has a different ARN in each region, so we compare the settings and not the text. */
	if (!*value_of(current, which))
		return !*wants->dlq;
	return equal(has->dlq, wants->dlq) && has->max_receives == wants->max_receives;
}

/* As in SQS, only what the request gives is compared. */
static void compare_with(struct fault *fault, struct creation *creation, struct queue *queue)
{
	struct change *change = &creation->change;
	struct description current;
	struct tags tags;

	if (!describe_queue(fault, creation->endpoint, queue, &current) ||
	    !read_change(fault, creation->endpoint, change, creation->attributes, is_fifo(queue),
			 &current))
		return;
	/* Otherwise another user could create a well-known name first, and get the messages. */
	if (queue->stat.info.uid != geteuid())
		fail(fault, QUEUE_EXISTS, "%s exists and is another user's: use GetQueueUrl.",
		     creation->name);
	for (int which = 0; which < QA_COUNT; which++)
		if (change->given[which] && !has_wanted(queue, &current, change, which))
			fail(fault, QUEUE_EXISTS, "%s exists, with a different %s.", creation->name,
			     queue_attribute_names[which]);
	load_tags(fault, queue, &tags);
	for (unsigned int i = 0; i < creation->tag_count; i++) {
		const char *value = find_tag(&tags, creation->tags[i].key);

		if (!value || !equal(value, creation->tags[i].value))
			fail(fault, QUEUE_EXISTS, "%s exists, with different tags.",
			     creation->name);
	}
	free(tags.list);
}

static void create_or_compare(struct fault *fault, struct creation *creation)
{
	struct queue *queue = open_queue(fault, creation->name);

	if (fault->kind == NO_SUCH_QUEUE) {
		fault->kind = NO_FAULT;
		create_afresh(fault, creation);
		if (fault->kind != QUEUE_EXISTS)
			return;
		/* Another process was quicker, or an emulator may not serve the queue. */
		fault->kind = NO_FAULT;
		queue = open_queue(fault, creation->name);
		if (options.emulator && fault->kind == NO_SUCH_QUEUE)
			fault->kind = QUEUE_EXISTS;
	}
	if (queue)
		compare_with(fault, creation, queue);
	close_queue(queue);
}

void create_queue(struct request *request)
{
	struct fault *fault = &request->fault;
	struct creation creation = {
		.endpoint = &request->endpoint,
		.name = get_string(fault, request->input, "QueueName"),
		.attributes = get_map(fault, request->input, "Attributes"),
	};
	const char *fifo = get_string(fault, creation.attributes, "FifoQueue") ?: "";

	creation.tag_count =
		read_tags(fault, get_map(fault, request->input, "tags"), creation.tags);
	if (!creation.name)
		fail(fault, MISSING_PARAMETER, "QueueName is needed.");
	if (!creation.name || !check_queue_name(fault, creation.name))
		return;
	if (is_fifo_name(creation.name) != (strcasecmp(fifo, "true") == 0))
		fail(fault, INVALID_PARAMETER,
		     "A name ends in .fifo if and only if the attribute FifoQueue is true.");
	if (!fault->kind)
		create_or_compare(fault, &creation);
	put_url(&request->reply, "QueueUrl", &request->endpoint, creation.name);
}

void get_queue_url(struct request *request)
{
	struct fault *fault = &request->fault;
	const char *name = need_string(fault, request->input, "QueueName");
	const char *owner = get_string(fault, request->input, "QueueOwnerAWSAccountId");

	if (owner)
		take_account(fault, &request->endpoint, owner, strlen(owner));
	if (name && !is_queue_name(name))
		fail(fault, NO_SUCH_QUEUE, "No queue can have the name '%.100s'.", name);
	if (fault->kind)
		return;
	request->queue = open_queue(fault, name);
	put_url(&request->reply, "QueueUrl", &request->endpoint, name);
}

/* Lists the sources of @dlq, or with NULL the queues that have the @prefix. */
static void put_page(struct request *request, const char *key, const char *prefix, const char *dlq)
{
	struct fault *fault = &request->fault;
	struct listing listing = { .after = get_string(fault, request->input, "NextToken") };
	int max = get_integer(fault, request->input, "MaxResults", 1, LIST_MAX), count = 0;
	size_t array = begin_array(&request->reply, key);
	const struct sqsq_queue_info *info = NULL;
	char last[SQSQ_NAME_SIZE] = "";

	if (listing.after && *listing.after && !is_queue_name(listing.after))
		fail(fault, INVALID_PARAMETER, "NextToken is not from an earlier reply.");
	if (fault->kind)
		return;
	while ((info = dlq || options.emulator ? next_usable(fault, &listing, dlq) :
						 next_queue(fault, &listing))) {
		if (!after(info->name, prefix))
			continue;
		if (count++ == (max == ABSENT ? LIST_MAX : max))
			break;
		put_url(&request->reply, NULL, &request->endpoint, info->name);
		memcpy(last, info->name, sizeof(last));
	}
	end_array_or_omit(&request->reply, array);
	if (info && max != ABSENT)
		put_text(&request->reply, "NextToken", last);
}

void list_queues(struct request *request)
{
	const char *prefix = get_string(&request->fault, request->input, "QueueNamePrefix");

	put_page(request, "QueueUrls", prefix ?: "", NULL);
}

void list_dead_letter_source_queues(struct request *request)
{
	put_page(request, "queueUrls", "", request->queue->stat.info.name);
}

void delete_queue(struct request *request)
{
	succeeded(&request->fault, sqsq_destroy(request->queue->native));
}

void purge_queue(struct request *request)
{
	succeeded(&request->fault, sqsq_purge(request->queue->native));
}

void get_queue_attributes(struct request *request)
{
	struct fault *fault = &request->fault;
	const struct json *names = get_strings(fault, request->input, "AttributeNames");
	size_t object = begin_object(&request->reply, "Attributes");
	struct description description;
	unsigned int wanted = 0;

	for_each_child(name, names)
		wanted |= equal(name->text, "All") ?
				  ~0U : 1U << find_queue_attribute(fault, name->text);
	describe_queue(fault, &request->endpoint, request->queue, &description);
	for (int which = 0; which < QA_COUNT; which++)
		if ((wanted & 1U << which) && *value_of(&description, which))
			put_string(&request->reply, queue_attribute_names[which],
				   value_of(&description, which));
	end_object_or_omit(&request->reply, object);
}

void set_queue_attributes(struct request *request)
{
	struct fault *fault = &request->fault;
	const struct json *map = get_map(fault, request->input, "Attributes");
	struct queue *queue = request->queue;
	struct description current;
	struct change change;

	if (!map)
		fail(fault, MISSING_PARAMETER, "Attributes is needed.");
	if (describe_queue(fault, &request->endpoint, queue, &current) &&
	    read_change(fault, &request->endpoint, &change, map, is_fifo(queue), &current) &&
	    check_dlq(fault, &request->endpoint, &change, queue->stat.info.name))
		apply_change(fault, queue, &change);
}
