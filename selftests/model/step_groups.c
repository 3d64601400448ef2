// SPDX-License-Identifier: GPL-2.0
/* The group listing. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "checker.h"

#define NOISY_LEASES 30

struct message *describe_group(struct queue *queue, int group, struct sqsq_group_info *info)
{
	struct message *head = head_of(queue, group);

	*info = (struct sqsq_group_info){};
	for (const struct message *message = head; message; message = next_in_group(message)) {
		info->depth++;
		info->in_flight += message->state == SQSQ_LEASED;
		info->held += message->state == SQSQ_HELD;
	}
	if (queue->groups[group].paused)
		info->flags |= SQSQ_GROUP_PAUSED | SQSQ_GROUP_STUCK;
	if (info->held)
		info->flags |= SQSQ_GROUP_STUCK;
	if (!queue->fifo && info->in_flight >= NOISY_LEASES &&
	    10 * info->in_flight > count_in_state(queue, ANY_GROUP, SQSQ_LEASED))
		info->flags |= SQSQ_GROUP_NOISY;
	return head;
}

static bool is_stuck(const struct queue *queue, const struct message *head)
{
	bool leased = head->state == SQSQ_LEASED;

	return head->deliveries > leased ||
	       (leased && now - head->leased >= queue->settings.visibility_ns);
}

static void check_group(struct queue *queue, int group, const struct sqsq_group_info *actual)
{
	struct sqsq_group_info expected;
	const struct message *head = describe_group(queue, group, &expected);

	/* A tenant's order is the module's choice, and so is its head. */
	if (head && !queue->fifo)
		head = find_message(queue, actual->head_id);
	focus_on(queue, head);
	expect(head ? head->group == group : !expected.depth && expected.flags);
	if (head) {
		expected.age_ns = now - head->entered;
		expected.head_id = head->id;
		expected.head_state = head->state;
		expected.head_receive_count = head->receive_count;
		expected.holder_pid = head->state == SQSQ_LEASED && !head->detached ? getpid() : 0;
		expected.flags |= is_stuck(queue, head) ? SQSQ_GROUP_STUCK : 0;
	}
	expect(strcmp(actual->name, group_name(group)) == 0);
	expect(same_id(actual->head_id, expected.head_id));
	expect_equal(whole_ticks(actual->age_ns), expected.age_ns);
	expect_field(depth);
	expect_field(in_flight);
	expect_field(held);
	expect_field(head_state);
	expect_field(head_receive_count);
	expect_field(holder_pid);
	expect_field(flags);
}

/* Returns a bit for each group that was listed, and in @stuck for each stuck one. */
static uint64_t check_listing(struct client *client, unsigned int flags, uint64_t *stuck)
{
	struct sqsq_group_info infos[4];
	uint64_t listed = 0, last_age = SQSQ_FOREVER;
	int count;

	while ((count = must(sqsq_groups(client->descriptor, flags, infos,
					 1 + below(ARRAY_SIZE(infos)))))) {
		for (const struct sqsq_group_info *info = infos; info < infos + count; info++) {
			unsigned long group = strtoul(info->name, NULL, 10);

			trace("  group %ld", group);
			expect(group < GROUPS && !(listed & 1ULL << group));
			listed |= 1ULL << group;
			*stuck |= info->flags & SQSQ_GROUP_STUCK ? 1ULL << group : 0;
			check_group(client->queue, group, info);
			if (info->depth) {
				expect(whole_ticks(info->age_ns) <= last_age);
				last_age = whole_ticks(info->age_ns);
			}
		}
		flags |= SQSQ_CONTINUE;
	}
	return listed;
}

void step_groups(struct client *client)
{
	struct queue *queue = client->queue;
	uint64_t present = 0, stuck = 0, also_stuck = 0;

	trace("list the groups of q%ld", queue->slot);
	client->peek_began = 0;
	for (int group = 0; group < GROUPS; group++)
		present |= (uint64_t)queue->groups[group].paused << group;
	for_each_message(message, queue)
		present |= 1ULL << message->group;
	expect_equal(check_listing(client, 0, &stuck), present);
	expect_equal(check_listing(client, SQSQ_ONLY_STUCK, &also_stuck), stuck);
}
