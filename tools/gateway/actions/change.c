// SPDX-License-Identifier: GPL-2.0
/* SQS's queue attributes as a change to the module's settings. */
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "common/json/write.h"
#include "common/sqs/attribute.h"
#include "common/sqs/text.h"
#include "change.h"
#include "task.h"

#define RETENTION_MIN	60
#define RETENTION_MAX	1209600
#define MESSAGE_MIN	1024
#define KMS_REUSE_MIN	60
#define KMS_REUSE_MAX	86400

/* Six more tags hold short values, one of which marks an emulator's queue. */
_Static_assert(PIECES_FOR(POLICY_MAX) + PIECES_FOR(ALLOW_POLICY_MAX) + PIECES_FOR(KMS_KEY_MAX) <=
	       KEPT_TAGS_MAX - 6, "");
_Static_assert(USER_TAGS_MAX + TASKS_KEPT + KEPT_TAGS_MAX <= SQSQ_TAGS_MAX, "");

int parse_number(const char *text)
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
	if (equal(given->value, value_of(wanted, QA_RETENTION)))
		return SQSQ_FOREVER;
	return number(given, SQSQ_SET_RETENTION, RETENTION_MIN, RETENTION_MAX) * SQSQ_SEC;
}

/* The value must be @yes or @no. Returns whether it is @yes. */
static bool choice(const struct given *given, const char *yes, const char *no)
{
	bool is_yes = strcasecmp(given->value, yes) == 0;

	if (!is_yes && strcasecmp(given->value, no) != 0)
		fail(given->fault, INVALID_ATTRIBUTE_VALUE, "%s must be %s or %s.", given->name,
		     yes, no);
	SET_VALUE(&given->change->wanted, given->which, "%s", is_yes ? yes : no);
	return is_yes;
}

void keep_attribute(struct change *change, enum queue_attribute which, const char *value)
{
	keep_value(&change->kept, queue_attribute_names[which], value, longest_value(which));
}

static void keep_wanted(struct change *change, enum queue_attribute which)
{
	keep_attribute(change, which, value_of(&change->wanted, which));
}

void keep_json(struct fault *fault, struct change *change, enum queue_attribute which,
	       const struct json *json)
{
	size_t max = longest_value(which);
	struct buffer text = {};
	bool is_utf8;

	begin_json(&text);
	is_utf8 = put_children(&text, json);
	end_json(&text);
	if (!buffer_string(&text))
		out_of_memory(fault);
	else if (!is_utf8 || text.len > max || !is_text(text.bytes, text.len))
		fail(fault, INVALID_ATTRIBUTE_VALUE, "%s has at most %zu bytes of text.",
		     queue_attribute_names[which], max);
	else if (json)
		SET_VALUE(&change->wanted, which, "%s", text.bytes);
	buffer_free(&text);
	keep_wanted(change, which);
}

static void read_policy(const struct given *given)
{
	struct json *policy = NULL;

	if (*given->value)
		policy = parse_policy(given->fault, INVALID_ATTRIBUTE_VALUE, given->name,
				      given->value);
	keep_json(given->fault, given->change, QA_POLICY, policy);
	free_json(policy);
}

static void read_kms_key(const struct given *given)
{
	size_t len = strlen(given->value);

	if (len > KMS_KEY_MAX || !is_text(given->value, len))
		fail(given->fault, INVALID_ATTRIBUTE_VALUE, "%s has at most %d bytes of text.",
		     given->name, KMS_KEY_MAX);
	SET_VALUE(&given->change->wanted, QA_KMS_KEY, "%s", given->value);
}

/* Reads a setting that would protect a queue in SQS. Only an emulator pretends to have those. */
static void read_protection(const struct given *given)
{
	bool asked = given->which == QA_SSE ? choice(given, "true", "false") : *given->value;
	const char *reason = given->which == QA_POLICY ? "a queue's mode says who may use it" :
							 "sqsq does not encrypt messages";

	if (!options.emulator) {
		if (asked)
			fail(given->fault, INVALID_ATTRIBUTE_VALUE,
			     "That %s is refused: %s. With --emulator it would be stored.",
			     given->name, reason);
	} else if (given->which == QA_POLICY) {
		read_policy(given);
	} else if (given->which == QA_KMS_KEY) {
		read_kms_key(given);
	} else if (given->which == QA_KMS_REUSE && asked) {
		number(given, 0, KMS_REUSE_MIN, KMS_REUSE_MAX);
	}
}

/* SQS has two kinds of encryption, and turning one on turns the other off. */
static void keep_encryption(struct fault *fault, struct change *change)
{
	bool managed = equal(value_of(&change->wanted, QA_SSE), "true");
	bool kms = *change->wanted.kms_key, key_changes = managed || change->given[QA_KMS_KEY];

	if (managed && kms)
		fail(fault, INVALID_ATTRIBUTE_NAME,
		     "A queue has either SqsManagedSseEnabled or a KmsMasterKeyId.");
	if (kms || change->given[QA_SSE])
		keep_attribute(change, QA_SSE, managed ? "true" : "false");
	if (key_changes)
		keep_wanted(change, QA_KMS_KEY);
	if (change->given[QA_KMS_REUSE] || (key_changes && !kms))
		keep_wanted(change, QA_KMS_REUSE);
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
		keep_wanted(given->change, QA_MAX_SIZE);
		break;
	case QA_REDRIVE:
		read_redrive_policy(given);
		break;
	case QA_REDRIVE_ALLOW:
		read_allow_policy(given);
		break;
	case QA_POLICY:
	case QA_SSE:
	case QA_KMS_KEY:
	case QA_KMS_REUSE:
		read_protection(given);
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
		if (choice(given, "perMessageGroupId", "perQueue"))
			keep_wanted(given->change, QA_THROUGHPUT);
		else
			keep_attribute(given->change, QA_THROUGHPUT, "");
		break;
	default:
		fail(given->fault, INVALID_ATTRIBUTE_NAME, "%s cannot be set.", given->name);
	}
}

static const char *value_after(struct change *change, struct description *current,
			       enum queue_attribute which)
{
	return value_of(change->given[which] || !current ? &change->wanted : current, which);
}

bool read_change(struct fault *fault, const struct endpoint *endpoint, struct change *change,
		 const struct json *map, bool fifo, struct description *current)
{
	*change = (struct change){};
	for_each_child(member, map) {
		const char *name = member->key;
		struct given given = { fault, endpoint, change, find_queue_attribute(fault, name),
				       name, as_string(fault, member) };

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
	if (options.emulator && !fault->kind)
		keep_encryption(fault, change);
	return !fault->kind;
}

bool settings_taken(struct fault *fault, int result)
{
	if (result == -SQSQ_E_DELAY)
		return fail(fault, INVALID_ATTRIBUTE_VALUE,
			    "DelaySeconds must be less than MessageRetentionPeriod.");
	return succeeded(fault, result);
}

void apply_change(struct fault *fault, struct queue *queue, const struct change *change)
{
	const struct kept_tags *kept = &change->kept;

	if (settings_taken(fault, sqsq_set(queue->native, &change->settings)) && kept->count)
		succeeded(fault, sqsq_change_tags(queue->native, kept->list, kept->count));
}
