/* SPDX-License-Identifier: GPL-2.0 */
/* Values that the module has no setting for. They are kept in tags, a long one in several. */
#ifndef KEPT_H
#define KEPT_H

#include "tags.h"

/* A value is split between UTF-8 characters, so a piece may be three bytes short of a full tag. */
#define PIECES_FOR(len) (((len) + SQSQ_TAG_VALUE_MAX - 4) / (SQSQ_TAG_VALUE_MAX - 3))
#define KEPT_TAGS_MAX	18
#define KEPT_KEY_SIZE	64

struct kept_tags {
	struct sqsq_tag list[KEPT_TAGS_MAX];	/* for sqsq_change_tags() */
	unsigned int count;
	char keys[KEPT_TAGS_MAX][KEPT_KEY_SIZE];
	char values[KEPT_TAGS_MAX][SQSQ_TAG_VALUE_MAX + 1];
};

/*
 * Adds the tags that store @value, and removes what is left of an earlier value of up to
 * @max bytes. @value must be text. "" removes the value.
 */
void keep_value(struct kept_tags *kept, const char *name, const char *value, size_t max);
/* Fills in up to @max bytes and a NUL, and returns whether there are any. */
bool read_kept(const struct tags *tags, const char *name, char *value, size_t max);

#endif /* KEPT_H */
