// SPDX-License-Identifier: GPL-2.0
/* The deduplication window. */
#include "../common/fixtures.h"

#define WINDOW (5 * SQSQ_MINUTE)

CLOCK_TEST(fifo, the_window_is_five_minutes_and_a_duplicate_does_not_prolong_it)
{
	configure(self->queue, .dedup = SQSQ_DEDUP_ID);
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "a1", .dedup_id = "x"));
	sleep_until(WINDOW - SQSQ_SEC);
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a2", .dedup_id = "x"));
	sleep_until(WINDOW + SQSQ_SEC);
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "a3", .dedup_id = "x"));
	ASSERT_STREQ("a1 a3", take_all(self->queue));

	/* The new message opens a window of its own. */
	sleep_until(2 * WINDOW);
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a4", .dedup_id = "x"));
	ASSERT_TRUE(same_id(sent("a3")->id, sent("a4")->id));
}

CLOCK_TEST(fifo, each_id_leaves_a_chosen_window_at_its_own_time)
{
	configure(self->queue, .dedup = SQSQ_DEDUP_BODY, .dedup_window_ns = 10 * SQSQ_SEC);
	put(self->queue, "a1");
	sleep_until(SQSQ_SEC);
	put(self->queue, "a2");
	sleep_until_just_before(10 * SQSQ_SEC);
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a1"));
	sleep_until_just_after(10 * SQSQ_SEC);
	ASSERT_EQ(1, gauges(self->queue).dedup_ids);
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "a1"));
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a2"));
}

CLOCK_TEST(fifo, a_shorter_window_holds_for_new_ids_although_older_ones_remain)
{
	configure(self->queue, .dedup = SQSQ_DEDUP_BODY);
	put(self->queue, "a1");
	configure(self->queue, .dedup_window_ns = SQSQ_SEC);
	put(self->queue, "a2");
	sleep_until_just_after(SQSQ_SEC);
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, "a2"));
}

CLOCK_TEST(fifo, an_id_outlives_a_message_that_expires)
{
	configure(self->queue, .dedup = SQSQ_DEDUP_BODY, .retention_ns = SQSQ_SEC);
	put(self->queue, "a1");
	sleep_until_just_after(SQSQ_SEC);
	ASSERT_EQ(0, depth(self->queue));
	ASSERT_EQ(SQSQ_DUPLICATE, try_put(self->queue, "a1"));
}

CLOCK_TEST(fifo, the_table_shrinks_as_ids_leave_and_keeps_those_that_remain)
{
	unsigned int count = 1000 + scaled(30000);
	uint64_t last_send;

	configure(self->queue, .dedup = SQSQ_DEDUP_ID);
	put_many(self->queue, count, .groups = 1, .dedup_ids = true);
	last_send = elapsed();
	sleep_until(WINDOW / 2);
	put_many(self->queue, .count = 10, .first = count, .groups = 1, .dedup_ids = true);
	drain(self->queue, NULL);
	sleep_until(last_send + WINDOW + 10 * SQSQ_SEC);
	ASSERT_EQ(10, gauges(self->queue).dedup_ids);
	ASSERT_LT(gauges(self->queue).bytes, IDLE_BYTES);
	ASSERT_EQ(10, put_many(self->queue, .count = 20, .first = count - 10, .groups = 1,
			       .dedup_ids = true));
}

TEST_HARNESS_MAIN
