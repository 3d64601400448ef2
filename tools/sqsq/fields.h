/* SPDX-License-Identifier: GPL-2.0 */
/* Groups and dedup ids, made of the fields of a line of JSON. */
#ifndef FIELDS_H
#define FIELDS_H

#include <jansson.h>
#include <stdbool.h>

#include "sqsq.h"

/* Both set *@problem, which the caller frees, when they fail. */

/* Returns an object in which each number is a string, spelled as in the line; or NULL. */
json_t *parse_json_line(const char *line, size_t len, char **problem);
/* Joins the values of the fields that @names lists, with commas between them. */
bool join_fields(const json_t *object, const char *names, char label[SQSQ_LABEL_SIZE],
		 char **problem);

#endif
