// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "common/report.h"
#include "queue_list.h"

struct queue_list parse_queue_list(const struct invocation *call, const char *text)
{
	struct queue_list list = { .text = text };
	char *rest = must(strdup(text));

	do {
		const char *name = strsep(&rest, ",");

		if (!*name && *text)
			usage_error(call, "'%s' has an empty name; put one comma between two names",
				    text);
		if (list.count == QUEUE_LIST_MAX)
			usage_error(call, "'%s' names more than %d queues", text, QUEUE_LIST_MAX);
		for (unsigned int i = 0; i < list.count; i++)
			if (strcmp(list.queues[i].name, name) == 0)
				usage_error(call, "'%s' names %s twice", text, name);
		list.queues[list.count++].name = name;
	} while (rest);
	return list;
}
