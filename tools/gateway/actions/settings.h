/* SPDX-License-Identifier: GPL-2.0 */
/* SQS's queue attributes, and their values for a queue. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include "address.h"
#include "gateway/base/input.h"
#include "queue.h"

/* SQS's limits, in seconds and bytes. */
#define VISIBILITY_MAX	43200
#define DELAY_MAX	900
#define WAIT_MAX	20
#define MESSAGE_MAX	1048576
/* SQS has no value for "for ever". This is the most that a client's int holds. */
#define FOREVER_SECONDS	2147483647

enum queue_attribute {
	QA_VISIBILITY,
	QA_DELAY,
	QA_WAIT,
	QA_RETENTION,
	QA_MAX_SIZE,
	QA_REDRIVE,
	QA_REDRIVE_ALLOW,
	QA_POLICY,
	QA_SSE,
	QA_KMS_KEY,
	QA_KMS_REUSE,
	/* Only for FIFO queues */
	QA_FIFO,
	QA_CONTENT_DEDUP,
	QA_DEDUP_SCOPE,
	QA_THROUGHPUT,
	/* Read-only */
	QA_ARN,
	QA_CREATED,
	QA_MODIFIED,
	QA_VISIBLE,
	QA_NOT_VISIBLE,
	QA_DELAYED,
	QA_COUNT,
};

extern const char *const queue_attribute_names[QA_COUNT];

/* The first is SQS's limit. The second has room for ten ARNs, and the third for any key's ARN. */
#define POLICY_MAX		8192
#define ALLOW_POLICY_MAX	2000
#define KMS_KEY_MAX		1000
#define SHORT_VALUE_MAX		(ARN_SIZE + 63)

/* RedrivePolicy's ARN is kept under this name, if it differs from the one that we would write. */
#define DLQ_ARN_NAME "deadLetterTargetArn"

/* Each value in the one form that SQS returns, so that they can be compared; "" if unset. */
struct description {
	char short_values[QA_COUNT][SHORT_VALUE_MAX + 1];
	char policy[POLICY_MAX + 1];
	char allow_policy[ALLOW_POLICY_MAX + 1];
	char kms_key[KMS_KEY_MAX + 1];
};

char *value_of(struct description *description, enum queue_attribute which);
size_t longest_value(enum queue_attribute which);

#define SET_VALUE(description, which, ...) \
	snprintf(value_of(description, which), longest_value(which) + 1, __VA_ARGS__)

/* Returns QA_COUNT, with a fault, if there is none of that name. */
enum queue_attribute find_queue_attribute(struct fault *fault, const char *name);
bool describe_queue(struct fault *fault, const struct endpoint *endpoint, struct queue *queue,
		    struct description *description);
/* @size is as SQS counts it. */
void check_message_size(struct fault *fault, struct queue *queue, size_t size);

#endif /* SETTINGS_H */
