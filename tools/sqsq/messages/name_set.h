/* SPDX-License-Identifier: GPL-2.0 */
/* For finding a name that is repeated, however many there are. It starts as all zeros. */
#ifndef NAME_SET_H
#define NAME_SET_H

#include <stdbool.h>

struct name_set {
	void *tree;
};

/* Returns false if the set has that name already. @name is not copied. */
bool add_name(struct name_set *set, const char *name);
void free_names(struct name_set *set);

#endif
