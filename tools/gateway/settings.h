/* SPDX-License-Identifier: GPL-2.0 */
/* SQS's queue attributes, to and from the module's settings. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include "address.h"
#include "input.h"
#include "queue.h"

/* SQS's limits, in seconds and bytes. */
#define VISIBILITY_MAX	43200
#define DELAY_MAX	900
#define WAIT_MAX	20
#define MESSAGE_MAX	1048576
/* SQS has no word for a duration without end. This is the most that a client's int holds. */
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

/* Each value in the one form that SQS returns, so that they can be compared; "" if unset. */
struct description {
	char values[QA_COUNT][ARN_SIZE + 64];
};

#define SETTING_TAGS_MAX 3

/* What a request asks for. */
struct change {
	bool given[QA_COUNT];
	struct description wanted;
	struct sqsq_settings settings;
	struct sqsq_tag tags[SETTING_TAGS_MAX];	/* for what the module has no setting for */
	unsigned int tag_count;
};

/* Returns QA_COUNT, with a fault, if there is none of that name. */
enum queue_attribute find_queue_attribute(struct fault *fault, const char *name);
bool describe_queue(struct fault *fault, struct queue *queue, struct description *description);
/* @size is as SQS counts it. */
void check_message_size(struct fault *fault, struct queue *queue, size_t size);

/* change.c. @map may be NULL, and so may @current, for a queue that is to be created. */
bool read_change(struct fault *fault, struct change *change, const cJSON *map, bool fifo,
		 const struct description *current);

/* The tags that a change writes and a description reads. */
#define SIZE_TAG	OWN_TAG_PREFIX "MaximumMessageSize"
#define ALLOW_TAG	OWN_TAG_PREFIX "RedriveAllowPolicy"
#define THROUGHPUT_TAG	OWN_TAG_PREFIX "FifoThroughputLimit"

#define ALLOW_ALL	"{\"redrivePermission\":\"allowAll\"}"

#define SET_VALUE(description, which, ...) \
	snprintf((description)->values[which], sizeof((description)->values[0]), __VA_ARGS__)

void describe_redrive(struct description *description, const char *dlq, unsigned int max_receives);

#endif /* SETTINGS_H */
