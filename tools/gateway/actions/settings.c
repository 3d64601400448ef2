// SPDX-License-Identifier: GPL-2.0
/* The module's settings as SQS's queue attributes. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/json/write.h"
#include "common/sqs/attribute.h"
#include "common/sqs/text.h"
#include "kept.h"
#include "settings.h"

#define KMS_REUSE_DEFAULT 300

const char *const queue_attribute_names[QA_COUNT] = {
	[QA_VISIBILITY] = "VisibilityTimeout",
	[QA_DELAY] = "DelaySeconds",
	[QA_WAIT] = "ReceiveMessageWaitTimeSeconds",
	[QA_RETENTION] = "MessageRetentionPeriod",
	[QA_MAX_SIZE] = "MaximumMessageSize",
	[QA_REDRIVE] = "RedrivePolicy",
	[QA_REDRIVE_ALLOW] = "RedriveAllowPolicy",
	[QA_POLICY] = "Policy",
	[QA_SSE] = "SqsManagedSseEnabled",
	[QA_KMS_KEY] = "KmsMasterKeyId",
	[QA_KMS_REUSE] = "KmsDataKeyReusePeriodSeconds",
	[QA_FIFO] = "FifoQueue",
	[QA_CONTENT_DEDUP] = "ContentBasedDeduplication",
	[QA_DEDUP_SCOPE] = "DeduplicationScope",
	[QA_THROUGHPUT] = "FifoThroughputLimit",
	[QA_ARN] = "QueueArn",
	[QA_CREATED] = "CreatedTimestamp",
	[QA_MODIFIED] = "LastModifiedTimestamp",
	[QA_VISIBLE] = "ApproximateNumberOfMessages",
	[QA_NOT_VISIBLE] = "ApproximateNumberOfMessagesNotVisible",
	[QA_DELAYED] = "ApproximateNumberOfMessagesDelayed",
};

char *value_of(struct description *description, enum queue_attribute which)
{
	if (which == QA_POLICY)
		return description->policy;
	if (which == QA_REDRIVE_ALLOW)
		return description->allow_policy;
	return which == QA_KMS_KEY ? description->kms_key : description->short_values[which];
}

size_t longest_value(enum queue_attribute which)
{
	if (which == QA_POLICY)
		return POLICY_MAX;
	if (which == QA_REDRIVE_ALLOW)
		return ALLOW_POLICY_MAX;
	return which == QA_KMS_KEY ? KMS_KEY_MAX : SHORT_VALUE_MAX;
}

enum queue_attribute find_queue_attribute(struct fault *fault, const char *name)
{
	enum queue_attribute which = 0;

	while (which < QA_COUNT && !equal(name, queue_attribute_names[which]))
		which++;
	if (which == QA_COUNT)
		fail(fault, INVALID_ATTRIBUTE_NAME, "There is no attribute '%.100s'.", name);
	return which;
}

/* Every message of up to this size, as SQS counts, is within the module's max_message. */
static unsigned int sure_size(const struct queue *queue)
{
	uint64_t max_message = queue->stat.settings.max_message;

	return MIN(max_message - MIN(max_message, SIZE_ALLOWANCE), MESSAGE_MAX);
}

/* If MaximumMessageSize was not set through the gateway, the module decides on sizes near it. */
void check_message_size(struct fault *fault, struct queue *queue, size_t size)
{
	unsigned int limit = sure_size(queue);
	char as_set[16];
	struct tags tags;

	if (size <= limit || fault->kind || !load_tags(fault, queue, &tags))
		return;
	if (size > MIN(queue->stat.settings.max_message, MESSAGE_MAX) ||
	    (read_kept(&tags, queue_attribute_names[QA_MAX_SIZE], as_set, sizeof(as_set) - 1) &&
	     strtoul(as_set, NULL, 10) == limit))
		fail(fault, INVALID_PARAMETER,
		     "The message has %zu bytes, and the queue's MaximumMessageSize is %u.", size,
		     limit);
	free(tags.list);
}

/* Writes the duration in seconds, rounded up. */
static void describe_duration(struct description *description, enum queue_attribute which,
			      uint64_t ns)
{
	SET_VALUE(description, which, "%llu",
		  MIN(ns / SQSQ_SEC + !!(ns % SQSQ_SEC), FOREVER_SECONDS));
}

