// SPDX-License-Identifier: GPL-2.0
/* Counters and gauges are exact: each test names all that are not zero. */
#include "../common/fixtures.h"

/* Both structures are arrays of 64-bit numbers. */
static void assert_same_numbers(struct __test_metadata *_metadata, const void *expected,
				const void *seen, size_t size)
{
	for (size_t i = 0; i < size / sizeof(__u64); i++) {
		ASSERT_EQ(((const __u64 *)expected)[i], ((const __u64 *)seen)[i])
			TH_LOG("in field %zu, counting from 0", i);
	}
}

static void assert_counters(struct __test_metadata *_metadata, struct sqsq *queue,
			    struct sqsq_counters expected)
{
	struct sqsq_counters seen = counters(queue);

	seen.timer_runs = 0;
	assert_same_numbers(_metadata, &expected, &seen, sizeof(seen));
}

/* Bytes and ages are other tests' subject, and no tenant here is noisy. */
static void assert_gauges(struct __test_metadata *_metadata, struct sqsq *queue,
			  struct sqsq_gauges expected)
{
	struct sqsq_gauges seen = snapshot(queue).gauges;

	expected.quiet_visible = expected.visible;
	expected.quiet_in_flight = expected.in_flight;
	expected.quiet_delayed = expected.delayed;
	assert_same_numbers(_metadata, &expected, &seen, sizeof(seen));
}

#define ASSERT_COUNTERS(queue, ...) \
	assert_counters(_metadata, queue, (struct sqsq_counters){ __VA_ARGS__ })
#define ASSERT_GAUGES(queue, ...) \
	assert_gauges(_metadata, queue, (struct sqsq_gauges){ __VA_ARGS__ })

TEST_F(both, a_plain_cycle)
{
	ASSERT_COUNTERS(self->queue);
	put_and_take(self->queue, "a1 b22");
	finish(self->queue, "a1 b22");
	take_all(self->queue);
	ASSERT_COUNTERS(self->queue, .sent = 2, .sent_bytes = 5, .received = 2, .deleted = 2,
			.empty_receives = 1);
	ASSERT_GAUGES(self->queue);
	ASSERT_EQ(0, gauges(self->queue).oldest_age_ns);
}

TEST_F(standard, sent_bytes_include_attributes)
{
	struct sqsq_attribute attribute = { "name", NULL, "value", 5 };

	must(try_put(self->queue, "a1", .attributes = &attribute, .attribute_count = 1));
	peek(self->queue, NULL);
	ASSERT_COUNTERS(self->queue, .sent = 1, .sent_bytes = 2 + peeked("a1")->attributes_len);
}

TEST_F(both, an_extension_a_release_and_a_redelivery)
{
	put_and_take(self->queue, "a1");
	extend(self->queue, "a1", SQSQ_HOUR);
	release(self->queue, "a1");
	take_all(self->queue);
	ASSERT_COUNTERS(self->queue, .sent = 1, .sent_bytes = 2, .received = 2, .redelivered = 1,
			.extended = 1, .released = 1);
}

TEST_F(both, late_stale_and_repeated_uses_of_a_handle)
{
	put(self->queue, "a1");
	fail_delivery(self->queue, "a1", 1);
	sqsq_reject(self->queue, handle_of("a1"));
	sqsq_delete(self->queue, handle_of("a1"));
	sqsq_delete(self->queue, handle_of("a1"));
	ASSERT_COUNTERS(self->queue, .sent = 1, .sent_bytes = 2, .received = 1, .released = 1,
			.stale_handles = variant->fifo ? 3 : 1, .deleted = !variant->fifo,
			.late_deletes = !variant->fifo);
}

TEST_F(fifo, a_duplicate_is_not_a_send)
{
	configure(self->queue, .dedup = SQSQ_DEDUP_BODY);
	put(self->queue, "a1");
	must(try_put(self->queue, "a1"));
	ASSERT_COUNTERS(self->queue, .sent = 1, .sent_bytes = 2, .duplicates = 1);
	ASSERT_GAUGES(self->queue, .visible = 1, .active_groups = 1, .available_groups = 1,
		      .dedup_ids = 1);
}

TEST_F(fifo, a_reject_a_retry_and_a_drop)
{
	put_and_take(self->queue, "a1 a2");
	reject(self->queue, "a1");
	must(sqsq_control(self->queue, SQSQ_CONTROL_RETRY, NULL));
	must(sqsq_control(self->queue, SQSQ_CONTROL_DROP, by_id("a2")));
	ASSERT_COUNTERS(self->queue, .sent = 2, .sent_bytes = 4, .received = 2, .rejected = 1,
			.released = 1, .retried = 1, .dropped = 1);
}

TEST_F(both, moves_count_at_both_ends_and_are_neither_sends_nor_deletes)
{
	struct sqsq *dlq = add_dlq(self->queue, 3);

	put_and_reject(self->queue, "a1 b1");
	must(try_redrive(dlq, .select = by_id("a1")));
	ASSERT_COUNTERS(self->queue, .sent = 2, .sent_bytes = 4, .received = 2, .rejected = 2,
			.dead_lettered = 2, .redriven_in = 1);
	ASSERT_COUNTERS(dlq, .dead_letters_in = 2, .redriven_out = 1);
	ASSERT_GAUGES(dlq, .visible = 1, .active_groups = 1, .available_groups = 1);
}

TEST_F(both, the_gauges_of_a_queue_with_groups_in_every_state)
{
	put_and_reject(self->queue, "held1");
	put_and_take(self->queue, "busy1 busy2");
	put(self->queue, "held2 busy3 free1 paused1");
	must(sqsq_control(self->queue, SQSQ_CONTROL_PAUSE, by_group("paused")));
	ASSERT_GAUGES(self->queue, .visible = 4, .in_flight = 2, .held = 1, .active_groups = 4,
		      .in_flight_groups = 1, .held_groups = 1, .paused_groups = 1,
		      .available_groups = variant->fifo ? 1 : 3);
}

TEST_F(both, a_delayed_message_makes_its_group_active_but_not_available)
{
	configure(self->queue, .delay_ns = SQSQ_HOUR);
	put(self->queue, "a1");
	ASSERT_GAUGES(self->queue, .delayed = 1, .active_groups = 1);
}

TEST_HARNESS_MAIN
