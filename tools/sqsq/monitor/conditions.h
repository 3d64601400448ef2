/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of trouble that doctor knows, and how it tells each. */
#ifndef CONDITIONS_H
#define CONDITIONS_H

#include "common/keeper_state.h"
#include "observation.h"

enum verdict {
	ABSENT,
	UNCLEAR,	/* watch on; it is absent if time runs out */
	LIKELY,		/* watch on; it is present if time runs out */
	PRESENT,
};

struct condition {
	const char *name;
	const char *meaning;
	/* Fills in @finding when it answers LIKELY or PRESENT. */
	enum verdict (*judge)(const struct observation *seen, struct finding *finding);
};

#define CONDITION_COUNT 15
extern const struct condition conditions[CONDITION_COUNT];

#endif
