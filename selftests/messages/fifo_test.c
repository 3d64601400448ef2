// SPDX-License-Identifier: GPL-2.0
/* The delivery rule: from a group's oldest message up to the first that is not ready. */
#include "../common/fixtures.h"

TEST_F(fifo, a_group_is_exhausted_before_the_next)
{
	put(self->queue, "a1 b1 a2 b2 a3");
	ASSERT_STREQ("a1 a2 a3 b1", take(self->queue, 4));
}

TEST_F(fifo, a_lease_blocks_waiting_and_later_messages)
{
	put(self->queue, "a1 a2");
	ASSERT_STREQ("a1", take(self->queue, 1));
	put(self->queue, "a3");
	ASSERT_STREQ("", take_all(self->queue));
}

TEST_F(fifo, a_lease_blocks_no_other_group)
{
	put_and_take(self->queue, "a1");
	put(self->queue, "a2 b1");
	ASSERT_STREQ("b1", take_all(self->queue));
}

TEST_F(fifo, the_group_opens_when_its_last_lease_is_deleted)
{
	put_and_take(self->queue, "a1 a2");
	put(self->queue, "a3");
	finish(self->queue, "a1");
	ASSERT_STREQ("", take_all(self->queue));
	finish(self->queue, "a2");
	ASSERT_STREQ("a3", take_all(self->queue));
}

TEST_F(fifo, a_release_ends_the_later_leases_of_its_group)
{
	put_and_take(self->queue, "a1 a2 a3 b1");
	release(self->queue, "a2");
	ASSERT_FAILS(SQSQ_E_STALE, sqsq_delete(self->queue, handle_of("a3")));
	ASSERT_STREQ("", take_all(self->queue));
	finish(self->queue, "a1 b1");
	ASSERT_STREQ("a2 a3", take_all(self->queue));
}

TEST_F(fifo, a_whole_batch_can_be_released_in_order)
{
	put_and_take(self->queue, "a1 a2 a3");
	release(self->queue, "a1 a2 a3");
	ASSERT_FAILS(SQSQ_E_STALE, sqsq_change_visibility(self->queue, handle_of("a3"), 0));
	ASSERT_EQ(3, counters(self->queue).released);
}

TEST_F(fifo, the_failures_of_a_head_cost_those_behind_it_no_delivery)
{
	add_dlq(self->queue, 3);
	put(self->queue, "a1 a2");
	for (int i = 0; i < 2; i++) {
		ASSERT_STREQ("a1 a2", take_all(self->queue));
		release(self->queue, "a1");
	}
	fail_delivery(self->queue, "a1", 1);
	fail_delivery(self->queue, "a2", 2);
	ASSERT_STREQ("a2", take_all(self->queue));
}

TEST_F(fifo, the_rules_cannot_change_under_a_lease)
{
	put_and_take(self->queue, "a1");
	ASSERT_REFUSED(self->queue, SQSQ_E_RULES,
		       try_configure(self->queue, .rules = SQSQ_RULES_SQS));
	configure(self->queue, .rules = SQSQ_RULES_NATIVE);
}

TEST_F(fifo, under_sqs_rules_a_released_head_comes_alone_while_the_next_is_leased)
{
	configure(self->queue, .rules = SQSQ_RULES_SQS);
	put_and_take(self->queue, "a1 a2");
	put(self->queue, "a3");
	release(self->queue, "a1");
	ASSERT_STREQ("a1", take_all(self->queue));
}

TEST_F(fifo, a_message_released_behind_a_leased_head_waits)
{
	put_and_take(self->queue, "a1 a2");
	release(self->queue, "a2");
	ASSERT_STREQ("", take_all(self->queue));
	finish(self->queue, "a1");
	ASSERT_STREQ("a2", take_all(self->queue));
}

TEST_F(fifo, releases_in_any_order_restore_the_send_order)
{
	put_and_take(self->queue, "a1 a2 a3");
	put(self->queue, "a4");
	release(self->queue, "a2 a3 a1");
	ASSERT_STREQ("a1 a2 a3 a4", take_all(self->queue));
}

TEST_F(fifo, groups_come_in_the_order_that_they_became_free)
{
	put_and_take(self->queue, "a1");
	put(self->queue, "a2 b1");
	finish(self->queue, "a1");
	put(self->queue, "c1");
	ASSERT_STREQ("b1 a2 c1", take_all(self->queue));
}

TEST_F(fifo, messages_behind_a_lease_count_as_visible)
{
	put_and_take(self->queue, "a1");
	put(self->queue, "a2 a3");
	ASSERT_EQ(2, gauges(self->queue).visible);
	ASSERT_EQ(1, gauges(self->queue).in_flight);
	ASSERT_EQ(0, gauges(self->queue).available_groups);
}

TEST_F(fifo, a_message_that_keeps_failing_stays_first)
{
	put(self->queue, "a1 a2");
	fail_delivery(self->queue, "a1", 5);
	ASSERT_STREQ("a1 a2", take_all(self->queue));
}

TEST_F(fifo, a_message_is_overtaken_once_a_later_one_is_deleted)
{
	put_and_take(self->queue, "a1 a2 a3");
	finish(self->queue, "a2");
	release(self->queue, "a1 a3");
	ASSERT_STREQ("a1 a3", take_all(self->queue));
	ASSERT_EQ(SQSQ_MSG_RELEASED | SQSQ_MSG_OVERTAKEN, got("a1")->flags);
	ASSERT_EQ(SQSQ_MSG_RELEASED, got("a3")->flags);
}

TEST_F(fifo, every_delivery_of_an_overtaken_message_says_so)
{
	put_and_take(self->queue, "a1 a2");
	finish(self->queue, "a2");
	release(self->queue, "a1");
	fail_delivery(self->queue, "a1", 3);
	ASSERT_TRUE(got("a1")->flags & SQSQ_MSG_OVERTAKEN);
}

TEST_F(fifo, another_group_overtakes_nothing)
{
	put_and_take(self->queue, "a1 b1");
	finish(self->queue, "b1");
	release(self->queue, "a1");
	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_FALSE(got("a1")->flags & SQSQ_MSG_OVERTAKEN);
}

TEST_F(fifo, groups_that_differ_in_case_or_length_are_distinct)
{
	put(self->queue, "a1 A1 aa1");
	ASSERT_STREQ("a1 A1 aa1", take_all(self->queue, .flags = SQSQ_ONE_PER_GROUP));
}

/* Beyond 64 groups, their names are hashed in another way. */
TEST_F(fifo, groups_are_found_again_as_their_number_rises_and_falls)
{
	for (int round = 0; round < 2; round++) {
		for (unsigned int groups = 62; groups < 68; groups++) {
			put_many(self->queue, .count = 2 * groups, .groups = groups);
			ASSERT_EQ(groups, gauges(self->queue).active_groups);
		}
		drain(self->queue, NULL);
		ASSERT_EQ(0, gauges(self->queue).active_groups);
	}
}

TEST_HARNESS_MAIN
