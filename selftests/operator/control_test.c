// SPDX-License-Identifier: GPL-2.0
/* Held messages, and the operator's actions: retry, skip, drop, pause and resume. */
#include "../common/fixtures.h"

#define PAUSES_MAX 1024

TEST_F(both, without_a_dlq_there_is_no_limit_on_deliveries)
{
	put(self->queue, "a1");
	fail_delivery(self->queue, "a1", 1 + SQSQ_MAX_RECEIVES_MAX);
	ASSERT_STREQ("a1", take_all(self->queue));
}

TEST_F(both, a_held_message_stops_a_fifo_group_but_not_a_tenant)
{
	configure(self->queue, .max_receives = 1);
	put(self->queue, "a1 a2");
	fail_delivery(self->queue, "a1", 1);
	ASSERT_STREQ(variant->fifo ? "" : "a2", take_all(self->queue));
	put_and_take(self->queue, "b1");
	ASSERT_STREQ("a1", peek(self->queue, by_id("a1")));
	ASSERT_EQ(SQSQ_HELD, peeked("a1")->state);
}

TEST_F(both, the_hold_policy_leaves_the_dlq_alone)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	configure(self->queue, .on_poison = SQSQ_POISON_HOLD);
	put_and_reject(self->queue, "a1");
	ASSERT_EQ(1, gauges(self->queue).held);
	ASSERT_EQ(0, depth(dlq));
}

TEST_F(both, the_dead_letter_policy_holds_while_there_is_no_dlq)
{
	configure(self->queue, .on_poison = SQSQ_POISON_DEAD_LETTER);
	put_and_reject(self->queue, "a1");
	ASSERT_EQ(1, gauges(self->queue).held);
}

TEST_F(fifo, messages_ahead_of_a_held_one_are_still_delivered)
{
	put_and_take(self->queue, "a1 a2 a3");
	reject(self->queue, "a2");
	release(self->queue, "a1");
	ASSERT_STREQ("a1", take_all(self->queue));
	finish(self->queue, "a1");
	ASSERT_STREQ("", take_all(self->queue));
}

TEST_F(standard, a_late_delete_removes_a_held_message)
{
	put_and_reject(self->queue, "a1");
	ASSERT_EQ(SQSQ_LATE, sqsq_delete(self->queue, handle_of("a1")));
	ASSERT_EQ(0, gauges(self->queue).held_groups);
}

TEST_F(both, a_retry_gives_every_delivery_again)
{
	configure(self->queue, .max_receives = 2);
	put(self->queue, "a1");
	for (int round = 0; round < 2; round++) {
		fail_delivery(self->queue, "a1", 2);
		ASSERT_EQ(2, got("a1")->receive_count);
		ASSERT_STREQ("", take_all(self->queue));
		ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_RETRY, NULL));
	}
}

TEST_F(both, a_retry_selects_by_id_by_group_or_all)
{
	put_and_reject(self->queue, "a1 b1 c1 d1");
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_RETRY, by_id("c1")));
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_RETRY, by_group("b")));
	ASSERT_STREQ("c1 b1", take_all(self->queue));
	ASSERT_EQ(2, sqsq_control(self->queue, SQSQ_CONTROL_RETRY, NULL));
	ASSERT_STREQ("a1 d1", take_all(self->queue));
}

TEST_F(both, a_retry_leaves_what_is_not_held)
{
	put_and_take(self->queue, "a1");
	ASSERT_EQ(0, sqsq_control(self->queue, SQSQ_CONTROL_RETRY, by_id("a1")));
	ASSERT_EQ(0, sqsq_control(self->queue, SQSQ_CONTROL_RETRY, by_group("a")));
	ASSERT_EQ(0, sqsq_control(self->queue, SQSQ_CONTROL_RETRY, by_group("none")));
	finish(self->queue, "a1");
}

TEST_F(both, a_skip_of_everything_moves_only_the_held_messages)
{
	struct sqsq *dlq;

	put_and_reject(self->queue, "a1 b1");
	put(self->queue, "a2 c1");
	dlq = add_dlq(self->queue, 3);
	ASSERT_EQ(2, sqsq_control(self->queue, SQSQ_CONTROL_SKIP, NULL));
	ASSERT_STREQ("a2 c1", peek(self->queue, NULL));
	ASSERT_STREQ("a1 b1", take_all(dlq));
	ASSERT_EQ(SQSQ_MSG_DEAD_LETTER | SQSQ_MSG_SKIPPED, got("a1")->flags);
}

TEST_F(both, a_skip_of_a_group_with_nothing_held_moves_its_head)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	put(self->queue, "a1 b1 b2");
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_SKIP, by_group("b")));
	ASSERT_STREQ("b1", take_all(dlq));
}

TEST_F(both, a_skip_by_id_works_in_any_state)
{
	static const char *const words[] = { "held1", "leased1", "ready2", "delayed1" };
	struct sqsq *dlq;

	put_and_reject(self->queue, "held1");
	put_and_take(self->queue, "leased1");
	put(self->queue, "ready1 ready2");
	configure(self->queue, .delay_ns = SQSQ_HOUR);
	put(self->queue, "delayed1");
	dlq = add_dlq(self->queue, 3);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_SKIP, by_id(words[i])));
		ASSERT_STREQ(words[i], take_all(dlq));
	}
	ASSERT_STREQ("ready1", peek(self->queue, NULL));
	ASSERT_EQ(0, gauges(self->queue).in_flight);
}

