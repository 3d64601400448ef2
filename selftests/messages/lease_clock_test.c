// SPDX-License-Identifier: GPL-2.0
/* When leases end. */
#include "../common/fixtures.h"

#define VISIBILITY (30 * SQSQ_SEC)

CLOCK_TEST(both, a_lease_lasts_thirty_seconds_and_the_redelivery_says_it_ran_out)
{
	put_and_take(self->queue, "a1");
	ASSERT_COMES_AT(VISIBILITY, self->queue, "a1");
	ASSERT_EQ(2, got("a1")->receive_count);
	ASSERT_EQ(SQSQ_MSG_LEASE_EXPIRED, got("a1")->flags);
	ASSERT_EQ(1, counters(self->queue).leases_expired);
}

CLOCK_TEST(both, a_receives_visibility_is_for_that_lease_alone)
{
	configure(self->queue, .visibility_ns = 10 * SQSQ_SEC);
	put(self->queue, "a1");
	take_all(self->queue, .visibility_ns = 2 * SQSQ_SEC);
	ASSERT_COMES_AT(2 * SQSQ_SEC, self->queue, "a1");
	ASSERT_COMES_AT(elapsed() + 10 * SQSQ_SEC, self->queue, "a1");
}

CLOCK_TEST(both, a_new_setting_leaves_running_leases_alone)
{
	put_and_take(self->queue, "a1");
	configure(self->queue, .visibility_ns = SQSQ_SEC);
	put_and_take(self->queue, "b1");
	ASSERT_COMES_AT(SQSQ_SEC, self->queue, "b1");
	finish(self->queue, "b1");
	ASSERT_COMES_AT(VISIBILITY, self->queue, "a1");
}

CLOCK_TEST(both, a_change_counts_from_now_and_does_not_add)
{
	put_and_take(self->queue, "a1");
	sleep_until(20 * SQSQ_SEC);
	extend(self->queue, "a1", 15 * SQSQ_SEC);
	ASSERT_COMES_AT(35 * SQSQ_SEC, self->queue, "a1");
}

CLOCK_TEST(both, a_change_can_shorten_and_the_next_lease_is_ordinary)
{
	put_and_take(self->queue, "a1");
	extend(self->queue, "a1", SQSQ_SEC);
	ASSERT_COMES_AT(SQSQ_SEC, self->queue, "a1");
	ASSERT_COMES_AT(elapsed() + VISIBILITY, self->queue, "a1");
}

CLOCK_TEST(both, a_handle_ages_at_the_moment_that_its_lease_ends)
{
	put_and_take(self->queue, "a1 b1");
	sleep_until_just_before(VISIBILITY);
	finish(self->queue, "a1");
	sleep_until_just_after(VISIBILITY);
	ASSERT_FAILS(SQSQ_E_STALE, sqsq_change_visibility(self->queue, handle_of("b1"), SQSQ_SEC));
	ASSERT_EQ(variant->fifo ? -SQSQ_E_STALE : SQSQ_LATE,
		  sqsq_delete(self->queue, handle_of("b1")));
}

/* No timer can be relied on to run within a microsecond. */
CLOCK_TEST(fifo, a_lease_is_over_whether_or_not_a_timer_has_run)
{
	put(self->queue, "a1");
	for (int i = 0; i < 20; i++) {
		ASSERT_STREQ("a1", take_all(self->queue, .visibility_ns = 1));
		ASSERT_FAILS(SQSQ_E_STALE, sqsq_delete(self->queue, handle_of("a1")));
	}
}

CLOCK_TEST(fifo, an_extension_prolongs_the_time_to_delete)
{
	put_and_take(self->queue, "a1");
	extend(self->queue, "a1", SQSQ_MINUTE);
	sleep_until_just_before(SQSQ_MINUTE);
	ASSERT_EQ(SQSQ_DONE, sqsq_delete(self->queue, handle_of("a1")));
}

CLOCK_TEST(fifo, a_group_goes_to_nobody_until_its_last_lease_is_over)
{
	put_and_take(self->queue, "a1 a2 a3");
	extend(self->queue, "a2", 2 * VISIBILITY);
	ASSERT_COMES_AT(2 * VISIBILITY, self->queue, "a1 a2 a3");
}

CLOCK_TEST(both, a_back_off_outlasts_its_descriptor_and_has_no_holder)
{
	struct sqsq *worker = reopen(self->queue, SQSQ_RELEASE_ON_CLOSE);

	put_and_take(worker, "a1");
	ASSERT_EQ(SQSQ_DONE, sqsq_back_off(worker, handle_of("a1"), SQSQ_MINUTE));
	sqsq_close(worker);
	ASSERT_EQ(0, group_info(self->queue, "a").holder_pid);
	ASSERT_COMES_AT(SQSQ_MINUTE, self->queue, "a1");
}

