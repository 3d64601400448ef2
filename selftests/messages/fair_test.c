// SPDX-License-Identifier: GPL-2.0
/* The order of a standard queue, and its fairness between tenants. */
#include "../common/fixtures.h"

TEST_F(standard, a_tenant_is_not_locked_by_its_leases)
{
	put_and_take(self->queue, "a1");
	put(self->queue, "a2 a3");
	ASSERT_STREQ("a2 a3", take_all(self->queue));
}

TEST_F(standard, messages_without_a_group_share_a_tenant)
{
	put(self->queue, "1 2 3");
	ASSERT_EQ(1, gauges(self->queue).active_groups);
	ASSERT_STREQ("1 2 3", take_all(self->queue));
	ASSERT_STREQ("", got("1")->group);
}

TEST_F(standard, a_returning_message_is_ahead_of_one_sent_during_its_lease)
{
	put_and_take(self->queue, "1");
	put(self->queue, "2");
	release(self->queue, "1");
	ASSERT_STREQ("1 2", take_all(self->queue));
}

TEST_F(standard, a_message_that_failed_three_times_goes_to_the_back)
{
	put(self->queue, "1 2 3");
	fail_delivery(self->queue, "1", 3);
	ASSERT_STREQ("2 3 1", take_all(self->queue));
}

TEST_F(standard, nothing_is_overtaken)
{
	put_and_take(self->queue, "a1 a2");
	finish(self->queue, "a2");
	release(self->queue, "a1");
	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_EQ(SQSQ_MSG_RELEASED, got("a1")->flags);
}

TEST_F(standard, tenants_take_turns_within_a_batch)
{
	put(self->queue, "a1 a2 a3 b1 b2 c1");
	ASSERT_STREQ("a1 b1 c1 a2 b2 a3", take_all(self->queue));
}

/* Receives one message and deletes it, unless it is of the tenant @slow. */
static const char *serve_one(struct sqsq *queue, char slow)
{
	const char *word = take(queue, 1);

	if (word[0] != slow)
		finish(queue, word);
	return word;
}

TEST_F(standard, tenants_take_turns_across_receives)
{
	static const char *const order[] = { "a1", "b1", "c1", "a2", "b2", "a3" };

	put(self->queue, "a1 a2 a3 b1 b2 c1");
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		ASSERT_STREQ(order[i], serve_one(self->queue, 0));
	}
}

TEST_F(standard, a_tenant_without_a_lease_goes_first)
{
	put_and_take(self->queue, "a1");
	put(self->queue, "a2 b1");
	ASSERT_STREQ("b1 a2", take_all(self->queue));
}

TEST_F(standard, a_tenant_is_favoured_again_once_its_leases_end)
{
	put_and_take(self->queue, "a1 b1");
	put(self->queue, "a2 b2");
	finish(self->queue, "b1");
	ASSERT_STREQ("b2", take(self->queue, 1));
}

/* How many quick messages are served before the next of the slow tenant, "s". */
static int picks_yielded(struct sqsq *queue)
{
	int picks = 0;

	for (; picks < 1000; picks++) {
		put(queue, "quick1");
		if (serve_one(queue, 's')[0] == 's')
			break;
	}
	return picks;
}

TEST_F(standard, a_tenant_yields_eight_picks_for_each_of_its_leases)
{
	put_and_take(self->queue, "s1");
	put(self->queue, "s2 s3 s4");
	ASSERT_EQ(8, picks_yielded(self->queue));
	ASSERT_EQ(16, picks_yielded(self->queue));
	ASSERT_EQ(24, picks_yielded(self->queue));
}

TEST_F(standard, a_tenant_with_very_many_leases_does_not_starve)
{
	for (int i = 0; i < 50; i++)
		put(self->queue, "s1");
	take_many(self->queue, 49);
	ASSERT_EQ(256, picks_yielded(self->queue));
}

LARGE_TEST(standard, a_flood_does_not_delay_another_tenant)
{
	put_many(self->queue, .count = scaled(50000), .groups = 1);
	take_many(self->queue, 60);
	put(self->queue, "quiet1");
	ASSERT_NE(NULL, strstr(take(self->queue, 2), "quiet1"));
}

TEST_F(standard, a_noisy_tenant_is_not_throttled)
{
	put_many(self->queue, .count = 100, .groups = 1);
	take_many(self->queue, 40);
	ASSERT_EQ(1, gauges(self->queue).noisy_groups);
	ASSERT_EQ(60, drain(self->queue, NULL));
}

TEST_F(standard, a_tenant_is_noisy_while_it_has_thirty_leases)
{
	struct sqsq_lease_op *last;

	put_many(self->queue, .count = 30, .groups = 1);
	take_many(self->queue, 29);
	ASSERT_EQ(0, gauges(self->queue).noisy_groups);
	last = take_many(self->queue, 1);
	ASSERT_EQ(1, gauges(self->queue).noisy_groups);
	ASSERT_TRUE(group_info(self->queue, "g0").flags & SQSQ_GROUP_NOISY);
	must(sqsq_delete_batch(self->queue, last, 1));
	ASSERT_EQ(0, gauges(self->queue).noisy_groups);
}

TEST_F(standard, a_tenant_is_noisy_only_with_over_a_tenth_of_the_leases)
{
	put_many(self->queue, .count = 300, .groups = 10);
	take_many(self->queue, 300);
	ASSERT_EQ(0, gauges(self->queue).noisy_groups);
	put_and_take(self->queue, "1");
	put_many(self->queue, .count = 1, .groups = 1);
	take_many(self->queue, 1);
	ASSERT_EQ(1, gauges(self->queue).noisy_groups);
}

TEST_F(standard, the_quiet_gauges_leave_out_noisy_tenants)
{
	put_and_take(self->queue, "q1");
	put_many(self->queue, .count = 50, .groups = 1);
	take_many(self->queue, 40);
	put(self->queue, "q2 q3");
	must(try_put(self->queue, "q4", .delay_ns = SQSQ_HOUR));
	must(try_put(self->queue, "n1", .group = "g0", .delay_ns = SQSQ_HOUR));
	ASSERT_EQ(2, gauges(self->queue).quiet_visible);
	ASSERT_EQ(1, gauges(self->queue).quiet_in_flight);
	ASSERT_EQ(1, gauges(self->queue).quiet_delayed);
}

TEST_HARNESS_MAIN
