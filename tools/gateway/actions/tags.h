/* SPDX-License-Identifier: GPL-2.0 */
/* A queue's tags: the users' own, and those in which the gateway keeps its state. */
#ifndef TAGS_H
#define TAGS_H

#include "gateway/base/input.h"
#include "queue.h"

#define USER_TAGS_MAX 50
/* SQS lets no user start a key with "aws:". */
#define OWN_TAG_PREFIX "aws:sqsq:"
/* After that prefix, it marks a queue that an emulator made. */
#define EMULATOR_TAG "emulator"

struct tags {
	struct sqsq_tag *list;	/* by key; to be freed */
	int count;
};

bool load_tags(struct fault *fault, struct queue *queue, struct tags *tags);
/* Returns its value, or NULL. */
const char *find_tag(const struct tags *tags, const char *key);
/* Checks a request's @map, which may be NULL, and returns how many it put into @list. */
unsigned int read_tags(struct fault *fault, const struct json *map,
		       struct sqsq_tag list[USER_TAGS_MAX]);

#endif /* TAGS_H */