CLOCK_TEST(fifo, under_sqs_rules_a_group_delivers_up_to_the_message_that_was_extended)
{
	configure(self->queue, .rules = SQSQ_RULES_SQS);
	put_and_take(self->queue, "a1 a2 a3 b1 b2 b3 c1 c2 c3");
	extend(self->queue, "a1", SQSQ_HOUR);
	extend(self->queue, "b2", SQSQ_HOUR);
	extend(self->queue, "c3", SQSQ_HOUR);
	ASSERT_COMES_AT(VISIBILITY, self->queue, "b1 c1 c2");
}

CLOCK_TEST(both, when_all_leases_are_over_the_order_is_the_original_one)
{
	put_and_take(self->queue, "a1 a2 a3");
	sleep_until_just_before(VISIBILITY);
	put(self->queue, "a4");
	sleep_until_just_after(VISIBILITY);
	ASSERT_STREQ("a1 a2 a3 a4", take_all(self->queue));
}

CLOCK_TEST(both, leases_of_mixed_lengths_end_in_the_order_of_their_deadlines)
{
	enum { COUNT = 61 };

	/* As COUNT is prime, each second up to 60 goes to one receive or one change. */
	for (int i = 1; i < COUNT; i++) {
		int seconds = i * 17 % COUNT;
		uint64_t lease = seconds * SQSQ_SEC - elapsed();
		const char *word = text("%d", seconds);

		must(try_put(self->queue, word, .group = word));
		take(self->queue, 1, .visibility_ns = i % 2 ? lease : 0);
		if (i % 2 == 0)
			extend(self->queue, word, lease);
	}
	for (int seconds = 1; seconds < COUNT; seconds++) {
		ASSERT_COMES_AT(seconds * SQSQ_SEC, self->queue, text("%d", seconds));
		finish(self->queue, text("%d", seconds));
	}
}

CLOCK_TEST(both, thousands_of_leases_that_end_at_once_need_few_timer_runs)
{
	unsigned int count = 1000 + scaled(20000);

	put_many(self->queue, count, .groups = count);
	take_many(self->queue, count);
	sleep_until_just_after(elapsed() + VISIBILITY);
	ASSERT_EQ(count, gauges(self->queue).visible);
	ASSERT_EQ(count, counters(self->queue).leases_expired);
	ASSERT_LT(counters(self->queue).timer_runs, count / 50);
}

CLOCK_TEST(fifo, a_repeated_attempt_restarts_its_leases)
{
	put(self->queue, "a1");
	take_all(self->queue, .attempt_id = "try");
	sleep_until(20 * SQSQ_SEC);
	ASSERT_STREQ("a1", take_all(self->queue, .attempt_id = "try"));
	ASSERT_COMES_AT(20 * SQSQ_SEC + VISIBILITY, self->queue, "a1");
}

CLOCK_TEST(fifo, an_attempt_cannot_be_repeated_after_its_lease)
{
	put(self->queue, "a1");
	take_all(self->queue, .attempt_id = "try");
	sleep_until_just_after(VISIBILITY);
	ASSERT_STREQ("a1", take_all(self->queue, .attempt_id = "try"));
	ASSERT_EQ(2, got("a1")->receive_count);
}

CLOCK_TEST(fifo, an_attempt_id_is_good_for_five_minutes)
{
	configure(self->queue, .visibility_ns = SQSQ_HOUR);
	put(self->queue, "a1 b1");
	take(self->queue, 1, .attempt_id = "early");
	take(self->queue, 1, .attempt_id = "late");
	sleep_until_just_before(5 * SQSQ_MINUTE);
	ASSERT_STREQ("a1", take_all(self->queue, .attempt_id = "early"));
	sleep_until_just_after(5 * SQSQ_MINUTE);
	ASSERT_STREQ("", take_all(self->queue, .attempt_id = "late"));
}

CLOCK_TEST(fifo, a_group_is_stuck_once_its_head_is_leased_for_longer_than_the_visibility)
{
	put_and_take(self->queue, "a1");
	extend(self->queue, "a1", SQSQ_HOUR);
	sleep_until_just_before(VISIBILITY);
	ASSERT_STREQ("", list_groups(self->queue, SQSQ_ONLY_STUCK));
	sleep_until_just_after(VISIBILITY);
	ASSERT_STREQ("a", list_groups(self->queue, SQSQ_ONLY_STUCK));
}

TEST_F_TIMEOUT(fifo, extensions_end_twelve_hours_after_the_receive, 13 * 3600)
{
	struct sqsq *queue = self->queue;

	configure(queue, .visibility_ns = 2 * SQSQ_HOUR);
	put_and_take(queue, "a1");
	sleep_until(SQSQ_HOUR);
	ASSERT_REFUSED(queue, SQSQ_E_LEASE_CAP,
		       sqsq_change_visibility(queue, handle_of("a1"), 11 * SQSQ_HOUR + SLACK));
	extend(queue, "a1", 11 * SQSQ_HOUR - SLACK);
	ASSERT_COMES_AT(SQSQ_VISIBILITY_MAX - SLACK, queue, "a1");
	/* A redelivery has twelve hours of its own. */
	ASSERT_EQ(SQSQ_DONE, sqsq_change_visibility(queue, handle_of("a1"), 11 * SQSQ_HOUR));
}

TEST_HARNESS_MAIN
