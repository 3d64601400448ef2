/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a form or of a query string, which have the same encoding. */
#ifndef FORM_H
#define FORM_H

#include <stddef.h>

#include "gateway/base/fault.h"

/* The largest valid request has about 400 fields. */
#define FIELDS_MAX 1024

/* Both are decoded, and may hold any bytes. Each has a NUL after it. */
struct field {
	char *name, *value;
	size_t name_len, value_len;
};

/* Starts as zero. */
struct form {
	struct field *fields;
	size_t count;
};

/* Adds the fields of @text, which has @len bytes and a NUL. */
bool read_form(struct fault *fault, struct form *form, const char *text, size_t len);
void free_form(struct form *form);

#endif /* FORM_H */
