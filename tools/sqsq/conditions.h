/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of trouble that doctor knows, and how it tells each. */
#ifndef CONDITIONS_H
#define CONDITIONS_H

#include "survey.h"

#define SUSPECTS_MAX 32

/* The groups of one kind that a listing has met. */
struct group_tally {
	uint64_t count;
	struct sqsq_group_info oldest;
};

/* A queue under watch. */
struct patient {
	const char *name;		/* what opens it */
	struct sample first, last;
	unsigned int looks;		/* samples since the first */
	struct group_tally held, paused, stalled;	/* as of the last */
	int groups_error;		/* why they could not be listed, or 0 */
	/* The heads of the oldest groups that were stalled at the first look. */
	struct sqsq_id suspects[SUSPECTS_MAX];
	unsigned int suspect_count;
};

/* The caller frees both. */
struct finding {
	char *evidence;
	char *next;	/* a command line */
};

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
	enum verdict (*judge)(const struct patient *patient, struct finding *finding);
};

#define CONDITION_COUNT 14
extern const struct condition conditions[CONDITION_COUNT];

/* Takes the patient's next sample, and lists its stuck groups. */
void look_again(struct patient *patient);

#endif
