// SPDX-License-Identifier: GPL-2.0
/* Incidents from start to finish, where time plays a part. */
#include "../common/fixtures.h"

#define VISIBILITY (30 * SQSQ_SEC)

CLOCK_TEST(fifo, one_poisoned_group_is_found_among_very_many_healthy_ones)
{
	struct sqsq *queue = self->queue;
	unsigned int healthy = scaled(200000);

	add_dlq(queue, 3);
	put(queue, "bad1 bad2");
	put_many(queue, healthy, .groups = healthy);
	start_clock();
	ASSERT_STREQ("bad1", take(queue, 1));
	sleep_until_just_after(VISIBILITY);

	/* The totals show nothing amiss, and the listing one group. */
	ASSERT_EQ(healthy + 1, gauges(queue).available_groups);
	ASSERT_EQ(0, gauges(queue).held);
	ASSERT_STREQ("bad", list_groups(queue, SQSQ_ONLY_STUCK));
	ASSERT_EQ(1, group_info(queue, "bad").head_receive_count);
}

CLOCK_TEST(fifo, poison_moves_after_max_receives_times_the_visibility_and_the_group_flows)
{
	struct sqsq *queue = self->queue, *dlq = add_dlq(queue, 3);

	put(queue, "bad1 bad2");
	for (int delivery = 0; delivery < 3; delivery++) {
		ASSERT_STREQ("bad1", take(queue, 1, .wait_ns = SQSQ_MINUTE));
		ASSERT_ABOUT(delivery * VISIBILITY, elapsed());
		put_and_take(queue, "good1");
		finish(queue, "good1");
	}
	ASSERT_STREQ("bad2", take(queue, 1, .wait_ns = SQSQ_MINUTE));
	ASSERT_ABOUT(3 * VISIBILITY, elapsed());
	ASSERT_EQ(SQSQ_MSG_AFTER_GAP, got("bad2")->flags);
	ASSERT_STREQ("bad1", take_all(dlq));
	ASSERT_EQ(SQSQ_MSG_DEAD_LETTER | SQSQ_MSG_LEASE_EXPIRED, got("bad1")->flags);
}

/* The grant fails its one delivery, and a consumer waits in vain for ten retention periods. */
static void hold_the_grant(struct __test_metadata *_metadata, struct sqsq *queue)
{
	configure(queue, .on_poison = SQSQ_POISON_HOLD, .max_receives = 1,
		  .retention_ns = SQSQ_MINUTE);
	put(queue, "user:grant user:revoke");
	ASSERT_STREQ("user:grant", take_all(queue));
	ASSERT_STREQ("", take_all(queue, .wait_ns = 10 * SQSQ_MINUTE));
	ASSERT_STREQ("user:grant user:revoke", peek(queue, NULL));
}

CLOCK_TEST(fifo, under_hold_a_revoke_waits_for_a_retry_of_its_grant)
{
	hold_the_grant(_metadata, self->queue);
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_RETRY, by_group("user")));
	ASSERT_STREQ("user:grant", take_all(self->queue));
	finish(self->queue, "user:grant");
	ASSERT_STREQ("user:revoke", take_all(self->queue));
	ASSERT_EQ(SQSQ_MSG_LAST_DELIVERY, got("user:revoke")->flags);
}

CLOCK_TEST(fifo, under_hold_a_revoke_waits_for_a_skip_of_its_grant)
{
	struct sqsq *dlq = add_dlq(self->queue, 1);

	hold_the_grant(_metadata, self->queue);
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_SKIP, by_group("user")));
	ASSERT_STREQ("user:revoke", take_all(self->queue));
	ASSERT_EQ(SQSQ_MSG_AFTER_GAP | SQSQ_MSG_LAST_DELIVERY, got("user:revoke")->flags);
	ASSERT_STREQ("user:grant", take_all(dlq));
}

CLOCK_TEST(fifo, at_the_in_flight_limit_a_wait_gets_nothing_until_one_delete)
{
	struct sqsq *queue = self->queue;
	struct child receiver;

	configure(queue, .max_in_flight = 2);
	put_and_take(queue, "a1 b1");
	put(queue, "c1");
	ASSERT_EQ(0, try_take(queue, .wait_ns = 10 * SQSQ_SEC));
	ASSERT_ABOUT(10 * SQSQ_SEC, elapsed());
	ASSERT_EQ(1, counters(queue).limited_receives);
	ASSERT_EQ(1, gauges(queue).visible);

	receiver = waiting_receiver(queue);
	start_clock();
	finish(queue, "a1");
	ASSERT_EQ(1, join(receiver));
	ASSERT_ABOUT(0, elapsed());
}

TEST_HARNESS_MAIN
