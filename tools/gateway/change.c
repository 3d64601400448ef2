// SPDX-License-Identifier: GPL-2.0
/* SQS's queue attributes as a change to the module's settings. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "attribute.h"
#include "settings.h"
#include "tags.h"
#include "text.h"

#define RETENTION_MIN	60
#define RETENTION_MAX	1209600
#define MESSAGE_MIN	1024

/* One attribute of a request, on its way into the change. */
struct given {
	struct fault *fault;
	struct change *change;
	enum queue_attribute which;
	const char *name, *value;
};

/* Returns ABSENT for anything but digits. */
static int parse_number(const char *text)
{
	return is_made_of(text, DIGITS, 1, 9) ? (int)strtol(text, NULL, 10) : ABSENT;
}

static uint64_t number(const struct given *given, uint64_t setting, int min, int max)
{
	int value = parse_number(given->value);

	if (value < min || value > max)
		fail(given->fault, INVALID_ATTRIBUTE_VALUE,
		     "%s must be a whole number from %d to %d.", given->name, min, max);
	given->change->settings.given |= setting;
	SET_VALUE(&given->change->wanted, given->which, "%d", value);
	return value;
}

/* A client may write back what it has read of a native queue, whose default is forever. */
static uint64_t retention(const struct given *given)
{
	struct description *wanted = &given->change->wanted;

	SET_VALUE(wanted, QA_RETENTION, "%d", FOREVER_SECONDS);
	if (equal(given->value, wanted->values[QA_RETENTION]))
		return SQSQ_FOREVER;
	return number(given, SQSQ_SET_RETENTION, RETENTION_MIN, RETENTION_MAX) * SQSQ_SEC;
}

/* Returns whether it is @yes. */
static bool choice(const struct given *given, const char *yes, const char *no)
{
	bool is_yes = strcasecmp(given->value, yes) == 0;

	if (!is_yes && strcasecmp(given->value, no) != 0)
		fail(given->fault, INVALID_ATTRIBUTE_VALUE, "%s must be %s or %s.", given->name,
		     yes, no);
	SET_VALUE(&given->change->wanted, given->which, "%s", is_yes ? yes : no);
	return is_yes;
}

/* Keeps the attribute's value in a tag, or else removes the tag. */
static void keep_in_tag(const struct given *given, const char *key, bool keep)
{
	struct change *change = given->change;

	change->tags[change->tag_count++] =
		(struct sqsq_tag){ key, keep ? change->wanted.values[given->which] : NULL };
}

static void refuse_protection(const struct given *given, const char *reason)
{
	fail(given->fault, INVALID_ATTRIBUTE_VALUE, "That %s is refused: %s.", given->name, reason);
}

/* Returns NULL, with a fault of that @kind, unless the value is a JSON object. */
static cJSON *parse_policy(const struct given *given, enum fault_kind kind)
{
	char *copy = strdup(given->value);
	struct fault why = {};
	cJSON *policy;

	if (!copy) {
		out_of_memory(given->fault);
		return NULL;
	}
	policy = parse_object(&why, copy, strlen(copy));
	free(copy);
	if (!policy)
		fail(given->fault, kind, "%s: %.300s", given->name, why.message);
	return policy;
}

static void read_redrive_policy(const struct given *given)
{
	struct sqsq_settings *settings = &given->change->settings;
	cJSON *policy;
	struct fault ignored = {};
	const char *arn, *count, *dlq;
	int max_receives;

	settings->given |= SQSQ_SET_DLQ | SQSQ_SET_MAX_RECEIVES | SQSQ_SET_ON_POISON;
	if (!*given->value)
		return;
	policy = parse_policy(given, INVALID_PARAMETER);
	arn = get_string(&ignored, policy, "deadLetterTargetArn");
	/* The count may be a number or a string. */
	count = get_string(&ignored, policy, "maxReceiveCount");
	max_receives = count ? parse_number(count) :
			       get_integer(&ignored, policy, "maxReceiveCount", 0, INT32_MAX);
	if (!arn || max_receives < 1 || max_receives > SQSQ_MAX_RECEIVES_MAX ||
	    length_of(policy) != 2)
		fail(given->fault, INVALID_PARAMETER,
		     "RedrivePolicy has a deadLetterTargetArn and a maxReceiveCount of 1 to %d.",
		     SQSQ_MAX_RECEIVES_MAX);
	dlq = name_in_arn(given->fault, arn, INVALID_PARAMETER);
	if (dlq) {
		snprintf(settings->dlq, sizeof(settings->dlq), "%s", dlq);
		settings->max_receives = max_receives;
		describe_redrive(&given->change->wanted, dlq, max_receives);
	}
	free(policy);
}

