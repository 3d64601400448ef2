// SPDX-License-Identifier: GPL-2.0
/*
 * RedrivePolicy, which names a queue's dlq, and RedriveAllowPolicy, by which a dlq names the
 * queues that may do so. The module knows nothing of the second: the gateway enforces it.
 */
#include <stdio.h>
#include <stdlib.h>

#include "common/sqs/text.h"
#include "change.h"

#define SOURCES_MAX 10

/* Returns the dlq's ARN, which lies in @policy, or NULL. */
static const char *read_target(const struct given *given, const struct json *policy)
{
	struct sqsq_settings *settings = &given->change->settings;
	struct fault ignored = {};
	const char *arn = get_string(&ignored, policy, "deadLetterTargetArn"), *dlq;
	/* The count may be a number or a string. */
	const char *count = get_string(&ignored, policy, "maxReceiveCount");
	int max_receives = count ? parse_number(count) :
				   get_integer(&ignored, policy, "maxReceiveCount", 0, INT32_MAX);

	if (!arn || max_receives < 1 || max_receives > SQSQ_MAX_RECEIVES_MAX ||
	    length_of(policy) != 2)
		fail(given->fault, INVALID_PARAMETER,
		     "RedrivePolicy has a deadLetterTargetArn and a maxReceiveCount of 1 to %d.",
		     SQSQ_MAX_RECEIVES_MAX);
	dlq = name_in_arn(given->fault, given->endpoint, arn, INVALID_PARAMETER);
	if (!dlq)
		return NULL;
	snprintf(settings->dlq, sizeof(settings->dlq), "%s", dlq);
	settings->max_receives = max_receives;
	return arn;
}

void read_redrive_policy(const struct given *given)
{
	struct sqsq_settings *settings = &given->change->settings;
	const char *arn = NULL;
	struct json *policy = NULL;
	char ours[ARN_SIZE];

	settings->given |= SQSQ_SET_DLQ | SQSQ_SET_MAX_RECEIVES | SQSQ_SET_ON_POISON;
	if (*given->value) {
		policy = parse_policy(given->fault, INVALID_PARAMETER, given->name, given->value);
		arn = read_target(given, policy);
	}
	if (!arn || equal(arn, format_arn(ours, given->endpoint, settings->dlq)))
		arn = "";
	keep_value(&given->change->kept, DLQ_ARN_NAME, arn, ARN_SIZE - 1);
	free_json(policy);
}

static bool is_allow_policy(const struct json *policy)
{
	struct fault ignored = {};
	const char *permission = get_string(&ignored, policy, "redrivePermission") ?: "";
	const struct json *sources = get_strings(&ignored, policy, "sourceQueueArns");

	if (!equal(permission, "byQueue"))
		return (equal(permission, "allowAll") || equal(permission, "denyAll")) &&
		       length_of(policy) == 1;
	for_each_child(source, sources)
		if (!is_queue_arn(source->text))
			return false;
	return length_of(policy) == 2 && length_of(sources) && length_of(sources) <= SOURCES_MAX;
}

void read_allow_policy(const struct given *given)
{
	struct json *policy = NULL;

	if (*given->value)
		policy = parse_policy(given->fault, INVALID_ATTRIBUTE_VALUE, given->name,
				      given->value);
	if (policy && !is_allow_policy(policy))
		fail(given->fault, INVALID_ATTRIBUTE_VALUE,
		     "RedriveAllowPolicy has a redrivePermission of allowAll or denyAll, "
		     "or else of byQueue with 1 to %d sourceQueueArns.", SOURCES_MAX);
	keep_json(given->fault, given->change, QA_REDRIVE_ALLOW, policy);
	free_json(policy);
}

static bool allows(const struct json *policy, const struct endpoint *endpoint, const char *source)
{
	struct fault ignored = {};
	const struct json *arns = get_strings(&ignored, policy, "sourceQueueArns");

	for_each_child(arn, arns)
		if (equal(name_in_arn(&ignored, endpoint, arn->text, NO_SUCH_QUEUE) ?: "",
			  source))
			return true;
	return equal(get_string(&ignored, policy, "redrivePermission") ?: "", "allowAll");
}

bool check_dlq(struct fault *fault, const struct endpoint *endpoint, const struct change *change,
	       const char *source)
{
	const char *name = change->settings.dlq;
	struct description description;
	struct queue *dlq;

	if (!*name)
		return true;
	dlq = open_queue(fault, name);
	if (dlq && describe_queue(fault, endpoint, dlq, &description) &&
	    *description.allow_policy) {
		struct json *policy = parse_policy(fault, INVALID_PARAMETER, "RedriveAllowPolicy",
					     description.allow_policy);

		if (!allows(policy, endpoint, source))
			fail(fault, INVALID_PARAMETER,
			     "The RedriveAllowPolicy of %s does not allow %s as a source.", name,
			     source);
		free_json(policy);
	}
	close_queue(dlq);
	if (fault->kind == NO_SUCH_QUEUE)
		fault->kind = INVALID_PARAMETER;
	return !fault->kind;
}
