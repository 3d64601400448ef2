/* SPDX-License-Identifier: GPL-2.0 */
/* Groups and dedup ids, made of the fields of a line of JSON. */
#ifndef FIELDS_H
#define FIELDS_H

#include "common/json/tree.h"
#include "sqsq.h"

/* Splits @list at its commas. The result ends with NULL, or is NULL if @list is. */
char **split_field_names(const char *list);

/* Both return NULL, or what is wrong, which the caller frees. */

/* *@record is for free_json(), and is NULL after a failure. */
char *parse_record(struct json **record, const char *line, size_t len);
/* Different values of the named fields never give the same label. */
char *make_label(const struct json *record, char *const *names, char label[SQSQ_LABEL_SIZE]);

#endif
