// SPDX-License-Identifier: GPL-2.0
/* When a message moves to the dlq, and what it and its group look like afterwards. */
#include "../common/fixtures.h"

TEST_F(both, the_move_waits_for_the_next_receive_that_would_deliver)
{
	struct sqsq *dlq = add_dlq(self->queue, 2);

	put(self->queue, "a1");
	fail_delivery(self->queue, "a1", 2);
	ASSERT_STREQ("a1", peek(self->queue, NULL));
	ASSERT_EQ(0, depth(dlq));
	ASSERT_STREQ("", take_all(self->queue));
	ASSERT_EQ(0, depth(self->queue));
	ASSERT_STREQ("a1", take_all(dlq));
}

TEST_F(both, the_receive_that_moves_it_goes_on_to_the_next_message)
{
	add_dlq(self->queue, 1);
	put(self->queue, "a1 a2");
	fail_delivery(self->queue, "a1", 1);
	ASSERT_STREQ("a2", take(self->queue, 1));
	ASSERT_EQ(SQSQ_MSG_LAST_DELIVERY | (variant->fifo ? SQSQ_MSG_AFTER_GAP : 0),
		  got("a2")->flags);
}

TEST_F(both, one_receive_gets_past_any_amount_of_poison)
{
	struct sqsq *dlq = add_dlq(self->queue, 1);

	put_many(self->queue, .count = 600, .groups = 600);
	apply_to_many(sqsq_change_visibility_batch, self->queue, take_many(self->queue, 600), 600);
	put(self->queue, "a1");
	ASSERT_STREQ("a1", take(self->queue, 1));
	ASSERT_EQ(600, depth(dlq));
}

TEST_F(both, a_dead_letter_is_the_same_message_and_its_count_carries_on)
{
	struct sqsq_attribute attribute = { "name", NULL, "value", 5 };
	struct sqsq *dlq = add_dlq(self->queue, 2);
	struct sqsq_message before;

	become(ALICE);
	must(try_put(self->queue, "a1", .attributes = &attribute, .attribute_count = 1));
	become(BOB);
	fail_delivery(self->queue, "a1", 2);
	before = *got("a1");
	take_all(self->queue);
	ASSERT_STREQ("a1", take_all(dlq));
	ASSERT_TRUE(same_id(before.id, got("a1")->id));
	ASSERT_STREQ("a", got("a1")->group);
	ASSERT_STREQ("value", sqsq_find_attribute(got("a1"), "name"));
	ASSERT_EQ(before.sent_ns, got("a1")->sent_ns);
	ASSERT_EQ(before.first_received_ns, got("a1")->first_received_ns);
	ASSERT_EQ(ALICE, got("a1")->sender_uid);
	ASSERT_EQ(3, got("a1")->receive_count);
}

TEST_F(both, a_dead_letter_says_where_it_came_from_and_why)
{
	struct sqsq *dlq = add_dlq(self->queue, 1);

	put_and_reject(self->queue, "a1");
	put(self->queue, "b1");
	fail_delivery(self->queue, "b1", 1);
	take_all(self->queue);
	ASSERT_STREQ("a1 b1", take_all(dlq));
	ASSERT_EQ(stat_of(self->queue).info.id, got("a1")->source);
	ASSERT_EQ(SQSQ_MSG_DEAD_LETTER | SQSQ_MSG_REJECTED, got("a1")->flags);
	ASSERT_EQ(SQSQ_MSG_DEAD_LETTER | SQSQ_MSG_RELEASED, got("b1")->flags);
}

TEST_F(fifo, a_dead_letter_keeps_its_dedup_id_and_gets_a_new_number)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	configure(self->queue, .dedup = SQSQ_DEDUP_ID);
	configure(dlq, .dedup = SQSQ_DEDUP_ID);
	must(try_put(dlq, "a0", .dedup_id = "x"));
	must(try_put(self->queue, "a1", .dedup_id = "x"));
	must(sqsq_reject_batch(self->queue, take_many(self->queue, 1), 1));
	ASSERT_STREQ("a0 a1", take_all(dlq));
	ASSERT_STREQ("x", got("a1")->dedup_id);
	ASSERT_EQ(2, got("a1")->sequence);
}

TEST_F(both, the_old_handle_finds_a_dead_letter_gone)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	put_and_reject(self->queue, "a1");
	ASSERT_EQ(SQSQ_GONE, sqsq_delete(self->queue, handle_of("a1")));
	ASSERT_REFUSED(dlq, SQSQ_E_HANDLE, sqsq_delete(dlq, handle_of("a1")));
}

TEST_F(both, a_move_ignores_the_limits_of_the_dlq)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);
	int count = fill(dlq);

	configure(dlq, .max_message = 1);
	put_and_reject(self->queue, "a1 b1");
	ASSERT_EQ(count + 2, drain(dlq, NULL));
}

TEST_F(both, in_a_chain_each_queue_counts_its_own_deliveries)
{
	struct sqsq *dlq = add_dlq(self->queue, 3), *last = create_like(dlq, "last");

	must(try_set_dlq(dlq, name_of(last)));
	configure(dlq, .max_receives = 2);
	put(self->queue, "a1");
	fail_delivery(self->queue, "a1", 3);
	take_all(self->queue);
	fail_delivery(dlq, "a1", 2);
	ASSERT_STREQ("", take_all(dlq));
	ASSERT_STREQ("a1", take_all(last));
	ASSERT_EQ(6, got("a1")->receive_count);
	ASSERT_EQ(stat_of(dlq).info.id, got("a1")->source);
}