TEST_F(both, a_skip_needs_a_dlq_that_exists)
{
	struct sqsq *queue = self->queue;

	put_and_reject(queue, "a1");
	ASSERT_REFUSED(queue, SQSQ_E_NO_DLQ, sqsq_control(queue, SQSQ_CONTROL_SKIP, NULL));
	must(sqsq_destroy(add_dlq(queue, 3)));
	ASSERT_REFUSED(queue, SQSQ_E_NO_DLQ, sqsq_control(queue, SQSQ_CONTROL_SKIP, NULL));
}

TEST_F(fifo, a_drop_bypasses_the_dlq_and_leaves_a_gap)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	put(self->queue, "a1 a2 a3");
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_DROP, by_id("a2")));
	ASSERT_EQ(0, sqsq_control(self->queue, SQSQ_CONTROL_DROP, by_id("a2")));
	ASSERT_STREQ("a1 a3", take_all(self->queue));
	ASSERT_EQ(0, got("a1")->flags);
	ASSERT_EQ(SQSQ_MSG_AFTER_GAP, got("a3")->flags);
	ASSERT_EQ(0, depth(dlq));
}

TEST_F(both, an_id_from_another_queue_selects_nothing)
{
	put(self->queue, "a1");
	put(create_like(self->queue, "other"), "b1");
	ASSERT_EQ(0, sqsq_control(self->queue, SQSQ_CONTROL_DROP, by_id("b1")));
}

TEST_F(both, a_paused_queue_delivers_nothing_and_does_all_else)
{
	put_and_take(self->queue, "a1");
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, NULL));
	ASSERT_TRUE(stat_of(self->queue).info.flags & SQSQ_QUEUE_PAUSED);
	put(self->queue, "a2");
	finish(self->queue, "a1");
	ASSERT_STREQ("", take_all(self->queue));
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_RESUME, NULL));
	ASSERT_STREQ("a2", take_all(self->queue));
}

TEST_F(both, a_paused_group_holds_up_no_other)
{
	put(self->queue, "a1 b1");
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("a")));
	ASSERT_STREQ("b1", take_all(self->queue));
	ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_RESUME, by_group("a")));
	ASSERT_STREQ("a1", take_all(self->queue));
}

TEST_F(both, a_group_stays_paused_while_it_is_empty)
{
	put_and_take(self->queue, "a1");
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("a")));
	finish(self->queue, "a1");
	ASSERT_EQ(0, gauges(self->queue).active_groups);
	ASSERT_EQ(1, gauges(self->queue).paused_groups);
	put(self->queue, "a2");
	ASSERT_STREQ("", take_all(self->queue));
}

TEST_F(standard, pause_and_resume_say_when_they_changed_nothing)
{
	const struct sqsq_selector *selectors[] = { NULL, by_group("a") };

	for (size_t i = 0; i < ARRAY_SIZE(selectors); i++) {
		ASSERT_EQ(0, sqsq_control(self->queue, SQSQ_CONTROL_RESUME, selectors[i]));
		ASSERT_EQ(1, sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, selectors[i]));
		ASSERT_EQ(0, sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, selectors[i]));
	}
}

TEST_F(standard, only_so_many_groups_can_be_paused)
{
	struct sqsq *queue = self->queue;

	for (int i = 0; i < PAUSES_MAX; i++)
		must(sqsq_control(queue, SQSQ_CONTROL_PAUSE, by_group(text("g%d", i))));
	ASSERT_REFUSED(queue, SQSQ_E_PAUSES,
		       sqsq_control(queue, SQSQ_CONTROL_PAUSE, by_group("a")));
	must(sqsq_control(queue, SQSQ_CONTROL_RESUME, by_group("g0")));
	ASSERT_EQ(1, sqsq_control(queue, SQSQ_CONTROL_PAUSE, by_group("a")));
}

TEST_F(standard, pausing_a_new_group_needs_room)
{
	struct sqsq *queue = self->queue;

	fill(queue);
	configure(queue, .max_bytes = SQSQ_MAX_BYTES_MIN);
	ASSERT_REFUSED(queue, SQSQ_E_FULL, sqsq_control(queue, SQSQ_CONTROL_PAUSE, by_group("a")));
	ASSERT_EQ(1, sqsq_control(queue, SQSQ_CONTROL_PAUSE, by_group("full")));
}

TEST_F(standard, a_bad_action_or_selector_is_refused)
{
	struct sqsq *queue = self->queue;

	put_and_reject(queue, "a1");
	ASSERT_REFUSED(queue, SQSQ_E_FLAGS, sqsq_control(queue, 0, NULL));
	ASSERT_REFUSED(queue, SQSQ_E_FLAGS, sqsq_control(queue, SQSQ_CONTROL_DROP + 1, NULL));
	ASSERT_REFUSED(queue, SQSQ_E_GROUP, sqsq_control(queue, SQSQ_CONTROL_DROP, by_group("a ")));
	ASSERT_GT(0, sqsq_control(queue, SQSQ_CONTROL_PAUSE, by_id("a1")));
	ASSERT_EQ(EINVAL, errno);
}

TEST_F(fifo, skipping_all_keeps_a_groups_order_and_not_that_of_arrival)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	configure(self->queue, .on_poison = SQSQ_POISON_HOLD);
	put(self->queue, "a1 a2");
	must(sqsq_control(self->queue, SQSQ_CONTROL_SKIP, by_id("a1")));
	ASSERT_STREQ("a2", take_all(self->queue));
	reject(self->queue, "a2");
	ASSERT_EQ(1, try_redrive(dlq));
	ASSERT_STREQ("a1", take_all(self->queue));
	reject(self->queue, "a1");
	ASSERT_EQ(2, sqsq_control(self->queue, SQSQ_CONTROL_SKIP, NULL));
	ASSERT_STREQ("a1 a2", take_all(dlq));
}

TEST_HARNESS_MAIN
