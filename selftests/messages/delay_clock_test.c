// SPDX-License-Identifier: GPL-2.0
/* When delayed messages become receivable. */
#include "../common/fixtures.h"

#define DELAY (10 * SQSQ_SEC)

CLOCK_TEST(both, the_queues_delay_counts_from_each_send)
{
	configure(self->queue, .delay_ns = DELAY);
	put(self->queue, "a1");
	sleep_until(SQSQ_SEC);
	put(self->queue, "a2");
	ASSERT_COMES_AT(DELAY, self->queue, "a1");
	finish(self->queue, "a1");
	ASSERT_EQ(1, gauges(self->queue).delayed);
	ASSERT_COMES_AT(DELAY + SQSQ_SEC, self->queue, "a2");
}

CLOCK_TEST(standard, a_messages_delay_replaces_the_queues_even_if_it_is_zero)
{
	configure(self->queue, .delay_ns = DELAY);
	must(try_put(self->queue, "1", .delay_ns = 2 * DELAY));
	must(try_put(self->queue, "2", .delay_ns = DELAY / 2));
	must(try_put(self->queue, "3", .flags = SQSQ_DELAY_GIVEN));
	ASSERT_STREQ("3", take_all(self->queue));
	ASSERT_COMES_AT(DELAY / 2, self->queue, "2");
	ASSERT_COMES_AT(2 * DELAY, self->queue, "1");
}

CLOCK_TEST(standard, a_new_delay_leaves_existing_messages_alone)
{
	put(self->queue, "1");
	configure(self->queue, .delay_ns = DELAY);
	put(self->queue, "2");
	ASSERT_STREQ("1", take_all(self->queue));
	configure(self->queue, .given = SQSQ_SET_DELAY);
	ASSERT_COMES_AT(DELAY, self->queue, "2");
}

CLOCK_TEST(fifo, a_delay_of_zero_is_accepted_and_the_queues_still_applies)
{
	configure(self->queue, .delay_ns = DELAY);
	must(try_put(self->queue, "a1", .flags = SQSQ_DELAY_GIVEN));
	ASSERT_COMES_AT(DELAY, self->queue, "a1");
}

CLOCK_TEST(fifo, a_shorter_delay_retimes_existing_messages_from_their_send)
{
	configure(self->queue, .delay_ns = SQSQ_HOUR);
	put(self->queue, "a1 a2");
	sleep_until(DELAY / 2);
	configure(self->queue, .delay_ns = DELAY);
	ASSERT_COMES_AT(DELAY, self->queue, "a1 a2");
}

CLOCK_TEST(fifo, a_longer_delay_retimes_only_the_messages_never_received)
{
	put(self->queue, "a1 b1");
	fail_delivery(self->queue, "a1", 1);
	sleep_until(DELAY / 2);
	configure(self->queue, .delay_ns = DELAY);
	ASSERT_STREQ("a1", take_all(self->queue));
	ASSERT_COMES_AT(DELAY, self->queue, "b1");
}

CLOCK_TEST(both, a_redelivery_and_a_dead_letter_are_not_delayed)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	configure(self->queue, .delay_ns = DELAY);
	configure(dlq, .delay_ns = SQSQ_HOUR);
	put(self->queue, "a1");
	ASSERT_COMES_AT(DELAY, self->queue, "a1");
	release(self->queue, "a1");
	ASSERT_STREQ("a1", take_all(self->queue));
	reject(self->queue, "a1");
	ASSERT_STREQ("a1", take_all(dlq));
}

TEST_HARNESS_MAIN
