// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "common/queue.h"
#include "observation.h"

#define STALLED_RECEIVES	3
/* A lease that blocks no other message counts as stalled after this many visibility periods. */
#define LONE_LEASE_PERIODS	10

bool has_failed(const struct sqsq_group_info *group)
{
	return group->head_receive_count > (group->head_state == SQSQ_LEASED);
}

static bool blocks_others(const struct observation *seen, const struct sqsq_group_info *group)
{
	return seen->last.stat.info.flags & SQSQ_QUEUE_FIFO && group->depth > group->in_flight;
}

/* The module calls a group stuck after one failure. This asks more, as retries often work. */
static bool is_stalled(const struct observation *seen, const struct sqsq_group_info *group)
{
	uint64_t too_old = seen->last.stat.settings.visibility_ns *
			   (blocks_others(seen, group) ? 1 : LONE_LEASE_PERIODS);

	return group->head_receive_count >= STALLED_RECEIVES ||
	       (group->head_state == SQSQ_LEASED && group->age_ns > too_old);
}

/* At the first look this records a group's first message. Later it tells whether that remains. */
static bool has_not_moved(struct observation *seen, const struct sqsq_id *head, unsigned int room)
{
	if (seen->looks == 1) {
		if (seen->suspect_count < room)
			seen->suspects[seen->suspect_count++] = *head;
		return true;
	}
	for (unsigned int i = 0; i < seen->suspect_count; i++)
		if (memcmp(&seen->suspects[i], head, sizeof(*head)) == 0)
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
	struct observation *seen = context;

	if (group->held)
		tally(&seen->held, group);
	else if (group->flags & SQSQ_GROUP_PAUSED && group->depth)
		tally(&seen->paused, group);
	/* The oldest groups come first. Once one has not moved, all later stalled ones count. */
	else if (is_stalled(seen, group) &&
		 (has_not_moved(seen, &group->head_id, SUSPECTS_MAX) || seen->stalled.count))
		tally(&seen->stalled, group);
	/* This group has failed and may stall later. Such groups get only half of the records. */
	else if (blocks_others(seen, group) &&
		 has_not_moved(seen, &group->head_id, SUSPECTS_MAX / 2))
		tally(&seen->failing, group);
	return true;
}

void look_again(struct observation *seen)
{
	take_sample(&seen->last, seen->name);
	seen->looks++;
	seen->held = seen->paused = seen->stalled = seen->failing =
		(struct group_tally){};
	if (!seen->last.error && depth_of(&seen->last.stat))
		seen->groups_error = visit_groups(seen->name, SQSQ_ONLY_STUCK,
						     note_stuck_group, seen);
}
