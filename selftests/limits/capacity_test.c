// SPDX-License-Identifier: GPL-2.0
/* max_bytes: what it counts, and what a full queue does. */
#include "../common/fixtures.h"

TEST_F(both, a_full_queue_refuses_a_send_and_drops_nothing)
{
	int count = fill(self->queue);
	uint64_t bytes = gauges(self->queue).bytes;

	ASSERT_LE(bytes, stat_of(self->queue).settings.max_bytes);
	ASSERT_REFUSED(self->queue, SQSQ_E_FULL, try_put(self->queue, "full0"));
	ASSERT_REFUSED(self->queue, SQSQ_E_FULL, try_put(self->queue, "newgroup0"));
	ASSERT_EQ(bytes, gauges(self->queue).bytes);
	ASSERT_EQ(3, counters(self->queue).refused_full);
	ASSERT_EQ(count, drain(self->queue, NULL));
}

TEST_F(both, leasing_all_of_a_full_queue_stays_within_the_room_set_aside)
{
	uint64_t reserved;
	int count;

	put_many(self->queue, .count = 500, .groups = 1);
	count = 500 + fill(self->queue);
	reserved = gauges(self->queue).reserved_bytes;
	take_many(self->queue, count);
	ASSERT_LT(gauges(self->queue).reserved_bytes, reserved);
	ASSERT_LE(gauges(self->queue).bytes, stat_of(self->queue).settings.max_bytes);
}

TEST_F(both, a_full_queue_can_extend_release_reject_and_delete)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	put_and_take(self->queue, "a1 b1 c1 d1");
	fill(self->queue);
	extend(self->queue, "a1", SQSQ_MINUTE);
	release(self->queue, "b1");
	reject(self->queue, "c1");
	finish(self->queue, "d1");
	ASSERT_EQ(1, gauges(self->queue).in_flight);
	ASSERT_STREQ("c1", take_all(dlq));
}

TEST_F(both, a_drained_queue_takes_as_many_again)
{
	int count = fill(self->queue);

	for (int round = 0; round < 3; round++) {
		ASSERT_EQ(count, drain(self->queue, NULL));
		for (int i = 0; i < count; i++)
			put(self->queue, "full0");
	}
}

TEST_F(both, a_drained_queue_makes_room_for_a_message_of_another_size)
{
	fill(self->queue);
	drain(self->queue, NULL);
	ASSERT_EQ(SQSQ_DONE, try_put(self->queue, repeated('1', 3 * KIB), .group = "a"));
}

TEST_F(both, the_smallest_queue_holds_a_message)
{
	configure(self->queue, .max_bytes = SQSQ_MAX_BYTES_MIN);
	put_and_take(self->queue, "a1");
	ASSERT_LE(gauges(self->queue).bytes, SQSQ_MAX_BYTES_MIN);
}

TEST_F(standard, a_message_that_can_never_fit_fails_without_waiting)
{
	configure(self->queue, .max_bytes = 8 * KIB);
	ASSERT_REFUSED(self->queue, SQSQ_E_NEVER_FITS,
		       try_put_waiting(self->queue, repeated('1', 8 * KIB), SQSQ_FOREVER));
}

TEST_F(both, lowering_max_bytes_keeps_every_message_receivable)
{
	put_many(self->queue, .count = 500, .groups = 50);
	configure(self->queue, .max_bytes = SQSQ_MAX_BYTES_MIN);
	ASSERT_FAILS(SQSQ_E_FULL, try_put(self->queue, "a1"));
	ASSERT_EQ(500, drain(self->queue, NULL));
}

TEST_F(standard, a_large_body_is_counted_until_it_is_deleted)
{
	put_and_take(self->queue, repeated('1', 100 * KIB));
	ASSERT_GT(gauges(self->queue).bytes, 100 * KIB);
	ASSERT_LT(gauges(self->queue).bytes, 150 * KIB);
	finish(self->queue, repeated('1', 100 * KIB));
	ASSERT_LT(gauges(self->queue).bytes, 20 * KIB);
}

TEST_F(fifo, groups_and_dedup_ids_are_counted)
{
	struct sqsq *grouped = create_like(self->queue, "grouped");
	struct sqsq *with_ids = create(PREFIX "-ids.fifo");

	put_many(self->queue, .count = 200, .groups = 1);
	put_many(grouped, .count = 200, .groups = 200);
	put_many(with_ids, .count = 200, .groups = 1, .dedup_ids = true);
	ASSERT_GT(gauges(grouped).bytes, gauges(self->queue).bytes + 200 * 16);
	ASSERT_GT(gauges(with_ids).dedup_bytes, 200 * 16);
	ASSERT_GE(gauges(with_ids).bytes, gauges(self->queue).bytes + gauges(with_ids).dedup_bytes);
}

