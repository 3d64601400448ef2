// SPDX-License-Identifier: GPL-2.0
/* Incidents from start to finish. Those that take time are in incident_clock_test.c. */
#include "../common/fixtures.h"

/* The grant fails until it is dead-lettered, and the revoke is next. */
static struct sqsq *dead_letter_the_grant(struct sqsq *queue)
{
	struct sqsq *dlq = add_dlq(queue, 3);

	put(queue, "user:grant");
	fail_delivery(queue, "user:grant", 3);
	take_all(queue);
	put(queue, "user:revoke");
	return dlq;
}

TEST_F(fifo, a_grant_is_replayed_over_its_revoke_only_on_purpose)
{
	struct sqsq *dlq = dead_letter_the_grant(self->queue);

	ASSERT_STREQ("user:revoke", take_all(self->queue));
	finish(self->queue, "user:revoke");

	ASSERT_EQ(0, try_redrive(dlq));
	ASSERT_EQ(-SQSQ_E_OVERTAKEN, redriven("user:grant")->status);
	ASSERT_STREQ("", take_all(self->queue));

	ASSERT_EQ(1, try_redrive(dlq, .flags = SQSQ_INCLUDE_OVERTAKEN));
	ASSERT_STREQ("user:grant", take_all(self->queue));
	ASSERT_EQ(SQSQ_MSG_REPLAYED | SQSQ_MSG_OVERTAKEN, got("user:grant")->flags);
}

TEST_F(fifo, a_grant_comes_back_ahead_of_a_revoke_that_was_still_waiting)
{
	ASSERT_EQ(1, try_redrive(dead_letter_the_grant(self->queue)));
	ASSERT_STREQ("user:grant user:revoke", take_all(self->queue));
	ASSERT_EQ(SQSQ_MSG_REPLAYED, got("user:grant")->flags);
}

TEST_F(fifo, one_bad_message_does_not_take_its_batch_mates_to_the_dlq)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	put_and_take(self->queue, "order:A order:B order:C");
	finish(self->queue, "order:A");
	release(self->queue, "order:B order:C");
	ASSERT_STREQ("order:B order:C", take_all(self->queue));
	release(self->queue, "order:B order:C");
	ASSERT_STREQ("order:B", take_all(self->queue));
	release(self->queue, "order:B");
	ASSERT_STREQ("order:C", take_all(self->queue));
	finish(self->queue, "order:C");
	ASSERT_STREQ("order:B", take_all(dlq));
}

TEST_F(fifo, four_active_groups_keep_four_consumers_busy_and_no_more)
{
	for (int i = 0; i < 6; i++)
		waiting_receiver(self->queue);
	put_many(self->queue, .count = 40, .groups = 4);
	await(gauges(self->queue).waiting_receivers == 2);
	ASSERT_STREQ("", take_all(self->queue));
	ASSERT_EQ(4, gauges(self->queue).active_groups);
	ASSERT_EQ(4, gauges(self->queue).in_flight_groups);
	ASSERT_EQ(36, gauges(self->queue).visible);
}

TEST_F(both, queues_that_share_a_dlq_each_get_their_own_back)
{
	struct sqsq *dlq = add_dlq(self->queue, 3), *other = create_like(dlq, "other");

	must(try_set_dlq(other, name_of(dlq)));
	put_and_reject(self->queue, "a1");
	put_and_reject(other, "a2");
	put_and_reject(self->queue, "a3");
	ASSERT_EQ(3, try_redrive(dlq));
	ASSERT_STREQ("a1 a3", take_all(self->queue));
	ASSERT_STREQ("a2", take_all(other));
}

/* Drains both queues, which between them hold each number below @count once. */
static void assert_each_in_one_place(struct __test_metadata *_metadata, struct sqsq *one,
				     struct sqsq *other, unsigned int count)
{
	unsigned int *tally = zeroed(count, sizeof(*tally));

	drain(one, tally);
	drain(other, tally);
	for (unsigned int number = 0; number < count; number++) {
		ASSERT_EQ(1, tally[number])
			TH_LOG("for message %u", number);
	}
}

static int reject_many(struct sqsq *queue, unsigned int count)
{
	apply_to_many(sqsq_reject_batch, queue, take_many(queue, count), count);
	return 0;
}

static struct sqsq *many_dead_letters(struct sqsq *queue, unsigned int count)
{
	struct sqsq *dlq = add_dlq(queue, 3);

	put_many(queue, count, .groups = count);
	reject_many(queue, count);
	return dlq;
}

LARGE_TEST(both, a_dlq_that_is_destroyed_amid_rejects_leaves_the_rest_held)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);
	unsigned int count = 200 + scaled(4000);
	struct child rejecter;

	put_many(self->queue, count + 1, .groups = count + 1);
	rejecter = spawn(reject_many(self->queue, count));
	await(depth(dlq) > 0);
	must(sqsq_destroy(dlq));
	join(rejecter);
	reject_many(self->queue, 1);
	ASSERT_LT(0, gauges(self->queue).held);
	ASSERT_EQ(count + 1, gauges(self->queue).held + counters(self->queue).dead_lettered);
}

LARGE_TEST(both, a_source_that_is_destroyed_amid_a_redrive_leaves_the_rest_in_the_dlq)
{
	unsigned int count = 200 + scaled(4000);
	struct sqsq *dlq = many_dead_letters(self->queue, count);
	struct child operator = spawn(try_redrive(dlq));

	await(depth(self->queue) > 0);
	must(sqsq_destroy(self->queue));
	count -= join(operator);
	ASSERT_EQ(count, drain(dlq, NULL));
}

LARGE_TEST(both, a_source_that_fills_up_leaves_the_rest_in_the_dlq)
{
	struct sqsq *dlq = many_dead_letters(self->queue, 200);

	configure(self->queue, .max_bytes = gauges(self->queue).bytes + 8 * KIB);
	ASSERT_LT(0, try_redrive(dlq));
	ASSERT_LT(0, depth(dlq));
	assert_each_in_one_place(_metadata, self->queue, dlq, 200);
}

/* Rejects @count messages, one after the other, as they come. */
static int bounce(struct sqsq *queue, unsigned int count)
{
	struct sqsq_message message;

	while (count && must(sqsq_receive(queue, &message, 1, OPTIONS(.wait_ns = SQSQ_MINUTE))))
		count -= must(sqsq_reject(queue, &message.handle)) == SQSQ_DONE;
	return (int)count;
}

LARGE_TEST(both, queues_that_name_each_other_neither_lose_nor_double_a_message)
{
	struct sqsq *other = add_dlq(self->queue, 3);
	unsigned int bounces = 100 + scaled(3000);
	struct child partner;

	must(try_set_dlq(other, name_of(self->queue)));
	put_many(self->queue, .count = 10, .groups = 4);
	put_many(other, .count = 10, .first = 10, .groups = 4);
	partner = spawn(bounce(other, bounces));
	ASSERT_EQ(0, bounce(self->queue, bounces));
	ASSERT_EQ(0, join(partner));
	assert_each_in_one_place(_metadata, self->queue, other, 20);
}

LARGE_TEST(both, a_redrive_that_is_killed_half_way_leaves_each_message_in_one_place)
{
	unsigned int count = 400 + scaled(4000);
	struct sqsq *dlq = many_dead_letters(self->queue, count);
	struct child operator = spawn(try_redrive(dlq));

	await(depth(self->queue) > 0);
	kill_child(operator);
	assert_each_in_one_place(_metadata, self->queue, dlq, count);
}

TEST_HARNESS_MAIN
