/* SPDX-License-Identifier: GPL-2.0 */
/* Groups and dedup ids, made of the fields of a line of JSON. */
#ifndef FIELDS_H
#define FIELDS_H

#include "common/json/tree.h"
#include "sqsq.h"

/* Both return NULL, or what is wrong, which the caller frees. */

/* *@record is for free_json(), and is NULL after a failure. */
char *parse_record(struct json **record, const char *line, size_t len);
/*
 * Makes a label of the fields that @names lists, with commas between them.
 * Different values never give the same label.
 */
char *make_label(const struct json *record, const char *names, char label[SQSQ_LABEL_SIZE]);

#endif