TEST_F(both, a_delete_lets_a_waiting_sender_in)
{
	int count = fill(self->queue);
	struct child sender = waiting_sender(self->queue, "full1");

	must(sqsq_delete_batch(self->queue, take_many(self->queue, 1), 1));
	ASSERT_EQ(SQSQ_DONE, join(sender));
	ASSERT_EQ(count, depth(self->queue));
	ASSERT_EQ(0, gauges(self->queue).waiting_senders);
}

TEST_F(both, a_purge_lets_every_waiting_sender_in)
{
	struct child first, second;

	fill(self->queue);
	first = waiting_sender(self->queue, "full1");
	second = waiting_sender(self->queue, "full2");
	must(sqsq_purge(self->queue));
	ASSERT_EQ(SQSQ_DONE, join(first));
	ASSERT_EQ(SQSQ_DONE, join(second));
	ASSERT_EQ(2, depth(self->queue));
}

TEST_F(both, a_higher_max_bytes_lets_a_waiting_sender_in)
{
	struct child sender;

	fill(self->queue);
	sender = waiting_sender(self->queue, "full1");
	configure(self->queue, .max_bytes = MIB);
	ASSERT_EQ(SQSQ_DONE, join(sender));
}

TEST_F(standard, a_dead_letter_move_lets_a_waiting_sender_in)
{
	struct child sender;

	add_dlq(self->queue, 3);
	fill(self->queue);
	sender = waiting_sender(self->queue, "full1");
	must(sqsq_reject_batch(self->queue, take_many(self->queue, 2), 2));
	ASSERT_EQ(SQSQ_DONE, join(sender));
}

TEST_F(standard, a_large_waiting_sender_does_not_use_up_a_small_ones_wake_up)
{
	struct child small;

	fill(self->queue);
	waiting_sender(self->queue, repeated('1', 3 * KIB));
	small = waiting_sender(self->queue, "full1");
	must(sqsq_delete_batch(self->queue, take_many(self->queue, 1), 1));
	ASSERT_EQ(SQSQ_DONE, join(small));
}

TEST_F(standard, an_interrupted_send_has_queued_nothing)
{
	int count = fill(self->queue);
	struct child sender;

	catch_interrupts(0);
	sender = waiting_sender(self->queue, "full1");
	interrupt(sender);
	ASSERT_EQ(-EINTR, join(sender));
	ASSERT_EQ(count, drain(self->queue, NULL));
}

/* Sends @count messages that are too many for the queue, in one call from a child. */
static struct child send_too_many(struct sqsq *queue, unsigned int count,
				  struct sqsq_send_result *results)
{
	struct sqsq_outgoing *batch = zeroed(count, sizeof(*batch));
	unsigned int *numbers = zeroed(count, sizeof(*numbers));
	struct child sender;

	for (unsigned int i = 0; i < count; i++) {
		numbers[i] = i;
		batch[i] = (struct sqsq_outgoing){
			.body = &numbers[i], .body_len = sizeof(*numbers), .group = "a"
		};
	}
	configure(queue, .max_bytes = 8 * KIB);
	sender = spawn(sqsq_send_batch(queue, batch, count, results, SQSQ_FOREVER));
	await(gauges(queue).waiting_senders == 1);
	return sender;
}

TEST_F(both, a_batch_larger_than_the_queue_flows_through_it_in_order)
{
	struct child sender = send_too_many(self->queue, 200, NULL);
	struct sqsq_message message;

	for (unsigned int i = 0; i < 200; i++) {
		ASSERT_EQ(1, sqsq_receive(self->queue, &message, 1, OPTIONS(.wait_ns = SQSQ_HOUR)));
		ASSERT_EQ(i, number_of(&message));
		must(sqsq_delete(self->queue, &message.handle));
	}
	ASSERT_EQ(200, join(sender));
}

TEST_F(both, a_signal_in_mid_batch_reports_what_was_queued_and_is_not_restarted)
{
	struct sqsq_send_result *results = shared(200 * sizeof(*results));
	struct child sender;
	long queued;

	catch_interrupts(SA_RESTART);
	sender = send_too_many(self->queue, 200, results);
	interrupt(sender);
	queued = join(sender);
	ASSERT_EQ(depth(self->queue), queued);
	ASSERT_EQ(SQSQ_DONE, results[queued - 1].status);
	ASSERT_EQ(-EINTR, results[queued].status);
	ASSERT_EQ(-SQSQ_E_NOT_TRIED, results[199].status);
}

TEST_HARNESS_MAIN
