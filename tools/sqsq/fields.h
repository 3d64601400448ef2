/* SPDX-License-Identifier: GPL-2.0 */
/* Groups and dedup ids, made of the fields of a line of JSON. */
#ifndef FIELDS_H
#define FIELDS_H

#include <jansson.h>

#include "sqsq.h"

struct record {
	json_t *object;		/* each number is a string, spelled as in the line */
	json_t *members;	/* only if a key is repeated: key, value, key, value... */
};

/* Both return NULL, or what is wrong, which the caller frees. */

/* The record must be freed even after a failure. */
char *parse_record(struct record *record, const char *line, size_t len);
/*
 * Makes a label of the fields that @names lists, with commas between them.
 * Different values never give the same label.
 */
char *make_label(const struct record *record, const char *names, char label[SQSQ_LABEL_SIZE]);

void free_record(struct record *record);

#endif
