// SPDX-License-Identifier: GPL-2.0
/* A caller whose monotonic clock is offset gets the same durations as anybody else. */
#include <sched.h>

#include "../common/fixtures.h"

#define PERIOD (10 * SQSQ_SEC)

/* The caller stays outside, and keeps the time. */
static void put_children_ahead_in_time(void)
{
	must(unshare(CLONE_NEWTIME));
	write_file("/proc/self/timens_offsets", "monotonic 100 0");
	if ((uint64_t)join(spawn(elapsed() / SQSQ_SEC)) < 100)
		give_up("a child's clock is not offset");
	start_clock();
}

CLOCK_TEST(standard, a_wait_lasts_as_long_as_it_asks_to)
{
	put_children_ahead_in_time();
	ASSERT_EQ(0, join(spawn(try_take(self->queue, .wait_ns = PERIOD))));
	ASSERT_ABOUT(PERIOD, elapsed());
}

/* Here a deadline passes through the caller's memory, in the field "resume". */
CLOCK_TEST(standard, a_wait_that_is_restarted_ends_on_time)
{
	struct child receiver;

	catch_interrupts(SA_RESTART);
	put_children_ahead_in_time();
	receiver = spawn(try_take(self->queue, .wait_ns = PERIOD));
	sleep_until(PERIOD / 2);
	interrupt(receiver);
	ASSERT_EQ(0, join(receiver));
	ASSERT_ABOUT(PERIOD, elapsed());
}

CLOCK_TEST(standard, a_lease_and_a_delay_end_on_time_for_those_outside)
{
	put(self->queue, "a1");
	put_children_ahead_in_time();
	ASSERT_EQ(1, join(spawn(try_take(self->queue, .visibility_ns = PERIOD))));
	ASSERT_EQ(SQSQ_DONE, join(spawn(try_put(self->queue, "b1", .delay_ns = 2 * PERIOD))));
	sleep_until(PERIOD / 2);
	ASSERT_STREQ("", take_all(self->queue));
	sleep_until(3 * PERIOD / 2);
	ASSERT_STREQ("a1", take_all(self->queue));
	sleep_until(5 * PERIOD / 2);
	ASSERT_STREQ("b1", take_all(self->queue));
}

TEST_HARNESS_MAIN
