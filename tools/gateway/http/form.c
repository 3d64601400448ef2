// SPDX-License-Identifier: GPL-2.0
/*
 * Forms, decoded by libevent. Its evhttp_parse_query_str() will not do: it cuts a
 * value short at %00, and drops one that has a line break.
 */
#include <event2/http.h>
#include <stdlib.h>
#include <string.h>

#include "form.h"

static bool add_field(struct fault *fault, struct form *form, char *text)
{
	const char *name = strsep(&text, "=");
	struct field *field = &form->fields[form->count];

	if (form->count == FIELDS_MAX)
		return fail(fault, REQUEST_TOO_LARGE, "A request has at most %d parameters.",
			    FIELDS_MAX);
	form->count++;
	field->name = evhttp_uridecode(name, true, &field->name_len);
	field->value = evhttp_uridecode(text ?: "", true, &field->value_len);
	return (field->name && field->value) || out_of_memory(fault);
}

bool read_form(struct fault *fault, struct form *form, const char *text, size_t len)
{
	char *copy, *rest;
	bool good;

	if (strlen(text) != len)
		return fail(fault, MALFORMED_INPUT, "That is not a form: it has a NUL.");
	form->fields = form->fields ?: malloc(FIELDS_MAX * sizeof(*form->fields));
	copy = strdup(text);
	good = form->fields && copy;
	if (!good)
		out_of_memory(fault);
	for (char *next = copy, *field; good && (field = strtok_r(next, "&", &rest)); next = NULL)
		good = add_field(fault, form, field);
	free(copy);
	return good;
}

void free_form(struct form *form)
{
	for (size_t i = 0; i < form->count; i++) {
		free(form->fields[i].name);
		free(form->fields[i].value);
	}
	free(form->fields);
}
