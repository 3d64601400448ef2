/* SPDX-License-Identifier: GPL-2.0 */
/* The fields of a form, which a query string has too. */
#ifndef FORM_H
#define FORM_H

#include <stddef.h>

#include "fault.h"

/* The largest proper request has about 400. */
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
