// SPDX-License-Identifier: GPL-2.0
#include <jansson.h>

#include "judge.h"

bool is_json(const char *text, size_t len)
{
	json_t *json = json_loadb(text, len, 0, NULL);
	bool parsed = json;

	json_decref(json);
	return parsed;
}