static bool describe_kept(struct description *description, enum queue_attribute which,
			  const struct tags *tags)
{
	return read_kept(tags, queue_attribute_names[which], value_of(description, which),
			 longest_value(which));
}

/* Terraform waits until it reads the ARN that it wrote, whatever region and account that has. */
static void describe_redrive(struct fault *fault, struct description *description,
			     const struct endpoint *endpoint, const struct sqsq_settings *settings,
			     const struct tags *tags)
{
	struct buffer policy = {};
	char arn[ARN_SIZE];

	if (!read_kept(tags, DLQ_ARN_NAME, arn, sizeof(arn) - 1) || !is_queue_arn(arn) ||
	    !equal(strrchr(arn, ':') + 1, settings->dlq))
		format_arn(arn, endpoint, settings->dlq);
	begin_json(&policy);
	put_text(&policy, DLQ_ARN_NAME, arn);
	put_number(&policy, "maxReceiveCount", settings->max_receives);
	end_json(&policy);
	if (buffer_string(&policy))
		SET_VALUE(description, QA_REDRIVE, "%s", policy.bytes);
	else
		out_of_memory(fault);
	buffer_free(&policy);
}

/* A gateway with a key reports no policy or encryption, even if an emulator has stored them. */
static void describe_protection(struct description *description, const struct tags *tags)
{
	SET_VALUE(description, QA_SSE, "false");
	if (!options.emulator)
		return;
	describe_kept(description, QA_POLICY, tags);
	describe_kept(description, QA_KMS_KEY, tags);
	if (!describe_kept(description, QA_SSE, tags))
		SET_VALUE(description, QA_SSE, "true");
	if (!describe_kept(description, QA_KMS_REUSE, tags) && *description->kms_key)
		SET_VALUE(description, QA_KMS_REUSE, "%d", KMS_REUSE_DEFAULT);
}

static void describe_fifo(struct description *description, const struct sqsq_settings *settings,
			  const struct tags *tags)
{
	bool by_group = settings->dedup_scope == SQSQ_SCOPE_GROUP;

	SET_VALUE(description, QA_FIFO, "true");
	SET_VALUE(description, QA_CONTENT_DEDUP,
		  settings->dedup == SQSQ_DEDUP_BODY ? "true" : "false");
	SET_VALUE(description, QA_DEDUP_SCOPE, by_group ? "messageGroup" : "queue");
	if (!by_group || !describe_kept(description, QA_THROUGHPUT, tags))
		SET_VALUE(description, QA_THROUGHPUT, "perQueue");
}

bool describe_queue(struct fault *fault, const struct endpoint *endpoint, struct queue *queue,
		    struct description *description)
{
	const struct sqsq_settings *settings = &queue->stat.settings;
	const struct sqsq_stat *stat = &queue->stat;
	struct tags tags;

	*description = (struct description){};
	if (!load_tags(fault, queue, &tags))
		return false;
	describe_duration(description, QA_VISIBILITY, settings->visibility_ns);
	describe_duration(description, QA_DELAY, settings->delay_ns);
	describe_duration(description, QA_WAIT, MIN(settings->wait_ns, WAIT_MAX * SQSQ_SEC));
	describe_duration(description, QA_RETENTION, settings->retention_ns);
	SET_VALUE(description, QA_MAX_SIZE, "%u", sure_size(queue));
	if (*settings->dlq && settings->on_poison == SQSQ_POISON_DEAD_LETTER)
		describe_redrive(fault, description, endpoint, settings, &tags);
	describe_kept(description, QA_REDRIVE_ALLOW, &tags);
	describe_protection(description, &tags);
	if (is_fifo(queue))
		describe_fifo(description, settings, &tags);
	format_arn(value_of(description, QA_ARN), endpoint, stat->info.name);
	SET_VALUE(description, QA_CREATED, "%llu", stat->created_ns / SQSQ_SEC);
	SET_VALUE(description, QA_MODIFIED, "%llu", stat->modified_ns / SQSQ_SEC);
	SET_VALUE(description, QA_VISIBLE, "%llu", stat->gauges.visible);
	SET_VALUE(description, QA_NOT_VISIBLE, "%llu", stat->gauges.in_flight + stat->gauges.held);
	SET_VALUE(description, QA_DELAYED, "%llu", stat->gauges.delayed);
	free(tags.list);
	return true;
}
