// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "common/queue.h"
#include "patient.h"

#define STALLED_RECEIVES	3
/* A lease that blocks no other message counts as stalled after this many visibility periods. */
#define LONE_LEASE_PERIODS	10

bool has_failed(const struct sqsq_group_info *group)
{
	return group->head_receive_count > (group->head_state == SQSQ_LEASED);
}

static bool blocks_others(const struct patient *patient, const struct sqsq_group_info *group)
{
	return patient->last.stat.info.flags & SQSQ_QUEUE_FIFO && group->depth > group->in_flight;
}

/* The module calls a group stuck after one failure. This asks more, as retries often work. */
static bool is_stalled(const struct patient *patient, const struct sqsq_group_info *group)
{
	uint64_t too_old = patient->last.stat.settings.visibility_ns *
			   (blocks_others(patient, group) ? 1 : LONE_LEASE_PERIODS);

	return group->head_receive_count >= STALLED_RECEIVES ||
	       (group->head_state == SQSQ_LEASED && group->age_ns > too_old);
}

/* At the first look this records a group's first message. Later it tells whether that remains. */
static bool has_not_moved(struct patient *patient, const struct sqsq_id *head, unsigned int room)
{
	if (patient->looks == 1) {
		if (patient->suspect_count < room)
			patient->suspects[patient->suspect_count++] = *head;
		return true;
	}
	for (unsigned int i = 0; i < patient->suspect_count; i++)
		if (memcmp(&patient->suspects[i], head, sizeof(*head)) == 0)
			return true;
	return false;
}

static void tally(struct group_tally *groups, const struct sqsq_group_info *group)
{
	if (!groups->count++)
		groups->oldest = *group;
}

static bool note_stuck_group(const struct sqsq_group_info *group, void *context)
{
	struct patient *patient = context;

	if (group->held)
		tally(&patient->held, group);
	else if (group->flags & SQSQ_GROUP_PAUSED && group->depth)
		tally(&patient->paused, group);
	/* The oldest groups come first. Once one has not moved, all later stalled ones count. */
	else if (is_stalled(patient, group) &&
		 (has_not_moved(patient, &group->head_id, SUSPECTS_MAX) || patient->stalled.count))
		tally(&patient->stalled, group);
	/* This group has failed and may stall later. Such groups get only half of the records. */
	else if (blocks_others(patient, group) &&
		 has_not_moved(patient, &group->head_id, SUSPECTS_MAX / 2))
		tally(&patient->failing, group);
	return true;
}

void look_again(struct patient *patient)
{
	take_sample(&patient->last, patient->name);
	patient->looks++;
	patient->held = patient->paused = patient->stalled = patient->failing =
		(struct group_tally){};
	if (!patient->last.error && depth_of(&patient->last.stat))
		patient->groups_error = visit_groups(patient->name, SQSQ_ONLY_STUCK,
						     note_stuck_group, patient);
}
