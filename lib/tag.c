// SPDX-License-Identifier: MIT
/* A queue's tags. */
#include <stdlib.h>
#include <string.h>

#include "internal.h"

/* Most queues have a few short tags, or none. */
#define FIRST_GUESS 1024

int sqsq_change_tags(struct sqsq *queue, const struct sqsq_tag *changes, unsigned int count)
{
	struct sqsq_tag_args args = { .call = SQSQ_CALL(args, 0) };
	size_t remove_len = 0, set_len = 0;
	char *strings, *remove, *set;
	int result;

	for (const struct sqsq_tag *tag = changes; tag < changes + count; tag++) {
		size_t key_len = tag->key ? strlen(tag->key) : 0;
		size_t value_len = tag->value ? strlen(tag->value) : 0;

		if (!key_len || key_len > SQSQ_TAG_KEY_MAX || value_len > SQSQ_TAG_VALUE_MAX)
			return -SQSQ_E_TAG;
		if (tag->value)
			set_len += key_len + value_len + 2;
		else
			remove_len += key_len + 1;
		if (remove_len + set_len > SQSQ_TAGS_SIZE_MAX)
			return -SQSQ_E_TAGS;
	}
	strings = malloc(remove_len + set_len + 1);
	if (!strings)
		return -ENOMEM;
	remove = strings;
	set = strings + remove_len;
	args.remove = (uintptr_t)remove;
	args.remove_len = remove_len;
	args.set = (uintptr_t)set;
	args.set_len = set_len;
	for (const struct sqsq_tag *tag = changes; tag < changes + count; tag++) {
		if (tag->value)
			set = stpcpy(stpcpy(set, tag->key) + 1, tag->value) + 1;
		else
			remove = stpcpy(remove, tag->key) + 1;
	}
	result = sqsq_queue_ioctl(queue, SQSQ_IOC_TAG, &args.call);
	free(strings);
	return result;
}

int sqsq_get_tags(struct sqsq *queue, struct sqsq_tag **tags)
{
	struct sqsq_read_args args = { .buffer.out_needed = FIRST_GUESS };
	char *next;
	int count;

	*tags = NULL;
	do {
		free(*tags);
		*tags = calloc(1, SQSQ_TAGS_MAX * sizeof(**tags) + args.buffer.out_needed);
		if (!*tags)
			return -ENOMEM;
		next = (char *)(*tags + SQSQ_TAGS_MAX);
		args = (struct sqsq_read_args){
			.call = SQSQ_CALL(args, 0),
			.buffer = { .address = (uintptr_t)next, .len = args.buffer.out_needed },
		};
		count = sqsq_queue_ioctl(queue, SQSQ_IOC_TAGS, &args.call);
	} while (count == -SQSQ_E_SHORT_BUFFER);

	for (int i = 0; i < count; i++) {
		(*tags)[i].key = next;
		next += strlen(next) + 1;
		(*tags)[i].value = next;
		next += strlen(next) + 1;
	}
	if (count < 0) {
		free(*tags);
		*tags = NULL;
	}
	return count;
}
