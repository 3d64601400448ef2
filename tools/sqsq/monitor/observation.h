/* SPDX-License-Identifier: GPL-2.0 */
/* What doctor has seen of one queue. */
#ifndef OBSERVATION_H
#define OBSERVATION_H

#include "common/survey.h"

#define SUSPECTS_MAX 64

/* The groups in one condition that a listing has found. */
struct group_tally {
	uint64_t count;
	struct sqsq_group_info oldest;
};

struct observation {
	const char *name;		/* its name or path */
	struct sample first, last;
	unsigned int looks;		/* samples since the first */
	struct group_tally held, paused, stalled, failing;	/* at the last look */
	int groups_error;		/* why they could not be listed, or 0 */
	/* The first messages of the oldest groups that were stalled or failing at first. */
	struct sqsq_id suspects[SUSPECTS_MAX];
	unsigned int suspect_count;
};

/* Takes the next sample of the queue, and lists its stuck groups. */
void look_again(struct observation *seen);
/* Whether a delivery of the group's first message has ended without a delete. */
bool has_failed(const struct sqsq_group_info *group);

#endif