TEST_F(both, the_link_is_to_the_queue_and_not_to_its_name)
{
	struct sqsq *successor;

	must(sqsq_destroy(add_dlq(self->queue, 3)));
	successor = create_like(self->queue, "dlq");
	ASSERT_TRUE(stat_of(self->queue).info.flags & SQSQ_QUEUE_DLQ_GONE);
	put_and_reject(self->queue, "a1");
	ASSERT_EQ(1, gauges(self->queue).held);

	must(try_set_dlq(self->queue, name_of(successor)));
	ASSERT_FALSE(stat_of(self->queue).info.flags & SQSQ_QUEUE_DLQ_GONE);
	put_and_reject(self->queue, "b1");
	ASSERT_STREQ("b1", take_all(successor));
}

TEST_F(both, lowering_max_receives_applies_to_waiting_messages)
{
	struct sqsq *dlq = add_dlq(self->queue, 10);

	put(self->queue, "a1");
	fail_delivery(self->queue, "a1", 2);
	configure(self->queue, .max_receives = 1);
	ASSERT_STREQ("", take_all(self->queue));
	ASSERT_EQ(1, depth(dlq));
}

TEST_F(fifo, a_last_delivery_is_alone_in_its_group)
{
	add_dlq(self->queue, 2);
	put_and_take(self->queue, "a1 a2");
	release(self->queue, "a1 a2");
	put(self->queue, "b1 b2");
	ASSERT_STREQ("a1 b1 b2", take_all(self->queue));
	finish(self->queue, "a1");
	ASSERT_STREQ("a2", take_all(self->queue));
}

TEST_F(fifo, a_last_delivery_does_not_ride_behind_another_message)
{
	struct sqsq *dlq = add_dlq(self->queue, 2);

	put_and_reject(self->queue, "a1");
	put(self->queue, "a2");
	fail_delivery(self->queue, "a2", 1);
	must(try_redrive(dlq));
	ASSERT_STREQ("a1", take_all(self->queue));
}

TEST_F(standard, last_deliveries_may_share_a_batch)
{
	add_dlq(self->queue, 1);
	put(self->queue, "a1 a2");
	ASSERT_STREQ("a1 a2", take_all(self->queue));
}

TEST_F(fifo, a_reject_ends_the_leases_behind_it_and_no_other)
{
	add_dlq(self->queue, 3);
	put_and_take(self->queue, "a1 a2 a3 a4 b1");
	reject(self->queue, "a2");
	ASSERT_FAILS(SQSQ_E_STALE, sqsq_delete(self->queue, handle_of("a3")));
	finish(self->queue, "a1 b1");
	ASSERT_STREQ("a3 a4", take_all(self->queue));
	ASSERT_EQ(SQSQ_MSG_RELEASED | SQSQ_MSG_AFTER_GAP, got("a3")->flags);
	ASSERT_EQ(SQSQ_MSG_RELEASED, got("a4")->flags);
}

TEST_F(standard, a_reject_ends_no_other_lease)
{
	add_dlq(self->queue, 3);
	put_and_take(self->queue, "a1 a2");
	reject(self->queue, "a1");
	ASSERT_EQ(SQSQ_DONE, sqsq_delete(self->queue, handle_of("a2")));
}

TEST_F(fifo, a_gap_is_remembered_while_the_group_is_empty_and_flagged_once)
{
	add_dlq(self->queue, 3);
	put_and_reject(self->queue, "a1");
	ASSERT_EQ(0, gauges(self->queue).active_groups);
	put_and_take(self->queue, "a2 a3 b1");
	ASSERT_EQ(SQSQ_MSG_AFTER_GAP, got("a2")->flags);
	ASSERT_EQ(0, got("a3")->flags);
	ASSERT_EQ(0, got("b1")->flags);
	finish(self->queue, "a2 a3");
	put_and_take(self->queue, "a4");
	ASSERT_EQ(0, got("a4")->flags);
}

TEST_F(fifo, a_purge_forgets_a_gap)
{
	add_dlq(self->queue, 3);
	put_and_reject(self->queue, "a1");
	must(sqsq_purge(self->queue));
	put_and_take(self->queue, "a2");
	ASSERT_EQ(0, got("a2")->flags);
}

TEST_F(both, a_delivery_that_is_handed_back_does_not_count)
{
	struct sqsq *dlq = add_dlq(self->queue, 1);

	put(self->queue, "a1");
	for (int i = 0; i < 5; i++) {
		ASSERT_STREQ("a1", take_all(self->queue));
		ASSERT_EQ(1, got("a1")->receive_count);
		ASSERT_EQ(SQSQ_DONE, sqsq_hand_back(self->queue, handle_of("a1")));
		ASSERT_FAILS(SQSQ_E_STALE, sqsq_hand_back(self->queue, handle_of("a1")));
	}
	ASSERT_EQ(0, depth(dlq));
}

TEST_F(both, only_the_last_delivery_says_so)
{
	add_dlq(self->queue, 2);
	put(self->queue, "a1");
	fail_delivery(self->queue, "a1", 1);
	ASSERT_EQ(0, got("a1")->flags);
	fail_delivery(self->queue, "a1", 1);
	ASSERT_EQ(SQSQ_MSG_RELEASED | SQSQ_MSG_LAST_DELIVERY, got("a1")->flags);
}

TEST_HARNESS_MAIN