static void read_allow_policy(const struct given *given)
{
	struct fault ignored = {};
	cJSON *policy;

	keep_in_tag(given, ALLOW_TAG, *given->value);
	if (!*given->value)
		return;
	policy = parse_policy(given, INVALID_ATTRIBUTE_VALUE);
	if (!equal(get_string(&ignored, policy, "redrivePermission") ?: "", "allowAll") ||
	    length_of(policy) != 1)
		refuse_protection(given, "sqsq keeps to allowAll among those who may send");
	SET_VALUE(&given->change->wanted, QA_REDRIVE_ALLOW, ALLOW_ALL);
	free(policy);
}

static void read_attribute(const struct given *given)
{
	struct sqsq_settings *settings = &given->change->settings;

	switch (given->which) {
	case QA_VISIBILITY:
		settings->visibility_ns =
			number(given, SQSQ_SET_VISIBILITY, 0, VISIBILITY_MAX) * SQSQ_SEC;
		break;
	case QA_DELAY:
		settings->delay_ns = number(given, SQSQ_SET_DELAY, 0, DELAY_MAX) * SQSQ_SEC;
		break;
	case QA_WAIT:
		settings->wait_ns = number(given, SQSQ_SET_WAIT, 0, WAIT_MAX) * SQSQ_SEC;
		break;
	case QA_RETENTION:
		settings->retention_ns = retention(given);
		break;
	case QA_MAX_SIZE:
		settings->max_message =
			number(given, SQSQ_SET_MAX_MESSAGE, MESSAGE_MIN, MESSAGE_MAX) +
			SIZE_ALLOWANCE;
		keep_in_tag(given, SIZE_TAG, true);
		break;
	case QA_REDRIVE:
		read_redrive_policy(given);
		break;
	case QA_REDRIVE_ALLOW:
		read_allow_policy(given);
		break;
	case QA_POLICY:
		if (*given->value)
			refuse_protection(given, "in sqsq a queue's mode says who may use it");
		break;
	case QA_SSE:
	case QA_KMS_KEY:
	case QA_KMS_REUSE:
		if (given->which == QA_SSE ? choice(given, "true", "false") : *given->value)
			refuse_protection(given, "sqsq does not encrypt messages");
		break;
	case QA_FIFO:
		if (!choice(given, "true", "false"))
			fail(given->fault, INVALID_ATTRIBUTE_VALUE, "FifoQueue cannot be changed.");
		break;
	case QA_CONTENT_DEDUP:
		settings->dedup = choice(given, "true", "false") ? SQSQ_DEDUP_BODY : SQSQ_DEDUP_ID;
		break;
	case QA_DEDUP_SCOPE:
		settings->dedup_scope = choice(given, "messageGroup", "queue") ? SQSQ_SCOPE_GROUP :
										 SQSQ_SCOPE_QUEUE;
		break;
	case QA_THROUGHPUT:
		keep_in_tag(given, THROUGHPUT_TAG, choice(given, "perMessageGroupId", "perQueue"));
		break;
	default:
		fail(given->fault, INVALID_ATTRIBUTE_NAME, "%s cannot be set.", given->name);
	}
}

static const char *value_after(const struct change *change, const struct description *current,
			       enum queue_attribute which)
{
	return (change->given[which] || !current ? &change->wanted : current)->values[which];
}

bool read_change(struct fault *fault, struct change *change, const cJSON *map, bool fifo,
		 const struct description *current)
{
	*change = (struct change){};
	for_each_child(member, map) {
		const char *name = member->string;
		struct given given = { fault, change, find_queue_attribute(fault, name), name,
				       as_string(fault, member) };

		if (!fifo && given.which >= QA_FIFO && given.which <= QA_THROUGHPUT)
			fail(fault, INVALID_ATTRIBUTE_NAME, "%s is for FIFO queues.", name);
		if (fault->kind)
			return false;
		change->given[given.which] = true;
		read_attribute(&given);
	}
	if (equal(value_after(change, current, QA_THROUGHPUT), "perMessageGroupId") &&
	    !equal(value_after(change, current, QA_DEDUP_SCOPE), "messageGroup"))
		fail(fault, INVALID_ATTRIBUTE_VALUE,
		     "FifoThroughputLimit perMessageGroupId needs the scope messageGroup.");
	return !fault->kind;
}
