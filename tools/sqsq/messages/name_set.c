// SPDX-License-Identifier: GPL-2.0
#include <search.h>
#include <string.h>

#include "common/report.h"
#include "name_set.h"

static int compare_names(const void *a, const void *b)
{
	return strcmp(a, b);
}

bool add_name(struct name_set *set, const char *name)
{
	return *(char **)must(tsearch(name, &set->tree, compare_names)) == name;
}

static void keep_name(void *name)
{
	(void)name;
}

void free_names(struct name_set *set)
{
	tdestroy(set->tree, keep_name);
}
