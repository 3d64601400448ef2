// SPDX-License-Identifier: GPL-2.0
/* Tables that grow and shrink, long listings, and many processes at once. */
#include <stdatomic.h>

#include "../common/fixtures.h"

#define PAGE 1000

static unsigned int many(void)
{
	return scaled(30000) + 1000;
}

LARGE_TEST(both, groups_and_leases_come_and_go_and_give_their_bytes_back)
{
	unsigned int count = many();
	struct sqsq_lease_op *ops;

	put_many(self->queue, count, .groups = count);
	ops = take_many(self->queue, count);
	ASSERT_EQ(count, gauges(self->queue).in_flight_groups);

	/* The last few must still be found after the tables have shrunk around them. */
	apply_to_many(sqsq_delete_batch, self->queue, ops, count - 10);
	put_many(self->queue, .count = 10, .first = count - 10, .groups = count);
	ASSERT_EQ(10, gauges(self->queue).active_groups);
	apply_to_many(sqsq_delete_batch, self->queue, ops + count - 10, 10);
	ASSERT_EQ(10, drain(self->queue, NULL));
	await(gauges(self->queue).bytes < IDLE_BYTES);
}

LARGE_TEST(standard, released_messages_are_all_found_by_late_deletes)
{
	unsigned int count = scaled(10000) + 500;
	struct sqsq_lease_op *ops;

	put_many(self->queue, count, .groups = 7);
	ops = take_many(self->queue, count);
	apply_to_many(sqsq_change_visibility_batch, self->queue, ops, count);
	while (count--) {
		ASSERT_EQ(SQSQ_LATE, sqsq_delete(self->queue, &ops[count].handle));
	}
	ASSERT_EQ(0, depth(self->queue));
}

LARGE_TEST(fifo, every_dedup_id_is_found_after_the_table_has_grown)
{
	unsigned int count = many();

	configure(self->queue, .dedup = SQSQ_DEDUP_ID);
	ASSERT_EQ(0, put_many(self->queue, count, .groups = 10, .dedup_ids = true));
	ASSERT_EQ(count, put_many(self->queue, count, .groups = 10, .dedup_ids = true));
	ASSERT_EQ(count, gauges(self->queue).dedup_ids);
	must(sqsq_purge(self->queue));
	await(gauges(self->queue).bytes < IDLE_BYTES);
}

/* SQS looks no further than 120,000 messages for a free group. */
LARGE_TEST(fifo, a_huge_blocked_group_hides_no_other)
{
	put_many(self->queue, scaled(130000), .groups = 1);
	take_many(self->queue, 1);
	put(self->queue, "a1");
	ASSERT_STREQ("a1", take_all(self->queue));
}

/* Sends to the group "live" until it is killed. */
static int keep_sending(struct sqsq *queue)
{
	struct sqsq_outgoing message = { .group = "live" };

	while (sqsq_send(queue, &message, NULL) == SQSQ_DONE)
		usleep(200);
	return 0;
}

/* Between two pages the walk is still open, and the sender must get on. */
static void await_a_send(struct sqsq *queue)
{
	uint64_t before = counters(queue).sent;

	await(counters(queue).sent > before);
}

static void assert_peek_pages(struct __test_metadata *_metadata, struct sqsq *queue,
			      unsigned int total)
{
	static struct sqsq_message page[PAGE];
	unsigned int next = 0;
	long count;

	while ((count = must(sqsq_peek(queue, NULL, next ? SQSQ_CONTINUE : 0, page, PAGE)))) {
		for (long i = 0; i < count; i++) {
			ASSERT_EQ(++next, page[i].sequence);
		}
		await_a_send(queue);
	}
	ASSERT_GE(next, total);
}

static void assert_group_pages(struct __test_metadata *_metadata, struct sqsq *queue,
			       unsigned int total)
{
	static struct sqsq_group_info page[PAGE];
	unsigned int next = 0;
	long count;

	while ((count = must(sqsq_groups(queue, next ? SQSQ_CONTINUE : 0, page, PAGE)))) {
		for (long i = 0; i < count; i++, next++) {
			ASSERT_STREQ(next < total ? text("g%u", next) : "live", page[i].name);
		}
		await_a_send(queue);
	}
	ASSERT_EQ(total + 1, next);
}

LARGE_TEST(fifo, listings_page_through_everything_while_a_sender_goes_on)
{
	unsigned int count = many();

	put_many(self->queue, count, .groups = count);
	spawn(keep_sending(self->queue));
	await_a_send(self->queue);
	assert_peek_pages(_metadata, self->queue, count);
	assert_group_pages(_metadata, self->queue, count);
}

#define ACCOUNTS 16

/* For each group, how many of its messages have been dealt with. */
struct progress {
	atomic_uint done[ACCOUNTS], total;
};

/* Releases some first deliveries, and returns how many messages came out of turn. */
static int consume_in_order(struct sqsq *queue, struct progress *progress, unsigned int count)
{
	struct sqsq_message batch[4];
	int out_of_turn = 0;

	while (progress->total < count) {
		long taken = must(sqsq_receive(queue, batch, 4, OPTIONS(.wait_ns = SLACK)));

		if (taken && batch[0].receive_count == 1 && batch[0].sequence % 5 == 0) {
			/* From the back, so that the group opens only with the last. */
			while (taken--)
				must(sqsq_change_visibility(queue, &batch[taken].handle, 0));
		}
		for (long i = 0; i < taken; i++) {
			unsigned int number = number_of(&batch[i]);

			out_of_turn += progress->done[number % ACCOUNTS]++ != number / ACCOUNTS;
			must(sqsq_delete(queue, &batch[i].handle));
			progress->total++;
		}
	}
	return out_of_turn;
}

LARGE_TEST(fifo, competing_consumers_keep_every_group_in_order)
{
	struct progress *progress = shared(sizeof(*progress));
	unsigned int count = scaled(20000);
	struct child consumers[4];

	for (size_t i = 0; i < ARRAY_SIZE(consumers); i++)
		consumers[i] = spawn(consume_in_order(self->queue, progress, count));
	put_many(self->queue, count, .groups = ACCOUNTS);
	for (size_t i = 0; i < ARRAY_SIZE(consumers); i++) {
		ASSERT_EQ(0, join(consumers[i]));
	}
	ASSERT_EQ(count, counters(self->queue).deleted);
	ASSERT_EQ(0, depth(self->queue));
}

TEST_HARNESS_MAIN
